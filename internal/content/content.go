// Package content reads what history holds as text: the blocks of a message, who wrote each,
// and payload files. A long text is passed on in pieces, so that it is never in memory whole.
package content

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"lcmd/internal/payloads"
	"lcmd/store"
	"lcmd/store/history"
)

// The types of things that history holds.
const (
	TypeMessage = "message"
	TypeSummary = "summary"
	TypeFile    = "file"
	TypeNote    = "note"
)

const (
	// Batch is how many messages or summaries are read at once.
	Batch = 32
	// LongestName bounds a name that is shown, such as a tool's.
	LongestName = 200
)

// MessageID is the id of a message as it is shown.
func MessageID(id int64) string { return "msg#" + strconv.FormatInt(id, 10) }

// Reader reads from a database and its payload files.
type Reader struct {
	DB       *history.Reader
	FilesDir string
}

// Messages returns those of the given messages that are in f's conversations.
func (r Reader) Messages(ctx context.Context, f history.Filter, ids ...int64) ([]store.Message, error) {
	all, err := r.DB.Messages(ctx, ids)
	return slices.DeleteFunc(all, func(m store.Message) bool { return !sees(f, m.Conversation) }), err
}

// Summaries returns those of the given summaries that are in f's conversations.
func (r Reader) Summaries(ctx context.Context, f history.Filter, ids ...string) ([]store.Summary, error) {
	all, err := r.DB.Summaries(ctx, ids)
	return slices.DeleteFunc(all, func(s store.Summary) bool { return !sees(f, s.Conversation) }), err
}

func sees(f history.Filter, conversation int64) bool {
	return f.Conversations == nil || slices.Contains(f.Conversations, conversation)
}

// OpenFile opens a payload, wherever it lies now.
func (r Reader) OpenFile(f history.File) (*os.File, error) {
	return payloads.FoldersOf(r.FilesDir, r.DB.Path()).Open(f)
}

// IsMedia reports whether a payload is no text.
func IsMedia(f history.File) bool {
	kind, _, _ := strings.Cut(f.Type, "/")
	return !strings.HasSuffix(f.Type, "+xml") && slices.Contains([]string{"image", "audio", "video"}, kind)
}

// Source reads a block from an offset on.
func (r Reader) Source(ctx context.Context, b Block, from int) Source {
	if b.long == nil {
		return func(visit func(string) bool) error { return r.DB.Slices(ctx, b.Text, from, visit) }
	}
	stored := r.Source(ctx, Block{Text: b.long.stored}, 0)
	return stored.Through(b.long.known.Stream(b.long.open)).From(from)
}

// EachText passes on what a search sees of a message that Scan gave, until visit returns false.
func (r Reader) EachText(ctx context.Context, m *store.Message, visit func(string) bool) error {
	if !m.IsWhole() {
		whole, err := r.DB.Messages(ctx, []int64{m.ID})
		if len(whole) == 0 {
			return err
		}
		m = &whole[0]
	} else if m.Parts == nil {
		visit(m.Content.Head)
		return nil
	}
	wantsMore := true
	for _, b := range BlocksOf(*m) {
		err := r.EachTextOf(ctx, b, func(text string) bool {
			wantsMore = visit(text)
			return wantsMore
		})
		if err != nil || !wantsMore {
			return err
		}
	}
	return nil
}

// EachTextOf does so for one block.
func (r Reader) EachTextOf(ctx context.Context, b Block, visit func(string) bool) error {
	name := ""
	if b.Kind == KindToolCall && b.Tool != "" {
		name = b.Tool + " "
	}
	read := func(piece string, _ int) bool {
		if b.isJSON {
			piece = unescape(piece)
		}
		piece = name + piece
		name = ""
		return visit(piece)
	}
	if b.Text.IsWhole() {
		read(b.Text.Head, 1)
		return nil
	}
	return r.Source(ctx, b, 0).EachPiece(ctx, read)
}
