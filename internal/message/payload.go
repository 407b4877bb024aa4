package message

import "lcmd/store"

// Payload reads a part of a message by role, and leaves its text as it is.
func Payload(role string, part store.Part) []Passage {
	return passagesOf(store.Message{Role: role, Parts: []store.Part{part}})
}
