package recall

import (
	"cmp"
	"context"
	"strings"
	"time"

	"lcmd/store"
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
func (l *Library) Describe(ctx context.Context, s Selection, id string, maxTokens int) (d Description, err error) {
	f, err := l.filter(ctx, s)
	if err != nil {
		return d, err
	}
	it, err := l.lookUp(ctx, f, id)
	if err != nil {
		return d, err
	}
	room := min(cmp.Or(max(maxTokens, 0), l.cfg.MaxExpandTokens), MostTokens)
	p := pager{Library: l, filter: f, cap: room, room: room}
	ref := it.target().Ref
	var self *Branch
	switch {
	case it.record != nil:
		self, d.Seq, d.Tokens = l.messageBranch(*it.record), it.record.Seq, it.record.Tokens
		d.Lineage, err = self, p.takeMessages(ctx, []int64{ref.MessageID}, "")
	case it.node != nil:
		self, d.Tokens, d.Model, d.SourceTokens = l.summaryBranch(*it.node), it.node.Tokens, it.node.Model, it.node.SourceTokens
		if d.Lineage, err = self, p.take(ctx, step{target: it.target()}); err == nil {
			d.Sources, err = l.growDown(ctx, f, self, *it.node)
		}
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
	if err := l.growUp(ctx, &d, ref); err != nil {
		return d, err
	}
	names, err := l.sessionNames(ctx, d.Conversation)
	d.Session = names[d.Conversation]
	return d, err
}

// describeFile hangs a file below the message that names it, and returns that message.
func (p *pager) describeFile(ctx context.Context, d *Description, self *Branch, f store.File) (ref store.Ref, err error) {
	d.Lineage, d.MIMEType, d.Size = self, f.Type, f.Bytes
	if file, err := p.openFile(f); err == nil {
		d.Path = file.Name()
		_ = file.Close() // nothing was read
	}
	mentions, err := p.db.Mentions(ctx, []store.File{f})
	if err != nil {
		return ref, err
	}
	r, err := first(p.records(ctx, p.filter, mentions[f.ID]))
	if r != nil {
		ref.MessageID, d.Lineage = r.ID, p.messageBranch(*r)
		d.Lineage.Sources = []*Branch{self}
	}
	return ref, cmp.Or(err, p.add(fileEntry(f), contentOnly(f.Overview), p.stored(ctx)))
}

func preview(text string) string {
	text, _, _ = excerpt(strings.Join(strings.Fields(head(text, 8*previewBytes)), " "), 0, 0, previewBytes)
	return text
}

func (l *Library) messageBranch(r store.Record) *Branch {
	at := r.At.In(l.zone())
	b := &Branch{Type: TypeMessage, ID: messageID(r.ID), Kind: r.Role, Tokens: r.Tokens, Earliest: at, Latest: at}
	if shown := withoutReasoning(blocksOf(r)); len(shown) > 0 {
		b.Preview = preview(shown[0].tool + " " + head(shown[0].text.Head, 8*previewBytes))
	}
	return b
}

func (l *Library) summaryBranch(n store.Node) *Branch {
	return &Branch{
		Type: TypeSummary, ID: n.ID, Kind: n.Kind, Depth: n.Depth, Tokens: n.Tokens, Earliest: n.Earliest.In(l.zone()), Latest: n.Latest.In(l.zone()),
		Preview: preview(n.Content), OtherSummaries: len(n.Sources), OtherMessages: n.Messages,
	}
}

// growUp puts the summaries above ref on top of d's lineage.
func (l *Library) growUp(ctx context.Context, d *Description, ref store.Ref) error {
	above, err := l.db.Consumers(ctx, []store.Ref{ref}, l.visible)
	chain := ancestors(above, ref)
	if err != nil || chain == nil {
		return err
	}
	d.Summary, d.CoveredBy = chain[0], chain[len(chain)-1]
	skipped := max(len(chain)-mostAbove, 0)
	nodes, err := l.nodes(ctx, l.visible, append(chain[:len(chain)-1-skipped], d.CoveredBy)...)
	for _, n := range nodes {
		b := l.summaryBranch(n)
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
func (l *Library) growDown(ctx context.Context, f store.Filter, root *Branch, node store.Node) (ids []string, err error) {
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
		nodes, err := l.nodes(ctx, f, o.sources[:min(len(o.sources), room)]...)
		if err != nil {
			return nil, err
		}
		for _, n := range nodes {
			b := l.summaryBranch(n)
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
	messages, err := l.db.Summarized(ctx, node.ID)
	if err == nil {
		messages, err = l.db.Sift(ctx, messages, store.Filter{Conversations: f.Conversations}, store.BestFirst, -1)
	}
	if err != nil {
		return nil, err
	}
	records, err := l.records(ctx, f, messages[:min(len(messages), mostMessages)]...)
	for _, r := range records {
		root.Sources = append(root.Sources, l.messageBranch(r))
		root.OtherMessages--
	}
	for _, id := range messages {
		ids = append(ids, messageID(id))
	}
	return ids, err
}
