package recall

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"lcmd/store"
	"lcmd/store/history"
)

// Expansion asks for the originals behind some ids.
type Expansion struct {
	Selection
	// IDs name summaries, messages or files. With none, the summaries that best match Query are expanded.
	IDs   []string
	Query string
	// MaxDepth stops that many levels down, at summaries. 0 goes down to the messages.
	MaxDepth int
	// SummariesOnly gives every summary on the way, and no message.
	SummariesOnly bool
	// StartLine and EndLine, which count from 1, bound a file.
	StartLine, EndLine int
	// MaxTokens is 0 for the configured cap.
	MaxTokens int
	// Cursor is the Next of the page before.
	Cursor string
}

// Page is as much of an expansion as fits its cap.
type Page struct {
	IDs       []string `json:"ids"`
	Items     []Entry  `json:"items"`
	Truncated bool     `json:"truncated"`
	// Next is the cursor at which to go on.
	Next string `json:"next_cursor,omitempty"`
	// Damage says what is wrong with the lineage.
	Damage []string `json:"damage,omitempty"`
}

// step is a stop on the way down. With open, it stands for the messages of its summary.
type step struct {
	target
	open bool
}

// cursor is a place in an expansion. A lineage never changes, so it needs no state.
type cursor struct{ step, message, block, offset int }

const cursorForm = "%04x-%d-%d-%d-%d"

// fingerprint keeps a cursor from being used for another expansion.
func (e Expansion) fingerprint(ids []string) uint16 {
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, ids, e.MaxDepth, e.SummariesOnly, e.StartLine, e.EndLine) // a hash takes everything
	return uint16(hash.Sum32())
}

const (
	mostIDs         = 200
	summariesToOpen = 3
)

// Expand returns a page of what the given ids stand for, in order and word for word.
func (l *Library) Expand(ctx context.Context, e Expansion) (Page, error) {
	return l.expand(ctx, nil, e)
}

func (l *Library) expand(ctx context.Context, masked *Masked, e Expansion) (Page, error) {
	f, err := l.filter(ctx, e.Selection)
	switch {
	case err != nil:
		return Page{}, err
	case len(e.IDs) == 0 && strings.TrimSpace(e.Query) == "":
		return Page{}, badRequest("name an id to expand, or give a query")
	case len(e.IDs) > mostIDs:
		return Page{}, badRequest("%d ids were given, and %d are allowed", len(e.IDs), mostIDs)
	case min(e.MaxDepth, e.MaxTokens, e.StartLine, e.EndLine) < 0:
		return Page{}, badRequest("a depth, a token cap or a line cannot be negative")
	case e.EndLine > 0 && e.EndLine < e.StartLine:
		return Page{}, badRequest("the last line, %d, comes before the first, %d", e.EndLine, e.StartLine)
	}
	if len(e.IDs) == 0 {
		if e.IDs, err = l.findToExpand(ctx, masked, e); err != nil {
			return Page{}, err
		}
	}
	p := pager{Library: l, masked: masked, filter: f, request: e, page: Page{IDs: []string{}, Items: []Entry{}}}
	steps, err := p.plan(ctx)
	if err != nil {
		return Page{}, err
	}
	fingerprint := e.fingerprint(p.page.IDs)
	if e.Cursor != "" {
		var given uint16
		_, err := fmt.Sscanf(e.Cursor, cursorForm, &given, &p.at.step, &p.at.message, &p.at.block, &p.at.offset)
		if err != nil || given != fingerprint || min(p.at.step, p.at.message, p.at.block, p.at.offset) < 0 || p.at.step >= len(steps) {
			return Page{}, badRequest("%q is no cursor of this expansion; repeat the request that gave it, or start again without it", head(e.Cursor, 80))
		}
	}
	p.cap = min(cmp.Or(e.MaxTokens, l.MaxTokens), MostTokens) - pageOverhead - cost(strings.Join(p.page.Damage, "\nWarning: "))
	for p.room = p.cap; p.at.step < len(steps); p.at = (cursor{step: p.at.step + 1}) {
		if err := cmp.Or(p.take(ctx, steps[p.at.step]), context.Cause(ctx)); err != nil {
			return Page{}, err
		}
		if p.page.Truncated {
			p.page.Next = fmt.Sprintf(cursorForm, fingerprint, p.at.step, p.at.message, p.at.block, p.at.offset)
			break
		}
	}
	return p.page, nil
}

// findToExpand returns the summaries that match best, or else the messages: a summary may have left the words out.
func (l *Library) findToExpand(ctx context.Context, masked *Masked, e Expansion) (ids []string, err error) {
	for _, scope := range []string{ScopeSummaries, ScopeMessages} {
		query := Query{Selection: e.Selection, Pattern: e.Query, Mode: ModeFullText, Scope: scope, Limit: summariesToOpen}
		found, err := l.grep(ctx, masked, query)
		for _, h := range found.Hits {
			ids = append(ids, h.ID)
		}
		if err != nil || ids != nil {
			return ids, err
		}
	}
	return nil, nil
}

// plan lists the steps in the order of the lineage. It takes no summary twice, so it ends on any graph.
func (p *pager) plan(ctx context.Context) (steps []step, err error) {
	var roots []target
	for _, id := range p.request.IDs {
		it, err := p.lookUp(ctx, p.filter, id)
		if err != nil {
			return nil, err
		}
		if root := it.target(); !slices.Contains(roots, root) {
			roots, p.page.IDs = append(roots, root), append(p.page.IDs, root.id())
		}
	}
	below, err := p.db.Sources(ctx, p.page.IDs, p.filter)
	const entered, left = 1, 2
	state := map[string]int{}
	var descend func(id string, level int)
	descend = func(id string, level int) {
		if state[id] == entered {
			p.damaged("the lineage leads in a circle at " + id)
		}
		if state[id] != 0 {
			return
		}
		state[id] = entered
		self := target{Ref: store.Ref{SummaryID: id}}
		stops := level > 0 && level == p.request.MaxDepth
		if stops || p.request.SummariesOnly || below[id] == nil {
			steps = append(steps, step{target: self})
		}
		for i := 0; i < len(below[id]) && !stops; i++ {
			if source := below[id][i]; source != history.OwnMessages {
				descend(source, level+1)
			} else if !p.request.SummariesOnly {
				steps = append(steps, step{self, true})
			}
		}
		state[id] = left
	}
	for _, root := range roots {
		if root.SummaryID == "" {
			steps = append(steps, step{target: root})
		} else {
			descend(root.SummaryID, 0)
		}
	}
	return steps, err
}
