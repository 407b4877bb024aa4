package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"lcmd/internal/sqlite"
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
	Conversation
	Findings []Finding

	// was and want are the context as it is and as it should be. They are set only if they differ.
	was, want []row
	// columns are the right values, by summary, and unindexed the summaries whose search rows are wrong.
	columns   map[string][]field
	unindexed []string
}

func (a *Audit) found(f Finding, format string, args ...any) {
	f.Detail = fmt.Sprintf(format, args...)
	a.Findings = append(a.Findings, f)
}

// QuickAudit looks for the harm that a change to a context can do, by us or by a race with us. It reads no text.
func (s *Store) QuickAudit(ctx context.Context, c Conversation) (*Audit, error) {
	return s.auditContext(ctx, c, racesOnly)
}

// ContextAudit is QuickAudit, and also finds the holes for which no race is to blame. A summary across one would hide it.
func (s *Store) ContextAudit(ctx context.Context, c Conversation) (*Audit, error) {
	// A conversation that has never been compacted may be very long, and is sound if its context lists each message once.
	var isWhole bool
	err := s.read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRow(`
			SELECT NOT EXISTS (SELECT 1 FROM summaries WHERE conversation_id = ?1) AND
				(SELECT count(*), total(message_id) FROM context_items WHERE conversation_id = ?1) =
				(SELECT count(*), total(message_id) FROM messages WHERE conversation_id = ?1)`, c.ID).Scan(&isWhole)
	})
	if err != nil || isWhole {
		return &Audit{Conversation: c}, err
	}
	return s.auditContext(ctx, c, racesAndHoles)
}

func (s *Store) auditContext(ctx context.Context, c Conversation, reach auditReach) (a *Audit, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		g, err := readGraph(tx, c.ID)
		if err != nil {
			return err
		}
		a = &Audit{Conversation: c}
		if g.auditLineage(a, true) {
			err = contextAudit{Audit: a, graph: g, tx: tx, schema: s.schema, reach: reach}.run()
		}
		return err
	})
	return a, err
}

// Overtaken lists the conversations in which the gateway has written a summary that is not older than all of ours.
func (s *Store) Overtaken(ctx context.Context) (ids []int64, err error) {
	err = s.read(ctx, func(tx *sql.Tx) (err error) {
		ids, err = sqlite.Column[int64](tx, `
			SELECT conversation_id FROM summaries GROUP BY 1
			HAVING max(rowid) FILTER (WHERE NOT `+isOurs("summary_id")+`) > coalesce(min(rowid) FILTER (WHERE `+isOurs("summary_id")+`), 0)`)
		return err
	})
	return ids, err
}

// FullAudit checks every conversation, each on a view of its own, and returns those with findings.
// What concerns no conversation is in an Audit whose ID is 0.
func (s *Store) FullAudit(ctx context.Context) (audits []*Audit, conversations int, err error) {
	var (
		all    []Conversation
		search map[int64]*Audit
	)
	err = s.read(ctx, func(tx *sql.Tx) (err error) {
		if all, err = s.schema.readConversations(tx); err == nil {
			search, err = s.schema.auditSearch(tx)
		}
		return err
	})
	for _, c := range all {
		if err == nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			break
		}
		var a *Audit
		err = s.read(ctx, func(tx *sql.Tx) (err error) {
			a, err = s.schema.audit(tx, c)
			return err
		})
		if err == nil && a.withSearch(search[c.ID]).Findings != nil {
			audits = append(audits, a)
		}
	}
	if search[0] != nil {
		audits = append(audits, search[0])
	}
	return audits, len(all), err
}

func (sc schema) audit(tx *sql.Tx, c Conversation) (*Audit, error) {
	a := &Audit{Conversation: c}
	g, err := readGraph(tx, c.ID)
	if err != nil || !g.auditLineage(a, false) {
		return a, err
	}
	if err := (contextAudit{Audit: a, graph: g, tx: tx, schema: sc, reach: everything}).run(); err != nil {
		return a, err
	}
	return a, sc.auditCounters(tx, g, a)
}

// Refresh repeats one audit of a FullAudit. What it found in the search indexes stands, as mending those is always right.
func (s *Store) Refresh(ctx context.Context, a *Audit) error {
	return s.read(ctx, func(tx *sql.Tx) error {
		fresh, err := s.schema.audit(tx, a.Conversation)
		if err == nil {
			*a = *fresh.withSearch(a)
		}
		return err
	})
}

// withSearch adds what another audit found in the search indexes.
func (a *Audit) withSearch(other *Audit) *Audit {
	if other != nil {
		a.unindexed = other.unindexed
		a.Findings = append(a.Findings, slices.DeleteFunc(slices.Clone(other.Findings), func(f Finding) bool { return f.Fault != WrongSearchRows })...)
	}
	return a
}

// auditLineage reports whether the lineage is sound, as all other checks reason from it.
func (g *graph) auditLineage(a *Audit, onlyOurs bool) (sound bool) {
	sound = true
	broken := func(v *vertex, format string, args ...any) {
		if sound = false; v.isOurs || !onlyOurs {
			a.found(Finding{Fault: BrokenLineage}, v.id+" "+format, args...)
		}
	}
	for _, v := range g.nodes {
		refs := v.refs()
		switch lost := slices.IndexFunc(refs, func(ref Ref) bool { return !g.has(ref) }); {
		case len(refs) == 0 && g.isAbandoned(v):
			if !onlyOurs {
				a.found(Finding{Fault: BrokenLineage, IsWarning: true}, "%s is left from a pass that the gateway did not finish, and nothing leads to it", v.id)
			}
		case len(refs) == 0:
			broken(v, "has no sources, so it cannot be expanded")
		case lost >= 0:
			broken(v, "was written from %s, which the conversation does not have", refs[lost])
		case v.isLeaf && len(v.sources) > 0, !v.isLeaf && len(v.messages) > 0:
			broken(v, "has sources of the wrong kind")
		}
	}
	if _, cycle := g.bottomUp(); cycle != nil {
		broken(cycle, "is among its own sources")
	}
	return sound
}

// isAbandoned recognizes what a gateway before 0.6.2 leaves when undo has removed the summaries that it was condensing.
func (g *graph) isAbandoned(v *vertex) bool {
	return !v.isOurs && !v.isLeaf && len(v.refs())+len(v.consumers) == 0 && !slices.ContainsFunc(g.context, func(r row) bool { return r.SummaryID == v.id })
}

// bottomUp lists the summaries with each after its sources. If there is a cycle, it names a summary on it.
func (g *graph) bottomUp() (order []*vertex, cycle *vertex) {
	isDone := map[*vertex]bool{}
	var visit func(*vertex)
	visit = func(v *vertex) {
		if done, entered := isDone[v]; entered || v == nil {
			if entered && !done {
				cycle = v
			}
			return
		}
		isDone[v] = false
		for _, id := range v.sources {
			visit(g.byID[id])
		}
		isDone[v], order = true, append(order, v)
	}
	for _, v := range g.nodes {
		visit(v)
	}
	return order, cycle
}

// Mend puts right the mendable findings of an audit, if no other program has been at the conversation since seen was read.
func (s *Store) Mend(ctx context.Context, seen Presence, a *Audit) error {
	ids := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(a.unindexed), maps.Keys(a.columns)))))
	var search searchRows
	err := s.read(ctx, func(tx *sql.Tx) (err error) {
		search, err = s.schema.findSearchRows(tx, ids)
		return err
	})
	if err == nil {
		err = s.journal(ctx, a.Conversation, func(tx *sql.Tx, edit *Edit) error { return s.schema.beforeMending(tx, edit, a, ids, search) })
	}
	e := editing{Store: s, seen: Snapshot{Conversation: a.Conversation, Presence: seen}, mayCloseGaps: a.want != nil}
	if err == nil && a.want != nil {
		err = e.step(ctx, func(tx *sql.Tx) error { return swapContext(tx, a.ID, a.was, a.want) })
	}
	for i := 0; err == nil && i < len(ids); i++ {
		id := ids[i]
		err = e.step(ctx, func(tx *sql.Tx) error {
			if err := s.schema.update(tx, "summaries", a.columns[id], "summary_id = ?", id); err != nil || !slices.Contains(a.unindexed, id) {
				return err
			}
			if err := search.remove(tx, id); err != nil {
				return err
			}
			return s.schema.index(tx, id)
		})
	}
	return err
}

func (sc schema) beforeMending(tx *sql.Tx, edit *Edit, a *Audit, ids []string, search searchRows) (err error) {
	if edit.Summaries, err = sc.saveSummaries(tx, ids, search); err != nil || a.want == nil {
		return err
	}
	g, err := readGraph(tx, a.ID)
	if err != nil {
		return err
	}
	// The foreign keys would not let a row that names nothing come back.
	edit.Mended = a.want
	edit.Context, err = json.Marshal(append([]row{}, g.existing(a.was)...))
	return err
}
