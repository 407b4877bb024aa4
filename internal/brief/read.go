package brief

import (
	"context"
	"maps"
	"slices"

	"lcmd/internal/content"
	"lcmd/internal/message"
)

// Reading a passage takes about as long as this many bytes of it do.
const passageOverhead = 150

// read returns the passages of some of a stay's messages, not yet masked.
func (r *reader) read(ctx context.Context, s stay, ids []int64) ([]message.Passage, error) {
	passages, err := r.passages(ctx, ids)
	// Only the recent outlines have been checked, and the others may be those of a database that has been replaced.
	return slices.DeleteFunc(passages, func(p message.Passage) bool { return p.Session != "" && p.Session != s.ID }), err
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
	for _, id := range slices.Sorted(maps.Keys(byMessage)) {
		passages = append(passages, content.Masked(byMessage[id], w.known.Hide)...)
		// By the call that follows, the ledger tells work from chat, and the summarizer tells narration from an answer.
		if _, isBeforeCall := slices.BinarySearch(s.BeforeCalls, id); isBeforeCall {
			passages = append(passages, message.Passage{Kind: message.ToolCall, CallID: "unread"})
		}
	}
	return passages, nil
}

// readNewest adds messages to byMessage, from the last of ids back, until they have filled reach.
func (w *writer) readNewest(ctx context.Context, s stay, ids []int64, reach int, byMessage map[int64][]message.Passage) error {
	for len(ids) > 0 && reach > 0 {
		some := newest(ids, content.Batch)
		ids = ids[:len(ids)-len(some)]
		passages, err := w.read(ctx, s, some)
		if err != nil {
			return err
		}
		for _, id := range slices.Backward(some) {
			if reach <= 0 {
				break
			}
			own := slices.DeleteFunc(slices.Clone(passages), func(p message.Passage) bool { return p.MessageID != id })
			byMessage[id] = own
			reach -= weightOf(own)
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
