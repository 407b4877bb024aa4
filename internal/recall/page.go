package recall

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/tokens"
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

// cost is the size of text once its control characters are spelt out.
func cost(text string) int {
	total := tokens.Estimate(text)
	for _, r := range text {
		if r < ' ' && r != '\n' && r != '\t' || r >= 0x7F && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			total += 2
		}
	}
	return total
}

// pager fills one page.
type pager struct {
	*Library
	// masked is nil if the page is to be exact.
	masked    *Masked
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
	n, err := first(p.nodes(ctx, p.filter, s.SummaryID))
	if n == nil {
		p.damaged("the lineage names a summary that is missing")
		return err
	}
	if n.Sources == nil && n.Messages == 0 {
		p.damaged(n.ID + " has no sources, so its own text is given")
	}
	entry := Entry{Type: TypeSummary, ID: n.ID, Conversation: n.Conversation, Kind: n.Kind, At: n.Latest}
	return p.addText(ctx, entry, n.Content)
}

func (p *pager) addText(ctx context.Context, entry Entry, text string) error {
	text, err := p.masked.text(ctx, entry.Conversation, text)
	if err != nil {
		return err
	}
	return p.add(entry, contentOnly(text), p.stored(ctx))
}

func (p *pager) addMessage(ctx context.Context, r store.Message, summary string) error {
	blocks, err := p.masked.blocks(ctx, r)
	if err != nil {
		return err
	}
	entry := Entry{
		Type: TypeMessage, ID: messageID(r.ID), MessageID: r.ID, Conversation: r.Conversation,
		Role: r.Role, Name: r.Sender, At: r.At, Summary: summary,
		ByHost: authorOf(r, attributed(r, blocks)) == KindHost,
	}
	return p.add(entry, blocks, p.stored(ctx))
}

func (p *pager) takeMessages(ctx context.Context, ids []int64, summary string) error {
	for some := range slices.Chunk(ids[min(p.at.message, len(ids)):], batch) {
		records, err := p.records(ctx, p.filter, some...)
		if err != nil {
			return err
		}
		for _, id := range some {
			if len(records) == 0 || records[0].ID != id {
				p.damaged(summary + " names a message that is missing")
			} else {
				if err := p.addMessage(ctx, records[0], summary); err != nil || p.page.Truncated {
					return err
				}
				records = records[1:]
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
	file, err := p.openFile(*it.file)
	if err != nil {
		return err
	}
	defer file.Close()
	if isMedia(*it.file) {
		return fmt.Errorf("%s is %s, not text; it is stored at %s", id, it.file.Type, file.Name())
	}
	known, err := p.masked.secretsOf(ctx, it.file.Conversation)
	if err != nil {
		return err
	}
	if known != nil {
		// What is hidden in a line depends on those before it, so the file is read from its start.
		return p.add(fileEntry(*it.file), contentOnly(""), func(_ block, from int) source {
			return slicesOf(decoded(file)).through(known.Stream(0)).lines(p.request.StartLine, p.request.EndLine).from(from)
		})
	}
	start, end := 0, math.MaxInt
	if start, err = lineStart(io.NewSectionReader(file, 0, math.MaxInt), p.request.StartLine); err == nil && p.request.EndLine > 0 {
		end, err = lineStart(io.NewSectionReader(file, 0, math.MaxInt), p.request.EndLine+1)
	}
	if err != nil {
		return err
	}
	return p.add(fileEntry(*it.file), contentOnly(""), func(_ block, from int) source {
		from = min(from, end-start)
		return slicesOf(io.NewSectionReader(file, int64(start+from), int64(end-start-from)))
	})
}

func fileEntry(f history.File) Entry {
	return Entry{Type: TypeFile, ID: f.ID, Conversation: f.Conversation, Name: f.Name, At: f.At}
}

func contentOnly(text string) []block {
	return []block{{kind: KindText, text: store.Literal(text), isContent: true}}
}

// stored reads blocks from the store.
func (l *Library) stored(ctx context.Context) func(block, int) source {
	return func(b block, from int) source { return l.source(ctx, b, from) }
}

// add puts an entry on the page from the cursor on. One that would fit on a page of its own is not split.
func (p *pager) add(entry Entry, blocks []block, read func(b block, from int) source) error {
	entry.At, entry.Name = entry.At.In(p.zone()), head(entry.Name, longestName)
	entry.Continued = p.at.block > 0 || p.at.offset > 0
	at, room := p.at, p.room-entryOverhead-cost(entry.Name)
	isFirst := len(p.page.Items) == 0
	for ; at.block < len(blocks); at.block, at.offset = at.block+1, 0 {
		b := blocks[at.block]
		part := Part{Kind: b.kind, Tool: head(b.tool, longestName), CallID: head(b.callID, longestName)}
		if b.kind != KindText || len(blocks) > 1 {
			room -= blockOverhead + cost(part.Tool)
		}
		if isFirst && entry.Blocks == nil {
			room = max(room, leastProgress)
		}
		text, spent, isAll, err := readUpTo(read(b, at.offset), room)
		if err != nil {
			return err
		}
		if part.Text, room = text, room-spent; isAll || text != "" {
			entry.put(part, b.isContent)
		}
		if at.offset += len(part.Text); !isAll {
			entry.Truncated, p.page.Truncated = true, true
			break
		}
	}
	// A page that is mostly used ends before the entry. Otherwise a long entry would leave it nearly empty.
	if entry.Truncated && !isFirst && (entry.Blocks == nil || p.room < p.cap/2) {
		return nil
	}
	p.page.Items, p.at, p.room = append(p.page.Items, entry), at, room
	return nil
}

const longestName = 200

func (e *Entry) put(part Part, isContent bool) {
	if !utf8.ValidString(part.Text) {
		part.Bytes = []byte(part.Text)
	}
	if e.Blocks = append(e.Blocks, part); isContent {
		e.Content, e.Bytes = part.Text, part.Bytes
	} else {
		e.Parts = append(e.Parts, part)
	}
}

// readUpTo returns the start of a text, as much as room has tokens for, and what it costs.
func readUpTo(from source, room int) (text string, spent int, isAll bool, err error) {
	var taken []string
	isAll = room >= 0
	// A slice may end inside a character, whose first bytes then wait for the next.
	waiting := ""
	take := func(slice string) bool {
		size := cost(slice)
		for limit := room - spent; spent+size > room && slice != ""; limit = limit * 3 / 4 {
			if slice, _ = tokens.Cut(slice, limit); limit <= 0 {
				slice = ""
			}
			size, isAll = cost(slice), false
		}
		taken, spent = append(taken, slice), spent+size
		return isAll
	}
	if isAll {
		err = from(func(slice string) bool {
			slice = waiting + slice
			if last := len(head(slice, max(len(slice)-1, 0))); utf8.FullRuneInString(slice[last:]) {
				waiting = ""
			} else {
				slice, waiting = slice[:last], slice[last:]
			}
			return take(slice)
		})
	}
	if isAll {
		take(waiting)
	}
	return strings.Join(taken, ""), spent, isAll, err
}
