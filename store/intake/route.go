package intake

import (
	"time"

	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

type route struct {
	Receipt
	*end
}

// end is where a conversation goes on.
type end struct {
	seq     int64
	ordinal int
	added   []store.Item
}

func (b *batch) route(m *NewMessage) (to route, err error) {
	to, known := b.routes[m.To]
	if known {
		return to, nil
	}
	var overtaken bool
	if m.To.Watched != 0 {
		err = b.scan(`SELECT EXISTS (SELECT 1 FROM messages m WHERE conversation_id = ? AND seq > ? AND `+tables.IsForeign+`)`,
			[]any{m.To.Watched, m.To.LastSeq}, &overtaken)
	}
	if overtaken {
		to.Fate = Overtaken
	} else if err == nil {
		to.Receipt, err = b.choose(m)
	}
	if err == nil && to.Fate == Added {
		to.end, err = b.endOf(to.Conversation)
	}
	b.routes[m.To] = to
	return to, err
}

func (b *batch) choose(m *NewMessage) (r Receipt, err error) {
	key := [2]string{m.To.SessionID, m.To.KeyPrefix}
	candidates, known := b.candidates[key]
	if !known && m.To.SessionID != "" {
		candidates, err = readSessions(b.tx, m.To.SessionID)
	} else if !known {
		candidates, err = tables.ReadTitles(b.tx, m.To.KeyPrefix)
	}
	if err != nil {
		return r, err
	}
	defer func() { b.candidates[key] = candidates }()
	chosen := m.To.Choose(candidates)
	if chosen.ID == 0 {
		err = b.create(&chosen, m)
		candidates = append(candidates, chosen)
	}
	for i, c := range candidates {
		if c.ID == chosen.ID && c.Title != chosen.Title {
			candidates[i].Title = chosen.Title
			_, err = b.tx.Exec(`UPDATE conversations SET title = ? WHERE conversation_id = ?`, chosen.Title, chosen.ID)
		}
	}
	return Receipt{Added, chosen.Conversation}, err
}

// create dates a conversation by its first message, so that an import does not pass for activity.
// A key that another conversation holds stays with that one, unless the new one succeeds it.
func (b *batch) create(c *store.Titled, m *NewMessage) (err error) {
	canArchive := b.tx.Has("conversations", "active")
	if canArchive && !c.Archived && !m.To.Succeeds.IsZero() {
		if err := b.archivePredecessor(c.SessionKey, m.To.Succeeds); err != nil {
			return err
		}
	}
	var taken bool
	err = b.scan(`SELECT EXISTS (SELECT 1 FROM conversations WHERE session_key = ? AND NOT `+b.tx.Archived()+`)`,
		[]any{c.SessionKey}, &taken)
	if err != nil {
		return err
	}
	c.Started = m.At
	if c.Archived && !canArchive || !c.Archived && taken {
		c.SessionKey = ""
		c.Archived = false
	}
	at := conn.RowTime(m.At)
	fields := []conn.Field{
		conn.Set("session_id", c.SessionID), conn.Set("session_key", orNull(c.SessionKey)), conn.Set("title", orNull(c.Title)),
		conn.Set("created_at", at), conn.Set("updated_at", at),
	}
	if c.Archived {
		fields = append(fields, archivedAt(m.At)...)
	}
	c.ID, err = b.insertFields("conversations", "", fields...)
	return err
}

// archivedAt gives the one cause for which the gateway's doctor never merges a conversation into its successor.
func archivedAt(at time.Time) []conn.Field {
	return []conn.Field{conn.Set("active", 0), conn.Set("archived_at", conn.RowTime(at)), conn.Set("archive_cause", "manual-reset")}
}

// archivePredecessor leaves alone any conversation that the gateway has begun, adopted or added to.
func (b *batch) archivePredecessor(key string, by time.Time) error {
	const messages = `FROM messages m WHERE conversation_id = c.conversation_id`
	ended, err := tables.ReadTitled(b.tx, `session_key = ?1 AND active AND NOT `+tables.IsAdopted(b.tx.Schema)+`
		AND EXISTS (SELECT 1 `+messages+`) AND NOT EXISTS (SELECT 1 `+messages+` AND `+tables.IsForeign+`)`, key)
	if err != nil || ended == nil || ended[0].LastSaid.After(by) {
		return err
	}
	return b.tx.Update("conversations", archivedAt(ended[0].LastSaid), `conversation_id = ?`, ended[0].ID)
}

func (b *batch) endOf(c store.Conversation) (*end, error) {
	if e := b.ends[c.ID]; e != nil {
		return e, nil
	}
	e := &end{}
	b.ends[c.ID] = e
	const lastItem = `FROM context_items WHERE conversation_id = ?1 ORDER BY ordinal DESC LIMIT 1`
	var isListed bool
	err := b.scan(`
		SELECT coalesce((SELECT max(seq) FROM messages WHERE conversation_id = ?1), 0), coalesce((SELECT ordinal + 1 `+lastItem+`), 0),
			`+tables.EndsListed("?1"),
		[]any{c.ID}, &e.seq, &e.ordinal, &isListed)
	if err != nil || isListed || !c.Imported() {
		return e, err
	}
	// Another importer's messages would never enter the context once ours stood in it.
	last, err := tables.ReadItems(b.tx, nil, `SELECT * `+lastItem, c.ID)
	if err != nil {
		return nil, err
	}
	e.added, err = tables.ReadUnlisted(b.tx, c.ID, last)
	return e, err
}

// moveWatches notes, after the commit, that the messages up to here are accounted for.
func (b *batch) moveWatches() {
	for destination, to := range b.routes {
		if to.Fate == Added && to.ID == destination.Watched {
			destination.LastSeq = to.seq
		}
	}
}
