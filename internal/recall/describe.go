package recall

import (
	"cmp"
	"context"
	"strings"
	"time"

	"lcmd/store"
	"lcmd/store/history"
)

// Description is a message, summary or file with its place in the graph.
type Description struct {
	// Entry has as much of the text as fits. For a file that is the overview which stands for it.
	Entry
	Session string `json:"session"`
	Seq     int    `json:"seq,omitempty"`
	Tokens  int    `json:"tokens,omitempty"`

	Model        string   `json:"model,omitempty"`
	SourceTokens int      `json:"source_tokens,omitempty"`
	Sources      []string `json:"sources,omitempty"`

	MIMEType string `json:"mime_type,omitempty"`
	Size     int    `json:"bytes,omitempty"`
	// Path is empty for a file that cannot be found.
	Path string `json:"path,omitempty"`

	Files     []string `json:"file_ids,omitempty"`
	CoveredBy string   `json:"covered_by,omitempty"`
	Lineage   *Branch  `json:"lineage"`
}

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

// Describe tells what an id names. Its text is cut to maxTokens, or with 0 to the configured cap.
func (l *Library) Describe(ctx context.Context, s Selection, id string, maxTokens int) (Description, error) {
	return l.describe(ctx, nil, s, id, maxTokens)
}

func (l *Library) describe(ctx context.Context, masked *Masked, s Selection, id string, maxTokens int) (d Description, err error) {
	f, err := l.filter(ctx, s)
	if err != nil {
		return d, err
	}
	it, err := l.lookUp(ctx, f, id)
	if err != nil {
		return d, err
	}
	room := min(cmp.Or(max(maxTokens, 0), l.MaxTokens), MostTokens)
	p := pager{Library: l, masked: masked, filter: f, cap: room, room: room}
	ref := it.target().Ref
	var self *Branch
	switch {
	case it.record != nil:
		self, err = p.describeMessage(ctx, &d, *it.record)
	case it.node != nil:
		self, err = p.describeSummary(ctx, &d, *it.node)
	default:
		self = &Branch{Type: TypeFile, ID: it.file.ID, Kind: head(it.file.Name, longestName)}
		ref, err = p.describeFile(ctx, &d, self, *it.file)
	}
	if err != nil {
		return d, err
	}
	if len(p.page.Items) == 0 {
		return d, l.notFound(self.ID)
	}
	self.Described, d.Entry = true, p.page.Items[0]
	var named store.FileIDs
	if it.node != nil {
		named.Scan(it.node.FileIDs)
	}
	for _, b := range d.Blocks {
		named.Scan(b.Text)
	}
	d.Files = named.List()
	if err := p.growUp(ctx, &d, ref); err != nil {
		return d, err
	}
	names, err := l.sessionNames(ctx, d.Conversation)
	d.Session = names[d.Conversation]
	return d, err
}

func (p *pager) describeMessage(ctx context.Context, d *Description, r store.Message) (self *Branch, err error) {
	self, err = p.messageBranch(ctx, r)
	if err != nil {
		return nil, err
	}
	d.Lineage, d.Seq, d.Tokens = self, r.Seq, r.Tokens
	return self, p.addMessage(ctx, r, "")
}

func (p *pager) describeSummary(ctx context.Context, d *Description, n store.Summary) (self *Branch, err error) {
	self, err = p.summaryBranch(ctx, n)
	if err != nil {
		return nil, err
	}
	d.Lineage, d.Tokens, d.Model, d.SourceTokens = self, n.Tokens, n.Model, n.MessageTokens
	if err := p.take(ctx, step{target: target{Ref: store.Ref{SummaryID: n.ID}}}); err != nil {
		return nil, err
	}
	d.Sources, err = p.growDown(ctx, self, n)
	return self, err
}

// describeFile hangs a file below the message that names it, and returns that message.
func (p *pager) describeFile(ctx context.Context, d *Description, self *Branch, f history.File) (ref store.Ref, err error) {
	d.Lineage, d.MIMEType, d.Size = self, f.Type, f.Bytes
	if file, err := p.openFile(f); err == nil {
		d.Path = file.Name()
		_ = file.Close() // nothing was read
	}
	mentions, err := p.db.Mentions(ctx, []history.File{f})
	if err != nil {
		return ref, err
	}
	r, err := first(p.records(ctx, p.filter, mentions[f.ID]))
	if r != nil {
		ref.MessageID = r.ID
		d.Lineage, err = p.messageBranch(ctx, *r)
		d.Lineage.Sources = []*Branch{self}
	}
	return ref, cmp.Or(err, p.addText(ctx, fileEntry(f), f.Overview))
}

func preview(text string) string {
	text, _, _ = excerpt(strings.Join(strings.Fields(head(text, 8*previewBytes)), " "), 0, 0, previewBytes)
	return text
}

func (p *pager) messageBranch(ctx context.Context, r store.Message) (*Branch, error) {
	at := r.At.In(p.zone())
	blocks, err := p.masked.blocks(ctx, r)
	shown := attributed(r, withoutReasoning(blocks))
	b := &Branch{Type: TypeMessage, ID: messageID(r.ID), Kind: authorOf(r, shown), Tokens: r.Tokens, Earliest: at, Latest: at}
	if len(shown) > 0 {
		b.Preview = preview(shown[0].tool + " " + head(shown[0].text.Head, 8*previewBytes))
	}
	return b, err
}

func (p *pager) summaryBranch(ctx context.Context, n store.Summary) (*Branch, error) {
	text, err := p.masked.text(ctx, n.Conversation, n.Content)
	return &Branch{
		Type: TypeSummary, ID: n.ID, Kind: n.Kind, Depth: n.Depth, Tokens: n.Tokens,
		Earliest: n.Earliest.In(p.zone()), Latest: n.Latest.In(p.zone()),
		Preview: preview(text), OtherSummaries: len(n.Sources), OtherMessages: n.Messages,
	}, err
}

// growUp puts the summaries above ref on top of d's lineage.
func (p *pager) growUp(ctx context.Context, d *Description, ref store.Ref) error {
	above, err := p.db.Consumers(ctx, []store.Ref{ref}, p.visible)
	chain := ancestors(above, ref)
	if err != nil || chain == nil {
		return err
	}
	d.Summary, d.CoveredBy = chain[0], chain[len(chain)-1]
	skipped := max(len(chain)-mostAbove, 0)
	nodes, err := p.nodes(ctx, p.visible, append(chain[:len(chain)-1-skipped], d.CoveredBy)...)
	for _, n := range nodes {
		b, err := p.summaryBranch(ctx, n)
		if err != nil {
			return err
		}
		if d.Lineage.Type == TypeMessage {
			b.OtherMessages--
		} else {
			b.OtherSummaries--
		}
		b.Sources, d.Lineage = []*Branch{d.Lineage}, b
	}
	d.Lineage.SkippedLevels = skipped
	return err
}

// growDown adds the sources of a summary level by level, and returns the ids of its own.
func (p *pager) growDown(ctx context.Context, root *Branch, node store.Summary) (ids []string, err error) {
	type open struct {
		*Branch
		sources []string
		level   int
	}
	seen := map[string]bool{node.ID: true}
	room := mostBranches
	for queue := []open{{root, node.Sources, 0}}; len(queue) > 0; queue = queue[1:] {
		o := queue[0]
		if o.level == mostLevels || o.level > 0 && len(o.sources) > room {
			break
		}
		nodes, err := p.nodes(ctx, p.filter, o.sources[:min(len(o.sources), room)]...)
		if err != nil {
			return nil, err
		}
		for _, n := range nodes {
			b, err := p.summaryBranch(ctx, n)
			if err != nil {
				return nil, err
			}
			if b.Repeated = seen[n.ID]; !b.Repeated {
				queue = append(queue, open{b, n.Sources, o.level + 1})
			}
			o.Sources, seen[n.ID] = append(o.Sources, b), true
			o.OtherSummaries--
			if room--; o.level == 0 {
				ids = append(ids, n.ID)
			}
		}
	}
	messages, err := p.db.Summarized(ctx, node.ID)
	if err == nil {
		messages, err = p.db.Sift(ctx, messages, history.Filter{Conversations: p.filter.Conversations}, history.BestFirst, -1)
	}
	if err != nil {
		return nil, err
	}
	records, err := p.records(ctx, p.filter, messages[:min(len(messages), mostMessages)]...)
	for _, r := range records {
		b, err := p.messageBranch(ctx, r)
		if err != nil {
			return nil, err
		}
		root.Sources = append(root.Sources, b)
		root.OtherMessages--
	}
	for _, id := range messages {
		ids = append(ids, messageID(id))
	}
	return ids, err
}
