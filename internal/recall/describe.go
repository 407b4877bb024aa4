package recall

import (
	"cmp"
	"context"

	"lcmd/internal/content"
	"lcmd/store"
	"lcmd/store/history"
)

// Description is a message, summary or file with its place in the graph.
type Description struct {
	// Entry has as much of the text as fits. For a file that is the overview which stands for it.
	Entry
	// Session is its conversation's name. Sessions are those in which it was said, and SessionID and Host are set if that is one.
	Session   string          `json:"session"`
	SessionID string          `json:"session_id,omitempty"`
	Host      string          `json:"host,omitempty"`
	Sessions  []store.Session `json:"sessions,omitempty"`

	Seq    int `json:"seq,omitempty"`
	Tokens int `json:"tokens,omitempty"`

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
	room := min(cmp.Or(max(maxTokens, 0), l.MaxTokens), MostTokens)
	p := pager{Library: l, filter: f, cap: room, room: room}
	ref := it.target().Ref
	var self *Branch
	switch {
	case it.message != nil:
		self, err = p.describeMessage(ctx, &d, *it.message)
	case it.summary != nil:
		self, err = p.describeSummary(ctx, &d, *it.summary)
	default:
		self = &Branch{Type: content.TypeFile, ID: it.file.ID, Kind: content.Head(it.file.Name, content.LongestName)}
		ref, err = p.describeFile(ctx, &d, self, *it.file)
	}
	if err != nil {
		return d, err
	}
	if len(p.page.Items) == 0 {
		return d, l.notFound(self.ID)
	}
	self.Described = true
	d.Entry = p.page.Items[0]
	var named store.FileIDs
	if it.summary != nil {
		named.Scan(it.summary.FileIDs)
	}
	for _, b := range d.Blocks {
		named.Scan(b.Text)
	}
	d.Files = named.List()
	if err := p.growUp(ctx, &d, ref); err != nil {
		return d, err
	}
	return d, l.nameSessions(ctx, &d, ref)
}

func (l *Library) nameSessions(ctx context.Context, d *Description, ref store.Ref) error {
	names, err := l.sessionNames(ctx, d.Conversation)
	if err != nil {
		return err
	}
	d.Session = names[d.Conversation]
	d.Sessions, err = l.sessionsBelow(ctx, ref)
	if len(d.Sessions) == 1 {
		d.SessionID, d.Host = d.Sessions[0].ID, d.Sessions[0].Host
	}
	return err
}

func (p *pager) describeMessage(ctx context.Context, d *Description, m store.Message) (self *Branch, err error) {
	self, err = p.messageBranch(ctx, m)
	if err != nil {
		return nil, err
	}
	d.Lineage = self
	d.Seq = m.Seq
	d.Tokens = m.Tokens
	return self, p.addMessage(ctx, m, "")
}

func (p *pager) describeSummary(ctx context.Context, d *Description, n store.Summary) (self *Branch, err error) {
	self, err = p.summaryBranch(ctx, n)
	if err != nil {
		return nil, err
	}
	d.Lineage = self
	d.Tokens = n.Tokens
	d.Model = n.Model
	d.SourceTokens = n.MessageTokens
	if err := p.take(ctx, step{target: target{Ref: store.Ref{SummaryID: n.ID}}}); err != nil {
		return nil, err
	}
	d.Sources, err = p.growDown(ctx, self, n)
	return self, err
}

// describeFile hangs a file below the message that names it, and returns that message.
func (p *pager) describeFile(ctx context.Context, d *Description, self *Branch, f history.File) (ref store.Ref, err error) {
	d.Lineage = self
	d.MIMEType = f.Type
	d.Size = f.Bytes
	if file, err := p.content.OpenFile(f); err == nil {
		d.Path = file.Name()
		_ = file.Close() // nothing was read
	}
	mentions, err := p.db.Mentions(ctx, []history.File{f})
	if err != nil {
		return ref, err
	}
	m, err := first(p.content.Messages(ctx, p.filter, mentions[f.ID]))
	if m != nil {
		ref.MessageID = m.ID
		d.Lineage, err = p.messageBranch(ctx, *m)
		d.Lineage.Sources = []*Branch{self}
	}
	return ref, cmp.Or(err, p.addText(ctx, fileEntry(f), f.Overview))
}
