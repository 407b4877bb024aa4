package repair

import (
	"context"
	"fmt"

	"lcmd/store"
	"lcmd/store/history"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Fault names a kind of damage.
type Fault string

// The faults, as they appear in reports.
const (
	BrokenLineage   Fault = "lineage"
	MissingRow      Fault = "missing_row"
	DroppedMessages Fault = "dropped_messages"
	Repeated        Fault = "repeated"
	WrongOrdinals   Fault = "ordinals"
	WrongCounters   Fault = "counters"
	WrongSearchRows Fault = "search_rows"
)

// Finding is one thing that an audit found.
type Finding struct {
	Fault  Fault
	Detail string
	// IsWarning marks what may be harmless, and Mendable what Mend puts right.
	IsWarning, Mendable bool
}

// Audit is what is wrong with one conversation, and the plan for mending it.
type Audit struct {
	store.Conversation
	Findings []Finding

	// was and want are the context as it is and as it should be. They are set only if they differ.
	was, want []tables.Row
	// columns are the right values, by summary, and unindexed the summaries whose search rows are wrong.
	columns   map[string][]conn.Field
	unindexed []string
}

func (a *Audit) found(f Finding, format string, args ...any) {
	f.Detail = fmt.Sprintf(format, args...)
	a.Findings = append(a.Findings, f)
}

// QuickAudit looks for the harm that a change to a context can do, by us or by a race with us. It reads no text.
func (d *DB) QuickAudit(ctx context.Context, c store.Conversation) (*Audit, error) {
	return d.auditContext(ctx, c, racesOnly)
}

// ContextAudit is QuickAudit, and also finds the holes for which no race is to blame. A summary across one would hide it.
func (d *DB) ContextAudit(ctx context.Context, c store.Conversation) (*Audit, error) {
	// A conversation that has never been compacted may be very long, and is sound if its context lists each message once.
	var isWhole bool
	err := d.db.Scan(ctx, `
		SELECT NOT EXISTS (SELECT 1 FROM summaries WHERE conversation_id = ?1) AND
			(SELECT count(*), total(message_id) FROM context_items WHERE conversation_id = ?1) =
			(SELECT count(*), total(message_id) FROM messages WHERE conversation_id = ?1)`, []any{c.ID}, &isWhole)
	if err != nil || isWhole {
		return &Audit{Conversation: c}, err
	}
	return d.auditContext(ctx, c, racesAndHoles)
}

func (d *DB) auditContext(ctx context.Context, c store.Conversation, reach auditReach) (a *Audit, err error) {
	err = d.db.Read(ctx, func(tx conn.Tx) error {
		g, err := readGraph(tx, c.ID)
		if err != nil {
			return err
		}
		a = &Audit{Conversation: c}
		if g.auditLineage(a, true) {
			err = contextAudit{Audit: a, graph: g, tx: tx, reach: reach}.run()
		}
		return err
	})
	return a, err
}

// Overtaken lists the conversations in which the gateway has written a summary that is not older than all of ours.
func (d *DB) Overtaken(ctx context.Context) (ids []int64, err error) {
	return conn.Column[int64](ctx, d.db.Reader, `
		SELECT conversation_id FROM summaries GROUP BY 1
		HAVING max(rowid) FILTER (WHERE NOT `+tables.IsOurs("summary_id")+`)
			> coalesce(min(rowid) FILTER (WHERE `+tables.IsOurs("summary_id")+`), 0)`)
}

// FullAudit checks every conversation, each on a view of its own, and returns those with findings.
// What concerns no conversation is in an Audit whose ID is 0.
func (d *DB) FullAudit(ctx context.Context) (audits []*Audit, conversations int, err error) {
	search, err := conn.Get(ctx, d.db.Reader, auditSearch)
	if err != nil {
		return nil, 0, err
	}
	all, err := d.Conversations(ctx, history.Filter{})
	if err != nil {
		return nil, 0, err
	}
	for _, c := range all {
		if ctx.Err() != nil {
			return nil, 0, context.Cause(ctx)
		}
		a, err := conn.Get(ctx, d.db.Reader, func(tx conn.Tx) (*Audit, error) { return audit(tx, c) })
		if err != nil {
			return nil, 0, err
		}
		a.addSearch(search[c.ID])
		if a.Findings != nil {
			audits = append(audits, a)
		}
	}
	if search[0] != nil {
		audits = append(audits, search[0])
	}
	return audits, len(all), nil
}

func audit(tx conn.Tx, c store.Conversation) (*Audit, error) {
	a := &Audit{Conversation: c}
	g, err := readGraph(tx, c.ID)
	if err != nil || !g.auditLineage(a, false) {
		return a, err
	}
	if err := (contextAudit{Audit: a, graph: g, tx: tx, reach: everything}).run(); err != nil {
		return a, err
	}
	return a, auditCounters(tx, g, a)
}

// Refresh repeats one audit of a FullAudit. What it found in the search indexes stands, as mending those is always right.
func (d *DB) Refresh(ctx context.Context, a *Audit) error {
	return d.db.Read(ctx, func(tx conn.Tx) error {
		fresh, err := audit(tx, a.Conversation)
		if err == nil {
			fresh.addSearch(a)
			*a = *fresh
		}
		return err
	})
}

// addSearch adds what another audit, if there is one, found in the search indexes.
func (a *Audit) addSearch(other *Audit) {
	if other == nil {
		return
	}
	a.unindexed = other.unindexed
	for _, f := range other.Findings {
		if f.Fault == WrongSearchRows {
			a.Findings = append(a.Findings, f)
		}
	}
}
