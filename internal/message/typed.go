package message

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Typed is the text of a message that its sender typed to the agent alone.
type Typed struct {
	Text string
	// SenderIDs are the ways in which the host's metadata identifies the sender, if it does.
	SenderIDs []string
}

// TypedIn returns what a person typed in one message's passages.
// It has no text for a group's message, a forwarded one, or the prompt of a timer.
func TypedIn(passages []Passage) (typed Typed) {
	var texts []string
	for _, p := range passages {
		switch {
		case p.Kind == Host && p.Name == metadataName:
			heading, body, _ := strings.Cut(withoutStamp(p.Text), fence+"json")
			fields := gjson.Parse(body)
			if strings.HasPrefix(heading, "Forwarded") || fields.Get("is_group_chat").Bool() || fields.Get("sender.is_bot").Bool() {
				return Typed{}
			}
			typed.SenderIDs = append(typed.SenderIDs, senderIDsIn(heading, fields)...)
		case p.Kind != User, p.Name == historyName:
		case isTimersPrompt(p.Text):
			return Typed{}
		default:
			texts = append(texts, withoutStamp(p.Text))
		}
	}
	typed.Text = strings.Join(texts, "\n")
	return typed
}

func senderIDsIn(heading string, fields gjson.Result) (ids []string) {
	paths := []string{"sender_id", "sender.id", "sender.e164", "sender.username"}
	if strings.HasPrefix(heading, "Sender") {
		paths = []string{"id", "e164", "username"}
	}
	for _, path := range paths {
		if id := fields.Get(path).String(); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// isTimersPrompt goes by what OpenClaw puts around the prompt of a job or a heartbeat, and by the reply that such a prompt asks for.
func isTimersPrompt(text string) bool {
	lower := strings.ToLower(withoutStamp(text))
	asksForSilence := strings.Contains(lower, heartbeatReply) || strings.Contains(lower, silentReply)
	return asksForSilence || strings.HasPrefix(lower, "[cron:") || strings.Contains(lower, "\ncurrent time: ")
}
