package history

import (
	"cmp"
	"context"
	"strings"

	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// HeadBytes is how much of a text is read unasked. A message can be 50 MB.
const HeadBytes = tables.HeadBytes

// Once a message's parts have partsBytes in memory, only a short head is kept of each further text.
const (
	partsBytes = 512 << 10
	shortHead  = 1 << 10
)

// Messages returns those of the given messages that exist, in the given order, with nothing cleaned or left out.
// Of a long text it reads the head, and Slices has the rest.
func (h *Reader) Messages(ctx context.Context, ids []int64) ([]store.Message, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return conn.Get(ctx, h.db, func(tx conn.Tx) (messages []store.Message, err error) {
		var headErr error
		err = tables.EachMessage(tx, ids, tables.ForRecall, func(m store.Message) {
			headErr = cmp.Or(headErr, readHeads(tx, &m))
			messages = append(messages, m)
		})
		return messages, cmp.Or(err, headErr)
	})
}

// readHeads gives each long text of a message its head, within the room for its parts. The short texts get that room first.
func readHeads(tx conn.Tx, m *store.Message) error {
	held := 0
	hold := func(t *store.Text) {
		if held > partsBytes && len(t.Head) > shortHead {
			t.Head = strings.Clone(t.Head[:shortHead])
		}
		held += len(t.Head)
	}
	var long []*store.Text
	for i := range m.Parts {
		p := &m.Parts[i]
		for _, t := range p.Texts() {
			if !t.IsWhole() {
				long = append(long, t)
			} else if t != &p.Metadata { // which is of use only as a whole
				hold(t)
			}
		}
	}
	for _, t := range long {
		if err := readHead(tx, t); err != nil {
			return err
		}
		hold(t)
	}
	return readHead(tx, &m.Content)
}

func readHead(tx conn.Tx, t *store.Text) error {
	if t.IsWhole() {
		return nil
	}
	return tables.EachSlice(tx, *t, []int64{0}, HeadBytes, func(head string) bool {
		t.Head = head
		return false
	})
}

// Slices passes t to visit in slices, from the given offset, until visit returns false.
// visit must not use the database.
func (h *Reader) Slices(ctx context.Context, t store.Text, from int, visit func(string) bool) error {
	if from < len(t.Head) {
		if wantsMore := visit(t.Head[from:]); !wantsMore {
			return nil
		}
	}
	var offsets []int64
	for at := max(from, len(t.Head)); at < t.Size; at += HeadBytes {
		offsets = append(offsets, int64(at))
	}
	if offsets == nil {
		return nil
	}
	return h.db.Read(ctx, func(tx conn.Tx) error { return tables.EachSlice(tx, t, offsets, HeadBytes, visit) })
}
