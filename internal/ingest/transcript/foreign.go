package transcript

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// deepestTalk is how far inside a record its messages are looked for.
const deepestTalk = 6

var (
	// speakers are what chat formats call the two sides, and contentKeys what they say.
	speakers    = strings.Fields("user human assistant model ai bot gpt gemini")
	contentKeys = strings.Fields("content text message parts value data payload")

	// bookkeeping lists the hosts' record types that may come with no session id.
	bookkeeping = strings.Fields(`summary file-history-snapshot file-history-delta attribution-snapshot queue-operation
		custom-title ai-title last-prompt tag progress attachment
		model_change thinking_level_change compaction branch_summary custom label session_info`)
)

func otherAgents() string { return "the log of an agent other than " + namesOf(isLineFormat, "and") }

// isBareMessage reports whether a record is a message with nothing around it to say which program wrote it.
func isBareMessage(record object) bool {
	kind := kindOf(record)
	return (kind == "" || kind == "message") && (record.has("role") || record.get("message").Get("role").Exists())
}

// isBookkeeping reports whether a record is one that a host writes beside its messages.
func isBookkeeping(record object) bool {
	kind := kindOf(record)
	isOfSession := record.has("sessionId", "parentUuid") && !record.has("role", "messages", "payload", "data")
	return slices.Contains(bookkeeping, kind) || kind != "" && isOfSession || isRequestLog(record)
}

// isRequestLog reports whether a record is from Claude Code's log of what it sent, which repeats the session's messages.
func isRequestLog(record object) bool { return strings.HasPrefix(kindOf(record), "api-request") }

// isTrace reports whether a record is from the trace that OpenClaw keeps beside a session. It repeats the session's messages.
func isTrace(record object) bool { return record.get("traceSchema").Str == "openclaw-trajectory" }

// foreignFormat names the format of a record that no host would write, whatever new types it adds. It is empty for any other.
func foreignFormat(record object) string {
	switch {
	case isBareMessage(record) && hasContent(record):
		return "a plain chat log of roles and contents"
	case isSpeaker(kindOf(record)) && saysSomething(record):
		return otherAgents()
	}
	return ""
}

// isSpeaker also takes the names of events, such as user.message and assistant_message.
func isSpeaker(name string) bool {
	name = strings.TrimRight(strings.TrimSuffix(strings.ToLower(name), "message"), "._-")
	return slices.Contains(speakers, name)
}

func hasContent(o object) bool { return o.has(contentKeys...) }

// saysSomething is false for a host's message that has only lost its content.
func saysSomething(record object) bool {
	if message := record.get("message"); message.IsObject() {
		return hasContent(objectOf(message))
	}
	return hasContent(record)
}

// isTurn reports whether an object says who spoke and what, or holds a question with its answer.
func isTurn(o object) bool {
	namesSpeaker := slices.ContainsFunc([]string{"role", "type", "speaker", "author", "sender", "from"}, func(key string) bool {
		return isSpeaker(o.get(key).Str) || isSpeaker(o.get(key).Get("role").Str)
	})
	isExchange := o.has("prompt", "question", "user") && o.has("response", "completion", "answer", "assistant")
	return namesSpeaker && hasContent(o) || isExchange
}

// holdsTalk looks for a turn of a conversation in a value, which may be cut short.
func holdsTalk(value gjson.Result, depth int) bool {
	if depth == 0 || value.Type != gjson.JSON {
		return false
	}
	if isTurn(objectOf(value)) {
		return true
	}
	for _, inner := range value.ForEach {
		if holdsTalk(inner, depth-1) {
			return true
		}
	}
	return false
}

func startsWithTalk(head string) bool { return holdsTalk(parseStart(head), deepestTalk) }
