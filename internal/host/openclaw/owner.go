package openclaw

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Owners are the ids by which chat channels know the gateway's owner. There may be none.
type Owners []string

// Owners follows OpenClaw: commands.ownerAllowFrom, or else whom the channels allow.
// A channel that allows several people does not say which of them it is.
func (c Config) Owners() (owners Owners) {
	owners = ownersIn(dig[[]any](c.root, "commands", "ownerAllowFrom"))
	if len(owners) > 0 {
		return owners
	}
	for _, channel := range dig[object](c.root, "channels") {
		if allowed := dig[[]any](channel, "allowFrom"); len(allowed) == 1 {
			owners = append(owners, ownersIn(allowed)...)
		}
	}
	slices.Sort(owners)
	return owners
}

func ownersIn(entries []any) (owners Owners) {
	for _, entry := range entries {
		id := fmt.Sprint(entry)
		if number, isNumber := entry.(float64); isNumber {
			id = strconv.FormatFloat(number, 'f', -1, 64)
		}
		if id != "*" {
			owners = append(owners, bareID(id))
		}
	}
	return owners
}

// bareID drops the channel from telegram:123, and the sign from +123 and @name.
func bareID(id string) string {
	id = id[strings.LastIndexByte(id, ':')+1:]
	return strings.ToLower(strings.TrimLeft(strings.TrimSpace(id), "+@"))
}

// Has reports whether id is an owner's.
func (o Owners) Has(id string) bool { return slices.Contains(o, bareID(id)) }

// PrivateChat is a session in which one person talks to an agent.
type PrivateChat struct {
	Agent string
	// Channel and Peer are empty for the agent's main session, and those that the operator opens.
	Channel, Peer string
}

// PrivateChatOf reads a session key. It is false for a group, a job, a subagent, a hook, and any key that it does not know.
func PrivateChatOf(key string) (PrivateChat, bool) {
	key, _, _ = strings.Cut(strings.ToLower(key), ":thread:")
	parts := strings.Split(key, ":")
	if len(parts) < 3 || parts[0] != "agent" {
		return PrivateChat{}, false
	}
	chat, rest := PrivateChat{Agent: parts[1]}, parts[2:]
	if len(rest) == 1 {
		// All senders share these two.
		return chat, rest[0] != "global" && rest[0] != "unknown"
	}
	if slices.Contains([]string{"dashboard", "webchat", "tui"}, rest[0]) && len(rest) == 2 {
		return chat, true
	}
	// A channel and an account may come before the kind of chat.
	kind := slices.IndexFunc(rest, func(part string) bool { return slices.Contains(chatKinds, part) })
	if kind < 0 || kind > 2 || kind == len(rest)-1 || !slices.Contains(directKinds, rest[kind]) {
		return PrivateChat{}, false
	}
	chat.Channel = strings.Join(rest[:kind], ":")
	chat.Peer = strings.Join(rest[kind+1:], ":")
	return chat, true
}

var (
	directKinds = []string{"direct", "dm"}
	chatKinds   = append([]string{"group", "channel", "cron", "subagent", "hook", "acp"}, directKinds...)
)
