package content

import (
	"context"

	"lcmd/internal/secrets"
	"lcmd/store"
)

// longText is a text that is masked while it is read.
type longText struct {
	stored store.Text
	known  *secrets.Known
	// open counts the <private> tags around its start.
	open int
}

// Hide masks a text, unless known is nil.
func Hide(known *secrets.Known, text string) string {
	if known == nil {
		return text
	}
	return known.Hide(text)
}

// HiddenBlocks returns the blocks of a message, masked unless known is nil.
// Of a long one it masks the head, and leaves the rest to Source.
func (r Reader) HiddenBlocks(ctx context.Context, known *secrets.Known, m store.Message) ([]Block, error) {
	blocks := BlocksOf(m)
	if known == nil {
		return blocks, nil
	}
	open := 0
	for i, b := range blocks {
		stream := known.Stream(open)
		if b.Text.IsWhole() {
			blocks[i].Text = store.Literal(stream.Write(b.Text.Head) + stream.Close())
			open = stream.Open()
			continue
		}
		blocks[i].long = &longText{b.Text, known, open}
		start := stream.Write(b.Text.Head) + stream.Certain()
		blocks[i].Text = store.Text{Head: start, Size: max(b.Text.Size, len(start)+1)}
		if i == len(blocks)-1 {
			break
		}
		// The rest may open a tag that hides the next block.
		err := r.DB.Slices(ctx, b.Text, len(b.Text.Head), func(slice string) bool {
			stream.Write(slice)
			return true
		})
		if err != nil {
			return nil, err
		}
		stream.Close()
		open = stream.Open()
	}
	return blocks, nil
}
