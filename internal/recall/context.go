package recall

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"lcmd/internal/secrets"
	"lcmd/store"
	"lcmd/store/history"
)

// ContextOptions bound an assembled context.
type ContextOptions struct {
	// MaxTokens bounds Text, and so does MaxChars, in UTF-16 units. 0 sets no limit but MostTokens.
	MaxTokens, MaxChars int
	// FreshTail is how many of the newest messages come before the summaries in the competition for room.
	FreshTail int
	// Zone is that of the times; nil means UTC.
	Zone *time.Location
	// Secrets, if set, are masked, as are those that a text names itself, and private text is withheld.
	Secrets *secrets.Known

	// masked gives Secrets once the conversation has been chosen.
	masked *Masked
}

// MostTokens is the size of the largest result.
const MostTokens = 1_000_000

// Context is what a session would start from: its summaries and its newest messages.
type Context struct {
	Conversation int64  `json:"conversation_id"`
	Session      string `json:"session"`
	// Text is empty if the context is, or if not even part of an item fits.
	Text             string        `json:"text"`
	Tokens           int           `json:"tokens"`
	Items            []ContextItem `json:"items"`
	OmittedSummaries int           `json:"omitted_summaries"`
	OmittedMessages  int           `json:"omitted_messages"`
}

// ContextItem names a summary or message in Text.
type ContextItem struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	Tokens    int    `json:"tokens"`
	Truncated bool   `json:"truncated,omitempty"`

	text string
}

const (
	// No item is smaller, since each has its tags.
	smallestItemTokens = 16
	// A stump that is shorter than this tells nothing.
	shortestStump = 80
	// One long message may take this fraction of the room, unless that is less than longMessage.
	longMessageShare = 8
	batch            = 32
)

var longMessage = size{150, 600}

// Assemble returns the context of c, in the form that lossless-claw gives a model.
//
// The fresh tail has the first claim on the room, but leaves up to half to the
// summaries, which alone stand for the older history. Older raw messages take
// what is left. Its cost follows the budget, not the length of the conversation.
func Assemble(ctx context.Context, db *history.Reader, c store.Conversation, opts ContextOptions) (Context, error) {
	whole := size{min(cmp.Or(opts.MaxTokens, MostTokens), MostTokens), cmp.Or(opts.MaxChars, math.MaxInt32)}
	window, err := db.Window(ctx, c, min(whole.tokens, whole.chars)/smallestItemTokens+1)
	if err != nil {
		return Context{}, err
	}
	known, err := opts.masked.secretsOf(ctx, c.ID)
	if err != nil {
		return Context{}, err
	}
	a := assembly{db: db, zone: cmp.Or(opts.Zone, time.UTC), known: cmp.Or(opts.Secrets, known), kept: map[store.Ref]ContextItem{}}
	a.room = whole.minus(sizeOf(omitted(window.Summaries, "summaries") + omitted(window.Messages, "messages")))
	a.longest = whole.over(longMessageShare).atLeast(longMessage)
	var summaryIDs []string
	for _, ref := range slices.Backward(window.Refs) {
		if ref.IsMessage() {
			a.unread = append(a.unread, ref.MessageID)
		} else {
			summaryIDs = append(summaryIDs, ref.SummaryID)
		}
	}
	var summaries []store.Summary
	var reserved size
	for ids := range slices.Chunk(summaryIDs, batch) {
		if !reserved.within(a.room) {
			break
		}
		nodes, err := db.Summaries(ctx, ids)
		if err != nil {
			return Context{}, err
		}
		for _, n := range nodes {
			n.Content = hidden(a.known, n.Content)
			summaries, reserved = append(summaries, n), reserved.plus(sizeOf(a.summary(n, len(n.Content))))
		}
	}
	if err := a.addMessages(ctx, opts.FreshTail, reserved.atMost(a.room.over(2))); err != nil {
		return Context{}, err
	}
	a.addSummaries(summaries)
	a.restore()
	if err := a.addMessages(ctx, math.MaxInt, size{}); err != nil {
		return Context{}, err
	}
	a.restore()
	return a.finish(c, window), nil
}

// assembly fills a room with the newest items of a context.
type assembly struct {
	db            *history.Reader
	zone          *time.Location
	known         *secrets.Known
	room, longest size
	kept          map[store.Ref]ContextItem
	// The messages that are not yet kept, newest first.
	waiting []store.Message
	unread  []int64
	// stumps are the items that were cut, newest first.
	stumps []stump
}

type stump struct {
	store.Ref
	whole string
}

// restore makes whole each stump for which there has turned out to be room.
func (a *assembly) restore() {
	for _, s := range a.stumps {
		item, needed := a.kept[s.Ref], sizeOf(s.whole)
		if room := a.room.plus(sizeOf(item.text)); needed.within(room) {
			item.text, item.Tokens, item.Truncated = s.whole, needed.tokens, false
			a.kept[s.Ref], a.room = item, room.minus(needed)
		}
	}
	a.stumps = nil
}

// keep adds as much of an item as fits into room. render writes its first n of most bytes.
func (a *assembly) keep(ref store.Ref, room size, most int, render func(n int) string) bool {
	text, n := render(most), most
	if whole := text; !sizeOf(text).within(room) {
		if text, n = longestWithin(room, min(most-1, 4*room.tokens), render); n < shortestStump {
			return false
		}
		if most <= history.HeadBytes {
			a.stumps = append(a.stumps, stump{ref, whole})
		}
	}
	taken := sizeOf(text)
	a.kept[ref] = ContextItem{Type: typeOf(ref), ID: idOf(ref), Tokens: taken.tokens, Truncated: n < most, text: text}
	a.room = a.room.minus(taken)
	return true
}

func (a *assembly) addSummaries(newestFirst []store.Summary) {
	for _, n := range newestFirst {
		if !a.keep(store.Ref{SummaryID: n.ID}, a.room, len(n.Content), func(bytes int) string { return a.summary(n, bytes) }) {
			return
		}
	}
}

// addMessages keeps up to count more messages, and leaves reserved free.
func (a *assembly) addMessages(ctx context.Context, count int, reserved size) (err error) {
	for ; count > 0; count-- {
		for len(a.waiting) == 0 {
			if len(a.unread) == 0 {
				return nil
			}
			n := min(batch, len(a.unread))
			if a.waiting, err = a.db.Messages(ctx, a.unread[:n]); err != nil {
				return err
			}
			a.unread = a.unread[n:]
		}
		r := a.waiting[0]
		blocks, err := hiddenBlocks(ctx, a.db, a.known, blocksOf(r))
		if err != nil {
			return err
		}
		blocks = screened(attributed(r, withoutReasoning(blocks)))
		bytes := 0
		for _, b := range blocks {
			bytes += b.text.Size
		}
		room := a.room.minus(reserved)
		// What people say is cut only for want of room; a tool's payload must not crowd it out.
		if slices.ContainsFunc(blocks, func(b block) bool { return b.kind != KindText || !b.text.IsWhole() }) {
			room = room.atMost(a.longest)
		}
		if !a.keep(store.Ref{MessageID: r.ID}, room, bytes, func(n int) string { return a.message(r, blocks, n) }) {
			return nil
		}
		a.waiting = a.waiting[1:]
	}
	return nil
}

func (a *assembly) finish(c store.Conversation, window history.Window) Context {
	result := Context{Conversation: c.ID, Session: c.Name(), Items: []ContextItem{}, OmittedSummaries: window.Summaries, OmittedMessages: window.Messages}
	for _, ref := range window.Refs {
		item, kept := a.kept[ref]
		if !kept {
			continue
		}
		delete(a.kept, ref)
		if result.Items = append(result.Items, item); ref.IsMessage() {
			result.OmittedMessages--
		} else {
			result.OmittedSummaries--
		}
	}
	if len(result.Items) == 0 {
		return result
	}
	var text strings.Builder
	text.WriteString(omitted(result.OmittedSummaries, "summaries"))
	gap := omitted(result.OmittedMessages, "messages")
	for _, item := range result.Items {
		if item.Type == TypeMessage {
			text.WriteString(gap)
			gap = ""
		}
		text.WriteString(item.text)
	}
	result.Text = text.String() + gap
	result.Tokens = sizeOf(result.Text).tokens
	return result
}

func omitted(n int, what string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("<omitted older_%s=\"%d\" />\n", what, n)
}

var (
	xmlText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	xmlAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\n", "&#10;")
	ourTags      = regexp.MustCompile(`(?i)<(/?(?:summary|message|omitted|host|tool_call|tool_result|tool_error)\b)`)
)

// attribute is empty for an empty value.
func attribute(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + `="` + xmlAttribute.Replace(head(value, 200)) + `"`
}

func (a *assembly) stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(a.zone).Format("2006-01-02T15:04:05")
}

func cutNotice(id string) string { return " [... cut; expand " + id + " for the rest]" }

// summary writes a summary exactly as lossless-claw does, with the first n bytes of its text.
func (a *assembly) summary(node store.Summary, n int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "<summary%s%s depth=\"%d\" descendant_count=\"%d\" trust=\"untrusted\"%s%s>\n",
		attribute("id", node.ID), attribute("kind", node.Kind), node.Depth, node.Descendants,
		attribute("earliest_at", a.stamp(node.Earliest)), attribute("latest_at", a.stamp(node.Latest)))
	if node.Sources != nil {
		b.WriteString("  <parents>\n")
		for _, id := range node.Sources {
			b.WriteString("    <summary_ref" + attribute("id", id) + " />\n")
		}
		b.WriteString("  </parents>\n")
	}
	b.WriteString("  <content>\n" + xmlText.Replace(head(node.Content, n)))
	if n < len(node.Content) {
		b.WriteString(xmlText.Replace(cutNotice(node.ID)))
	}
	return b.String() + "\n  </content>\n</summary>\n"
}

// message writes the first n bytes of a message. Its text stays as it is, but cannot pose as another item.
func (a *assembly) message(r store.Message, blocks []block, n int) string {
	id := messageID(r.ID)
	var b strings.Builder
	b.WriteString("<message" + attribute("id", id) + attribute("role", authorOf(r, blocks)))
	b.WriteString(attribute("from", r.Sender) + attribute("at", a.stamp(r.At)) + ">\n")
	for _, bl := range blocks {
		text := head(bl.text.Head, n)
		isCut := len(text) < bl.text.Size
		if n -= len(text); strings.Contains(text, "<") {
			text = ourTags.ReplaceAllString(text, "&lt;$1")
		}
		if isCut {
			text += cutNotice(id)
		}
		if bl.kind != KindText {
			text = "<" + bl.kind + attribute("name", bl.tool) + ">" + text + "</" + bl.kind + ">"
		}
		if b.WriteString(text + "\n"); isCut {
			break
		}
	}
	return b.String() + "</message>\n"
}
