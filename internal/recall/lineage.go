package recall

import (
	"context"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/text/prose"
	"lcmd/store"
	"lcmd/store/history"
)

// Branch is an item of a lineage, with what it stands for below it.
type Branch struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	// Kind is a summary's kind, a message's role or a file's name.
	Kind     string    `json:"kind,omitempty"`
	Depth    int       `json:"depth"`
	Tokens   int       `json:"tokens,omitempty"`
	Earliest time.Time `json:"earliest_at,omitzero"`
	Latest   time.Time `json:"latest_at,omitzero"`
	Preview  string    `json:"preview,omitempty"`
	// Described marks the item that was asked about, and Repeated one that the tree already has.
	Described bool `json:"described,omitempty"`
	Repeated  bool `json:"repeated,omitempty"`

	Sources []*Branch `json:"sources,omitempty"`
	// SkippedLevels lie between it and its one source. The other two count sources that are not shown.
	SkippedLevels  int `json:"skipped_levels,omitempty"`
	OtherSummaries int `json:"other_summaries,omitempty"`
	OtherMessages  int `json:"other_messages,omitempty"`
}

// The bounds of a tree.
const (
	mostAbove    = 8
	mostLevels   = 4
	mostBranches = 60
	mostMessages = 20
	previewBytes = 72
)

func preview(text string) string {
	text, _, _ = content.Excerpt(prose.OneLine(content.Head(text, 8*previewBytes)), 0, 0, previewBytes)
	return text
}

func (p *pager) messageBranch(ctx context.Context, m store.Message) (*Branch, error) {
	at := m.At.In(p.Zone)
	blocks, err := p.masker.Blocks(ctx, m)
	shown := content.Attributed(m, content.WithoutReasoning(blocks))
	b := &Branch{Type: content.TypeMessage, ID: content.MessageID(m.ID),
		Kind: content.AuthorOf(m, shown), Tokens: m.Tokens, Earliest: at, Latest: at}
	if len(shown) > 0 {
		b.Preview = preview(shown[0].Tool + " " + content.Head(shown[0].Text.Head, 8*previewBytes))
	}
	return b, err
}

func (p *pager) summaryBranch(ctx context.Context, n store.Summary) (*Branch, error) {
	text, err := p.masker.Text(ctx, n.Conversation, n.Content)
	return &Branch{
		Type: content.TypeSummary, ID: n.ID, Kind: n.Kind, Depth: n.Depth, Tokens: n.Tokens,
		Earliest: n.Earliest.In(p.Zone), Latest: n.Latest.In(p.Zone),
		Preview: preview(text), OtherSummaries: len(n.Sources), OtherMessages: n.Messages,
	}, err
}

// ancestors returns the summaries above an item, the nearest first. It stops where a lineage leads in a circle.
func ancestors(above map[store.Ref]string, ref store.Ref) (chain []string) {
	seen := map[string]bool{"": true, ref.SummaryID: true}
	for id := above[ref]; !seen[id]; id = above[store.Ref{SummaryID: id}] {
		chain = append(chain, id)
		seen[id] = true
	}
	return chain
}

// growUp puts the summaries above ref on top of d's lineage.
func (p *pager) growUp(ctx context.Context, d *Description, ref store.Ref) error {
	above, err := p.db.Consumers(ctx, []store.Ref{ref}, p.visible)
	chain := ancestors(above, ref)
	if err != nil || chain == nil {
		return err
	}
	d.Summary = chain[0]
	d.CoveredBy = chain[len(chain)-1]
	skipped := max(len(chain)-mostAbove, 0)
	summaries, err := p.content.Summaries(ctx, p.visible, append(chain[:len(chain)-1-skipped], d.CoveredBy)...)
	for _, n := range summaries {
		b, err := p.summaryBranch(ctx, n)
		if err != nil {
			return err
		}
		if d.Lineage.Type == content.TypeMessage {
			b.OtherMessages--
		} else {
			b.OtherSummaries--
		}
		b.Sources = []*Branch{d.Lineage}
		d.Lineage = b
	}
	d.Lineage.SkippedLevels = skipped
	return err
}

// growDown adds the sources of a summary, and returns the ids of its own.
func (p *pager) growDown(ctx context.Context, root *Branch, s store.Summary) (ids []string, err error) {
	if err := p.addSummaryBranches(ctx, root, s); err != nil {
		return nil, err
	}
	for _, b := range root.Sources {
		ids = append(ids, b.ID)
	}
	messages, err := p.addMessageBranches(ctx, root)
	for _, id := range messages {
		ids = append(ids, content.MessageID(id))
	}
	return ids, err
}

// addSummaryBranches goes level by level. Below the first, it shows all of a summary's sources or none.
func (p *pager) addSummaryBranches(ctx context.Context, root *Branch, s store.Summary) error {
	type open struct {
		*Branch
		sources []string
		level   int
	}
	seen := map[string]bool{s.ID: true}
	room := mostBranches
	for queue := []open{{root, s.Sources, 0}}; len(queue) > 0; queue = queue[1:] {
		o := queue[0]
		if o.level == mostLevels || o.level > 0 && len(o.sources) > room {
			break
		}
		sources, err := p.content.Summaries(ctx, p.filter, o.sources[:min(len(o.sources), room)]...)
		if err != nil {
			return err
		}
		for _, source := range sources {
			b, err := p.summaryBranch(ctx, source)
			if err != nil {
				return err
			}
			b.Repeated = seen[source.ID]
			seen[source.ID] = true
			if !b.Repeated {
				queue = append(queue, open{b, source.Sources, o.level + 1})
			}
			o.Sources = append(o.Sources, b)
			o.OtherSummaries--
			room--
		}
	}
	return nil
}

// addMessageBranches adds the first messages of a summary, and returns the ids of all.
func (p *pager) addMessageBranches(ctx context.Context, root *Branch) ([]int64, error) {
	ids, err := p.db.Summarized(ctx, root.ID)
	if err != nil {
		return nil, err
	}
	ids, err = p.db.Sift(ctx, ids, history.Filter{Conversations: p.filter.Conversations})
	if err != nil {
		return nil, err
	}
	messages, err := p.content.Messages(ctx, p.filter, ids[:min(len(ids), mostMessages)]...)
	for _, m := range messages {
		b, err := p.messageBranch(ctx, m)
		if err != nil {
			return nil, err
		}
		root.Sources = append(root.Sources, b)
		root.OtherMessages--
	}
	return ids, err
}
