package store

import (
	"cmp"
	"context"
	"strings"

	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Of a huge text a summary is written from this much at either end, and of a message's parts from about tables.HugeBytes in all.
const (
	endBytes = 500_000
	leftOut  = "[a long stretch is left out here]"
)

// Messages returns the raw messages among items, in their order. It returns ErrChanged if one has been deleted.
func (s *Store) Messages(ctx context.Context, items []Item) (messages []Message, err error) {
	err = s.EachMessage(ctx, items, func(m Message) { messages = append(messages, m) })
	return messages, err
}

// EachMessage is Messages, but holds only one at a time: a message of few tokens may carry a large picture.
// Every text is whole, as a huge one has been replaced by its start and its end.
func (s *Store) EachMessage(ctx context.Context, items []Item, visit func(Message)) error {
	var ids []int64
	for _, item := range items {
		if item.IsMessage() {
			ids = append(ids, item.MessageID)
		}
	}
	found, err := s.eachExisting(ctx, ids, visit)
	if err == nil && found != len(ids) {
		return ErrChanged
	}
	return err
}

// EachMessageUnder visits, as EachMessage does, all the messages that a summary of any depth leads to, in order.
// It passes over what a damaged lineage has lost, and follows no link twice. No transaction spans more than one leaf.
func (s *Store) EachMessageUnder(ctx context.Context, summaryID string, visit func(Message)) error {
	return s.walkDown(ctx, summaryID, map[string]bool{}, visit)
}

func (s *Store) walkDown(ctx context.Context, id string, seen map[string]bool, visit func(Message)) error {
	if seen[id] {
		return nil
	}
	seen[id] = true
	found, err := conn.Get(ctx, s.db.Reader, func(tx conn.Tx) ([]Summary, error) {
		return tables.ReadSummaries(tx, tables.WithSources|tables.WithMessageIDs, `summaries s WHERE summary_id = ?`, id)
	})
	if err != nil || found == nil {
		return err
	}
	for _, source := range found[0].Sources {
		if err := s.walkDown(ctx, source, seen, visit); err != nil {
			return err
		}
	}
	_, err = s.eachExisting(ctx, found[0].MessageIDs, visit)
	return err
}

// eachExisting visits those of the given messages that exist, and counts them.
func (s *Store) eachExisting(ctx context.Context, ids []int64, visit func(Message)) (found int, err error) {
	err = s.db.Read(ctx, func(tx conn.Tx) error {
		found = 0
		a := abridger{tx: tx}
		err := tables.EachMessage(tx, ids, tables.ForSummary, func(m Message) {
			found++
			visit(a.message(m))
		})
		return cmp.Or(err, a.err)
	})
	return found, err
}

// abridger cuts huge messages down to what is summarized. It keeps its first error.
type abridger struct {
	tx  conn.Tx
	err error
}

func (a *abridger) message(m Message) Message {
	stored := m.Content
	m.Content = a.text(stored)
	size := 0
	for i := range m.Parts {
		if size > tables.HugeBytes {
			m.Parts = append(m.Parts[:i], Part{Type: "text", Text: Literal(leftOut)})
			break
		}
		p := &m.Parts[i]
		if p.Text == stored {
			p.Text = m.Content
		} else {
			p.Text = a.text(p.Text)
			size += p.Text.Size
		}
		p.ToolInput = a.text(p.ToolInput)
		p.ToolOutput = a.text(p.ToolOutput)
		if !p.Metadata.IsWhole() {
			p.Metadata = Text{} // it is of use only as a whole
		}
		size += p.ToolInput.Size + p.ToolOutput.Size + p.Metadata.Size
	}
	return m
}

func (a *abridger) text(t Text) Text {
	if t.IsWhole() {
		return t
	}
	var ends []string
	err := tables.EachSlice(a.tx, t, []int64{0, int64(t.Size - endBytes)}, endBytes, func(end string) bool {
		ends = append(ends, end)
		return true
	})
	a.err = cmp.Or(a.err, err)
	return Literal(strings.Join(ends, "\n"+leftOut+"\n"))
}
