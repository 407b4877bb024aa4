package chatrules

import (
	"context"
	"slices"
	"time"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/store"
	"lcmd/store/history"
)

// Turn is a message of the owner's, with its NotableSentences.
type Turn struct {
	Message, Conversation int64
	At                    time.Time
	Sentences             []string
	// Previous is the message that the owner sent before it.
	Previous int64
}

// NotableSentences returns those of a typed text that are the owner's own, and give a rule or may withdraw one.
func NotableSentences(text string) []string {
	return slices.DeleteFunc(ownSentences(text), func(s string) bool { return !ledger.IsRule(s) && !mayWithdraw(s) })
}

// turnsOfNote returns those of the messages that have such a sentence, in the order in which they were sent.
func (r *reader) turnsOfNote(ctx context.Context, ids []int64) (turns []Turn, err error) {
	const atOnce = 64
	for chunk := range slices.Chunk(ids, atOnce) {
		messages, err := r.db.Messages(ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			t, err := r.turnOf(ctx, m)
			if err != nil {
				return nil, err
			}
			if len(t.Sentences) > 0 {
				turns = append(turns, t)
			}
		}
	}
	slices.SortStableFunc(turns, func(a, b Turn) int { return a.At.Compare(b.At) })
	return turns, nil
}

func (r *reader) turnOf(ctx context.Context, m store.Message) (Turn, error) {
	if _, isOwners := r.chats[m.Conversation]; !isOwners || !m.Content.IsWhole() {
		return Turn{}, nil
	}
	typed := message.TypedIn(r.passages.Message(m))
	t := Turn{Message: m.ID, Conversation: m.Conversation, At: m.At.In(r.Zone), Sentences: NotableSentences(typed.Text)}
	if len(t.Sentences) == 0 {
		return Turn{}, nil
	}
	isOwners, err := r.isByOwner(ctx, m, typed.SenderIDs)
	if err != nil || !isOwners {
		return Turn{}, err
	}
	isHeartbeat, err := r.opensHeartbeat(ctx, m)
	if err != nil || isHeartbeat {
		return Turn{}, err
	}
	t.Previous, err = r.db.UserMessageBefore(ctx, m.Conversation, int64(m.Seq))
	return t, err
}

// isByOwner goes by the sender's ids, in the message's text or beside it. Several people can share a main session,
// so where the settings name no owner, a recorded sender must be its only one.
func (r *reader) isByOwner(ctx context.Context, m store.Message, ids []string) (bool, error) {
	recorded, err := r.db.SenderID(ctx, m.ID)
	if recorded != "" {
		ids = append(ids, recorded)
	}
	switch {
	case err != nil:
		return false, err
	case len(r.Owners) > 0:
		return len(ids) == 0 || slices.ContainsFunc(ids, r.Owners.Has), nil
	case recorded == "":
		return true, nil
	}
	if r.senders[m.Conversation] == 0 {
		r.senders[m.Conversation], err = r.db.CountSenders(ctx, m.Conversation)
	}
	return r.senders[m.Conversation] == 1, err
}

// opensHeartbeat reads on, as only the reply gives away some of the prompts that an owner has configured.
func (r *reader) opensHeartbeat(ctx context.Context, prompt store.Message) (bool, error) {
	const longestCheck = 6
	at := history.Position{Message: prompt.ID, Seq: int64(prompt.Seq)}
	ids, err := r.db.MessagesAfter(ctx, prompt.Conversation, at, longestCheck)
	if err != nil {
		return false, err
	}
	replies, err := r.db.Messages(ctx, ids)
	if next := slices.IndexFunc(replies, func(m store.Message) bool { return m.Role == store.RoleUser }); next >= 0 {
		replies = replies[:next]
	}
	return message.IsHeartbeat(append([]store.Message{prompt}, replies...)), err
}
