package brief

import (
	"context"
	"maps"
	"slices"
	"unicode/utf8"

	"lcmd/internal/content"
	"lcmd/internal/message"
)

// Reading a passage takes about as long as this many bytes of it do.
const passageOverhead = 150

// among returns a copy of the passages that belong to some of the stay's messages.
func (s stay) among(passages []message.Passage, ids []int64) []message.Passage {
	return slices.DeleteFunc(slices.Clone(passages), func(p message.Passage) bool {
		// Only the recent outlines have been checked, and the others may be those of a database that has been replaced.
		return !slices.Contains(ids, p.MessageID) || p.Session != "" && p.Session != s.ID
	})
}

// readStay returns the masked passages of a stay's first request, and about reach bytes of its newest talk, work and plans.
func (w *writer) readStay(ctx context.Context, s stay, reach int, withWork bool) (passages []message.Passage, err error) {
	lists := [][]int64{{s.Opening}, s.Talk}
	if withWork {
		lists = append(lists, s.Work, s.Plans)
	}
	byMessage := map[int64][]message.Passage{}
	for _, ids := range lists {
		if err := w.readNewest(ctx, s, ids, reach, byMessage); err != nil {
			return nil, err
		}
	}
	return w.inTurns(s, byMessage), nil
}

// inTurns puts messages in order and masks them. It leaves out the short remarks between the calls of work that has ended.
func (w *writer) inTurns(s stay, byMessage map[int64][]message.Passage) (passages []message.Passage) {
	var lastWord int64
	for _, id := range s.Talk {
		if !s.isBeforeCall(id) {
			lastWord = id
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byMessage)) {
		own := byMessage[id]
		if s.isBeforeCall(id) && id < lastWord {
			own = slices.DeleteFunc(own, isShortRemark)
		}
		passages = append(passages, content.Masked(own, w.known.Hide)...)
		// By the call that follows, the ledger tells work from chat, and the summarizer tells narration from an answer.
		if s.isBeforeCall(id) {
			passages = append(passages, message.Passage{Kind: message.ToolCall, CallID: "unread"})
		}
	}
	return passages
}

func (s stay) isBeforeCall(id int64) bool {
	_, isListed := slices.BinarySearch(s.BeforeCalls, id)
	return isListed
}

func isShortRemark(p message.Passage) bool {
	const longest = 160
	return p.Kind == message.Assistant && utf8.RuneCountInString(p.Text) < longest
}

// readNewest adds messages to byMessage, from the last of ids back, until they have filled reach.
func (w *writer) readNewest(ctx context.Context, s stay, ids []int64, reach int, byMessage map[int64][]message.Passage) error {
	for len(ids) > 0 && reach > 0 {
		some := newest(ids, content.Batch)
		ids = ids[:len(ids)-len(some)]
		passages, err := w.passages(ctx, some)
		if err != nil {
			return err
		}
		for _, id := range slices.Backward(some) {
			if reach <= 0 {
				break
			}
			byMessage[id] = s.among(passages, []int64{id})
			reach -= weightOf(byMessage[id])
		}
	}
	return nil
}

// weightOf counts no message in full that is long, so that one pasted log or written file does not hide all before it.
func weightOf(passages []message.Passage) (weight int) {
	const heaviest = 12_000
	for _, p := range passages {
		weight += len(p.Text) + passageOverhead
	}
	return min(weight, heaviest)
}
