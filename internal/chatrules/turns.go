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
	if r.isStranger(typed.SenderIDs) {
		return turn{}, nil
	}
	t := turn{message: m.ID, conversation: m.Conversation, at: m.At.In(r.Zone)}
	for _, sentence := range ownSentences(typed.Text) {
		if ledger.IsRule(sentence) || mayWithdraw(sentence) {
			t.sentences = append(t.sentences, sentence)
		}
	}
	if t.sentences == nil {
		return turn{}, nil
	}
	isHeartbeat, err := r.opensHeartbeat(ctx, m)
	if err != nil || isHeartbeat {
		return turn{}, err
	}
	t.previous, err = r.db.UserMessageBefore(ctx, m.Conversation, int64(m.Seq))
	return t, err
}

func (r *reader) isStranger(ids []string) bool {
	return len(r.Owners) > 0 && len(ids) > 0 && !slices.ContainsFunc(ids, r.Owners.Has)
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
