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

// turn is a message of the owner's, with those of its sentences that give a rule or may withdraw one.
type turn struct {
	message, conversation int64
	at                    time.Time
	sentences             []string
	// previous is the message that the owner sent before it.
	previous int64
}

// turnsOfNote returns those of the messages that have such a sentence, in the order in which they were sent.
func (r *reader) turnsOfNote(ctx context.Context, ids []int64) (turns []turn, err error) {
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
			if len(t.sentences) > 0 {
				turns = append(turns, t)
			}
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return a.at.Compare(b.at) })
	return turns, nil
}

func (r *reader) turnOf(ctx context.Context, m store.Message) (turn, error) {
	if _, isOwners := r.chats[m.Conversation]; !isOwners || !m.Content.IsWhole() {
		return turn{}, nil
	}
	typed := message.TypedIn(r.passages.Message(m))
	t := turn{message: m.ID, conversation: m.Conversation, at: m.At.In(r.Zone)}
	for _, sentence := range ownSentences(typed.Text) {
		if ledger.IsRule(sentence) || mayWithdraw(sentence) {
			t.sentences = append(t.sentences, sentence)
		}
	}
	if t.sentences == nil {
		return turn{}, nil
	}
	isOwners, err := r.isByOwner(ctx, m, typed.SenderIDs)
	if err != nil || !isOwners {
		return turn{}, err
	}
	isHeartbeat, err := r.opensHeartbeat(ctx, m)
	if err != nil || isHeartbeat {
		return turn{}, err
	}
	t.previous, err = r.db.UserMessageBefore(ctx, m.Conversation, int64(m.Seq))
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
