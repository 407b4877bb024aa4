package transcript

import (
	"slices"

	"github.com/tidwall/gjson"

	"lcmd/internal/message"
	"lcmd/store"
)

// heartbeat holds back a turn that OpenClaw has marked as its timer's, until the agent has something to report.
// lossless-claw stores no such turn, and there is one every half hour.
type heartbeat struct {
	isQuiet bool
	held    []Message
}

// pass takes the messages that were made of a record's message, and returns those that are now known to be conversation.
func (h *heartbeat) pass(of object, messages []Message) []Message {
	if of.get("role").Str == store.RoleUser {
		*h = heartbeat{isQuiet: of.object("provenance").get("sourceTool").Str == "heartbeat"}
	}
	if !h.isQuiet {
		return messages
	}
	h.held = append(h.held, messages...)
	if !slices.ContainsFunc(messages, isReport) {
		return nil
	}
	turn := h.held
	*h = heartbeat{}
	return turn
}

func isReport(m Message) bool {
	text := m.Text()
	speaks := m.Role == store.RoleAssistant && text != "" && !message.IsSilentReply(text)
	return speaks || slices.ContainsFunc(m.Blocks, notifies)
}

// notifies recognizes a call that tells somebody something, after which the reply itself is silent.
func notifies(b Block) bool {
	sends := b.Tool == "message" && gjson.Get(b.Input, "action").Str == "send"
	return sends || b.Tool == "heartbeat_respond" && gjson.Get(b.Input, "notify").Bool()
}
