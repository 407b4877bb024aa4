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

// parseCursor takes only one that the same expansion, of so many steps, can have given.
func parseCursor(text string, fingerprint uint16, steps int) (at cursor, err error) {
	if text == "" {
		return at, nil
	}
	var given uint16
	_, err = fmt.Sscanf(text, cursorForm, &given, &at.step, &at.message, &at.block, &at.offset)
	if err != nil || given != fingerprint || min(at.step, at.message, at.block, at.offset) < 0 || at.step >= steps {
		const refusal = "%q is no cursor of this expansion; repeat the request that gave it, or start again without it"
		return at, badRequest(refusal, shortened(text))
	}
	return at, nil
}

func (e Expansion) check() error {
	switch {
	case len(e.IDs) == 0 && strings.TrimSpace(e.Query) == "":
		return badRequest("name an id to expand, or give a query")
	case len(e.IDs) > mostIDs:
		return tooManyIDs(e.IDs)
	case min(e.MaxDepth, e.MaxTokens, e.StartLine, e.EndLine) < 0:
		return badRequest("a depth, a token cap or a line cannot be negative")
	case e.EndLine > 0 && e.EndLine < e.StartLine:
		return badRequest("the last line, %d, comes before the first, %d", e.EndLine, e.StartLine)
	}
	return nil
}

// Expand returns a page of what the given ids stand for, in order and word for word.
// In a masked library, cursors count in the masked text.
func (l *Library) Expand(ctx context.Context, e Expansion) (Page, error) {
	f, err := l.filter(ctx, e.Selection)
	if err := cmp.Or(err, e.check()); err != nil {
		return Page{}, err
	}
	if len(e.IDs) == 0 {
		e.IDs, err = l.findToExpand(ctx, e)
		if err != nil {
			return Page{}, err
		}
	}
	p := pager{Library: l, filter: f, request: e, page: Page{IDs: []string{}, Items: []Entry{}}}
	steps, err := p.plan(ctx)
	if err != nil {
		return Page{}, err
	}
	fingerprint := e.fingerprint(p.page.IDs)
	p.at, err = parseCursor(e.Cursor, fingerprint, len(steps))
	if err != nil {
		return Page{}, err
	}
	p.cap = min(cmp.Or(e.MaxTokens, l.MaxTokens), MostTokens) - pageOverhead - cost(strings.Join(p.page.Damage, "\nWarning: "))
	p.room = p.cap
	for p.at.step < len(steps) {
		if err := cmp.Or(p.take(ctx, steps[p.at.step]), context.Cause(ctx)); err != nil {
			return Page{}, err
		}
		if p.page.Truncated {
			p.page.Next = fmt.Sprintf(cursorForm, fingerprint, p.at.step, p.at.message, p.at.block, p.at.offset)
			break
		}
		p.at = cursor{step: p.at.step + 1}
	}
	return p.page, nil
}

// findToExpand returns the summaries that match best, or else the messages: a summary may have left the words out.
func (l *Library) findToExpand(ctx context.Context, e Expansion) (ids []string, err error) {
	const summariesToOpen = 3
	for _, scope := range []string{ScopeSummaries, ScopeMessages} {
		query := Query{Selection: e.Selection, Pattern: e.Query, Mode: ModeFullText, Scope: scope, Limit: summariesToOpen, isStrict: true}
		found, err := l.Grep(ctx, query)
		for _, h := range found.Hits {
			ids = append(ids, h.ID)
		}
		if err != nil || ids != nil {
			return ids, err
		}
	}
	return nil, nil
}

// plan lists the steps in the order of the lineage.
func (p *pager) plan(ctx context.Context) ([]step, error) {
	var roots []target
	for _, id := range p.request.IDs {
		it, err := p.lookUp(ctx, p.filter, id)
		if err != nil {
			return nil, err
		}
		if root := it.target(); !slices.Contains(roots, root) {
			roots = append(roots, root)
			p.page.IDs = append(p.page.IDs, root.id())
		}
	}
	below, err := p.db.Sources(ctx, p.page.IDs, p.filter)
	d := descent{pager: p, below: below, isSeen: map[string]bool{}, isOpen: map[string]bool{}}
	for _, root := range roots {
		if root.SummaryID == "" {
			d.steps = append(d.steps, step{target: root})
		} else {
			d.descend(root.SummaryID, 0)
		}
	}
	return d.steps, err
}

// descent is a walk down the lineage. It takes no summary twice, so it ends on any graph.
type descent struct {
	*pager
	below map[string][]string
	// isOpen holds the summaries on the way to the present one.
	isSeen, isOpen map[string]bool
	steps          []step
}

func (d *descent) descend(id string, level int) {
	if d.isOpen[id] {
		d.damaged("the lineage leads in a circle at " + id)
	}
	if d.isSeen[id] {
		return
	}
	d.isSeen[id] = true
	self := target{Ref: store.Ref{SummaryID: id}}
	stops := level > 0 && level == d.request.MaxDepth
	if stops || d.request.SummariesOnly || d.below[id] == nil {
		d.steps = append(d.steps, step{target: self})
	}
	if stops {
		return
	}
	d.isOpen[id] = true
	for _, source := range d.below[id] {
		if source != history.OwnMessages {
			d.descend(source, level+1)
		} else if !d.request.SummariesOnly {
			d.steps = append(d.steps, step{target: self, open: true})
		}
	}
	d.isOpen[id] = false
}
