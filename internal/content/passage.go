package content

import (
	"context"
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/store"
)

// Passages returns what the given messages say, in the given order and not yet masked. Of a long text it reads the head.
func (r Reader) Passages(ctx context.Context, reader message.Reader, ids []int64) (passages []message.Passage, err error) {
	for some := range slices.Chunk(ids, 4*Batch) {
		messages, err := r.DB.Messages(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			keepWholeWords(&m.Content)
			for i := range m.Parts {
				for _, text := range m.Parts[i].Texts() {
					keepWholeWords(text)
				}
			}
			passages = append(passages, reader.Message(m)...)
		}
	}
	return passages, nil
}

// keepWholeWords drops the last word of a head, as half a secret would not be masked.
func keepWholeWords(t *store.Text) {
	if !t.IsWhole() {
		*t = store.Literal(t.Head[:strings.LastIndexAny(t.Head, " \n")+1])
	}
}

// Masked hides the secrets in passages.
func Masked(passages []message.Passage, hide func(string) string) []message.Passage {
	for i, p := range passages {
		passages[i] = p.Masked(hide)
	}
	return passages
}
