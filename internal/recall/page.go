package recall

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"lcmd/internal/content"
	"lcmd/store"
	"lcmd/store/history"
)

// Entry is a message, summary or file in an expansion, or the part of one that fits its page.
type Entry struct {
	Type         string    `json:"type"`
	ID           string    `json:"id"`
	MessageID    int64     `json:"message_id,omitempty"`
	Conversation int64     `json:"conversation_id"`
	Role         string    `json:"role,omitempty"`
	Kind         string    `json:"kind,omitempty"`
	Name         string    `json:"name,omitempty"`
	At           time.Time `json:"created_at,omitzero"`
	// ByHost is set if the host wrote all of a message, whatever its role.
	ByHost bool `json:"by_host,omitempty"`
	// Summary is the one that it was reached through.
	Summary string `json:"summary_id,omitempty"`
	Content string `json:"content"`
	// Bytes is set if Content is not UTF-8, which JSON cannot hold.
	Bytes []byte `json:"content_base64,omitempty"`
	// Parts are what a message holds beyond its content, and Blocks both in their order.
	Parts  []Part `json:"parts,omitempty"`
	Blocks []Part `json:"-"`
	// Continued is set if it began on the page before, and Truncated if it goes on on the next.
	Continued bool `json:"continued,omitempty"`
	Truncated bool `json:"truncated,omitempty"`
}

// Part is a block of a message, as it was stored.
type Part struct {
	Kind   string `json:"kind"`
	Tool   string `json:"tool,omitempty"`
	CallID string `json:"tool_call_id,omitempty"`
	Text   string `json:"text"`
	Bytes  []byte `json:"text_base64,omitempty"`
}

// The tokens that headings and labels take when a page is written as text.
const (
	pageOverhead    = 45
	summaryOverhead = 10
	entryOverhead   = 22
	blockOverhead   = 6
	// However small the cap, a page moves on by this much.
	leastProgress = 8
)

// pager fills one page.
type pager struct {
	*Library
	filter    history.Filter
	request   Expansion
	page      Page
	at        cursor
	cap, room int
}

func (p *pager) damaged(what string) {
	const mostNamed = 3
	if len(p.page.Damage) < mostNamed && !slices.Contains(p.page.Damage, what) {
		p.page.Damage = append(p.page.Damage, what)
	}
}

func (p *pager) take(ctx context.Context, s step) error {
	switch {
	case s.open:
		ids, err := p.db.Summarized(ctx, s.SummaryID)
		p.room -= summaryOverhead
		return cmp.Or(err, p.takeMessages(ctx, ids, s.SummaryID))
	case s.file != "":
		return p.takeFile(ctx, s.file)
	case s.IsMessage():
		return p.takeMessages(ctx, []int64{s.MessageID}, "")
	}
	n, err := first(p.content.Summaries(ctx, p.filter, s.SummaryID))
	if n == nil {
		p.damaged("the lineage names a summary that is missing")
		return err
	}
	if n.Sources == nil && n.Messages == 0 {
		p.damaged(n.ID + " has no sources, so its own text is given")
	}
	entry := Entry{Type: content.TypeSummary, ID: n.ID, Conversation: n.Conversation, Kind: n.Kind, At: n.Latest}
	return p.addText(ctx, entry, n.Content)
}

func (p *pager) addText(ctx context.Context, entry Entry, text string) error {
	text, err := p.masker.Text(ctx, entry.Conversation, text)
	if err != nil {
		return err
	}
	return p.add(entry, contentOnly(text), p.stored(ctx))
}

func (p *pager) addMessage(ctx context.Context, m store.Message, summary string) error {
	blocks, err := p.masker.Blocks(ctx, m)
	if err != nil {
		return err
	}
	entry := Entry{
		Type: content.TypeMessage, ID: content.MessageID(m.ID), MessageID: m.ID, Conversation: m.Conversation,
		Role: m.Role, Name: m.Sender, At: m.At, Summary: summary,
		ByHost: content.AuthorOf(m, content.Attributed(m, blocks)) == content.KindHost,
	}
	return p.add(entry, blocks, p.stored(ctx))
}

func (p *pager) takeMessages(ctx context.Context, ids []int64, summary string) error {
	for some := range slices.Chunk(ids[min(p.at.message, len(ids)):], content.Batch) {
		messages, err := p.content.Messages(ctx, p.filter, some...)
		if err != nil {
			return err
		}
		for _, id := range some {
			if len(messages) == 0 || messages[0].ID != id {
				p.damaged(summary + " names a message that is missing")
			} else {
				if err := p.addMessage(ctx, messages[0], summary); err != nil || p.page.Truncated {
					return err
				}
				messages = messages[1:]
			}
			p.at = cursor{step: p.at.step, message: p.at.message + 1}
		}
	}
	return nil
}

func (p *pager) takeFile(ctx context.Context, id string) error {
	it, err := p.lookUp(ctx, p.filter, id)
	if err != nil {
		return err
	}
	file, err := p.content.OpenFile(*it.file)
	if err != nil {
		return err
	}
	defer file.Close()
	if content.IsMedia(*it.file) {
		return fmt.Errorf("%s is %s, not text; it is stored at %s", id, it.file.Type, file.Name())
	}
	known, err := p.masker.SecretsOf(ctx, it.file.Conversation)
	if err != nil {
		return err
	}
	if known != nil {
		// What is hidden in a line depends on those before it, so the file is read from its start.
		return p.add(fileEntry(*it.file), contentOnly(""), func(_ content.Block, from int) content.Source {
			return content.Decoded(file).Through(known.Stream(0)).Lines(p.request.StartLine, p.request.EndLine).From(from)
		})
	}
	start, end, err := rangeOfLines(file, p.request.StartLine, p.request.EndLine)
	if err != nil {
		return err
	}
	return p.add(fileEntry(*it.file), contentOnly(""), func(_ content.Block, from int) content.Source {
		from = min(from, end-start)
		return content.Bytes(io.NewSectionReader(file, int64(start+from), int64(end-start-from)))
	})
}

func fileEntry(f history.File) Entry {
	return Entry{Type: content.TypeFile, ID: f.ID, Conversation: f.Conversation, Name: f.Name, At: f.At}
}

func contentOnly(text string) []content.Block {
	return []content.Block{{Kind: content.KindText, Text: store.Literal(text), IsContent: true}}
}

// stored reads blocks from the store.
func (l *Library) stored(ctx context.Context) func(content.Block, int) content.Source {
	return func(b content.Block, from int) content.Source { return l.content.Source(ctx, b, from) }
}

// add puts an entry on the page from the cursor on. One that would fit on a page of its own is not split.
func (p *pager) add(entry Entry, blocks []content.Block, read func(b content.Block, from int) content.Source) error {
	entry.At = entry.At.In(p.Zone)
	entry.Name = content.Head(entry.Name, content.LongestName)
	entry.Continued = p.at.block > 0 || p.at.offset > 0
	at := p.at
	room := p.room - entryOverhead - cost(entry.Name)
	isFirst := len(p.page.Items) == 0
	for at.block < len(blocks) {
		b := blocks[at.block]
		part := Part{Kind: b.Kind, Tool: content.Head(b.Tool, content.LongestName), CallID: content.Head(b.CallID, content.LongestName)}
		if b.Kind != content.KindText || len(blocks) > 1 {
			room -= blockOverhead + cost(part.Tool)
		}
		if isFirst && entry.Blocks == nil {
			room = max(room, leastProgress)
		}
		text, spent, isAll, err := readUpTo(read(b, at.offset), room)
		if err != nil {
			return err
		}
		part.Text = text
		room -= spent
		if isAll || text != "" {
			entry.put(part, b.IsContent)
		}
		if !isAll {
			at.offset += len(text)
			entry.Truncated = true
			break
		}
		at.block++
		at.offset = 0
	}
	p.page.Truncated = entry.Truncated
	// A page that is mostly used ends before the entry. Otherwise a long entry would leave it nearly empty.
	if entry.Truncated && !isFirst && (entry.Blocks == nil || p.room < p.cap/2) {
		return nil
	}
	p.page.Items = append(p.page.Items, entry)
	p.at = at
	p.room = room
	return nil
}

func (e *Entry) put(part Part, isContent bool) {
	if !utf8.ValidString(part.Text) {
		part.Bytes = []byte(part.Text)
	}
	e.Blocks = append(e.Blocks, part)
	if isContent {
		e.Content = part.Text
		e.Bytes = part.Bytes
	} else {
		e.Parts = append(e.Parts, part)
	}
}
