package recall

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/secrets"
	"lcmd/store"
	"lcmd/store/history"
)

const (
	// No item is smaller, since each has its tags.
	smallestItemTokens = 16
	// An item that is cut shorter than this tells nothing.
	shortestCut = 80
	// One long message may take this fraction of the room, unless that is less than longMessage.
	longMessageShare = 8
)

var longMessage = size{150, 600}

// assembler writes contexts in the form that lossless-claw gives a model.
type assembler struct {
	content content.Reader
	zone    *time.Location
	// freshTail is how many of the newest messages come before the summaries in the competition for room.
	freshTail int
	// known, if set, are masked, as are the secrets that a text names itself, and private text is withheld.
	known *secrets.Known
	// only names the items of one session, or is the zero Filter.
	only history.Filter
}

// assemble returns the context of c.
//
// The fresh tail has the first claim on the room, but leaves up to half to the
// summaries, which alone stand for the older history. Older raw messages take
// what is left. Its cost follows the budget, not the length of the conversation.
func (as assembler) assemble(ctx context.Context, c store.Conversation, budget Budget) (Context, error) {
	whole := budget.size()
	window, err := as.content.DB.Window(ctx, c, as.only, min(whole.tokens, whole.chars)/smallestItemTokens+1)
	if err != nil {
		return Context{}, err
	}
	a := as.start(window, whole)
	a.longest = whole.over(longMessageShare).atLeast(longMessage)
	summaries, reserved, err := a.readSummaries(ctx)
	if err != nil {
		return Context{}, err
	}
	if err := a.addMessages(ctx, a.freshTail, reserved.atMost(a.room.over(2))); err != nil {
		return Context{}, err
	}
	a.addSummaries(summaries)
	a.restore()
	if err := a.addMessages(ctx, math.MaxInt, size{}); err != nil {
		return Context{}, err
	}
	a.restore()
	return a.finish(c), nil
}

func (b Budget) size() size {
	return size{tokens: min(cmp.Or(b.MaxTokens, MostTokens), MostTokens), chars: cmp.Or(b.MaxChars, math.MaxInt32)}
}

// assembly fills a room with the newest items of a context.
type assembly struct {
	assembler
	window        history.Window
	room, longest size
	kept          map[store.Ref]ContextItem
	// The items that are not yet kept, newest first.
	waiting         []store.Message
	unreadMessages  []int64
	unreadSummaries []string
	// truncated are the items that were cut, newest first.
	truncated []truncatedItem
}

type truncatedItem struct {
	store.Ref
	whole string
}

func (as assembler) start(window history.Window, room size) *assembly {
	a := &assembly{assembler: as, window: window, longest: longMessage, kept: map[store.Ref]ContextItem{}}
	a.room = room.minus(sizeOf(omitted(window.Summaries, "summaries") + omitted(window.Messages, "messages")))
	for _, ref := range slices.Backward(window.Refs) {
		if ref.IsMessage() {
			a.unreadMessages = append(a.unreadMessages, ref.MessageID)
		} else {
			a.unreadSummaries = append(a.unreadSummaries, ref.SummaryID)
		}
	}
	return a
}

// readSummaries returns at least as many as fill the room, newest first, and their size.
func (a *assembly) readSummaries(ctx context.Context) (summaries []store.Summary, total size, err error) {
	for ids := range slices.Chunk(a.unreadSummaries, content.Batch) {
		if !total.within(a.room) {
			break
		}
		some, err := a.content.DB.Summaries(ctx, ids)
		if err != nil {
			return nil, total, err
		}
		for _, s := range some {
			s.Content = content.Hide(a.known, s.Content)
			summaries = append(summaries, s)
			total = total.plus(sizeOf(a.summaryText(s, len(s.Content))))
		}
	}
	return summaries, total, nil
}

// restore makes whole each truncated item for which there has turned out to be room.
func (a *assembly) restore() {
	for _, t := range a.truncated {
		room := a.room.plus(sizeOf(a.kept[t.Ref].text))
		if sizeOf(t.whole).within(room) {
			a.room = room
			a.put(t.Ref, t.whole, false)
		}
	}
	a.truncated = nil
}

func (a *assembly) put(ref store.Ref, text string, isTruncated bool) {
	taken := sizeOf(text)
	a.kept[ref] = ContextItem{Type: typeOf(ref), ID: idOf(ref), Tokens: taken.tokens, Truncated: isTruncated, text: text}
	a.room = a.room.minus(taken)
}

// keep adds as much of an item as fits into room. render writes its first n of most bytes.
func (a *assembly) keep(ref store.Ref, room size, most int, render func(n int) string) (isKept bool) {
	whole := render(most)
	if sizeOf(whole).within(room) {
		a.put(ref, whole, false)
		return true
	}
	text, n := longestWithin(room, min(most-1, 4*room.tokens), render)
	if n < shortestCut {
		return false
	}
	if most <= history.HeadBytes {
		a.truncated = append(a.truncated, truncatedItem{ref, whole})
	}
	a.put(ref, text, true)
	return true
}

func (a *assembly) addSummaries(newestFirst []store.Summary) {
	for _, s := range newestFirst {
		isKept := a.keep(store.Ref{SummaryID: s.ID}, a.room, len(s.Content), func(n int) string { return a.summaryText(s, n) })
		if !isKept {
			return
		}
	}
}

// readMessages returns the next of those that are unread.
func (a *assembly) readMessages(ctx context.Context) ([]store.Message, error) {
	ids := a.unreadMessages[:min(content.Batch, len(a.unreadMessages))]
	a.unreadMessages = a.unreadMessages[len(ids):]
	return a.content.DB.Messages(ctx, ids)
}

// addMessages keeps up to count more messages, and leaves reserved free.
func (a *assembly) addMessages(ctx context.Context, count int, reserved size) (err error) {
	for range count {
		for len(a.waiting) == 0 {
			if len(a.unreadMessages) == 0 {
				return nil
			}
			a.waiting, err = a.readMessages(ctx)
			if err != nil {
				return err
			}
		}
		isKept, err := a.addMessage(ctx, a.waiting[0], a.room.minus(reserved))
		if err != nil || !isKept {
			return err
		}
		a.waiting = a.waiting[1:]
	}
	return nil
}

func (a *assembly) addMessage(ctx context.Context, m store.Message, room size) (isKept bool, err error) {
	blocks, err := a.content.HiddenBlocks(ctx, a.known, m)
	if err != nil {
		return false, err
	}
	blocks = content.WithoutOrders(content.Attributed(m, content.WithoutReasoning(blocks)))
	bytes := 0
	for _, b := range blocks {
		bytes += b.Text.Size
		// What people say is cut only for want of room; a tool's payload must not crowd it out.
		if b.Kind != content.KindText || !b.Text.IsWhole() {
			room = room.atMost(a.longest)
		}
	}
	return a.keep(store.Ref{MessageID: m.ID}, room, bytes, func(n int) string { return a.messageText(m, blocks, n) }), nil
}

func (a *assembly) finish(c store.Conversation) Context {
	result := Context{
		Conversation: c.ID, Session: c.Name(), Items: []ContextItem{},
		OmittedSummaries: a.window.Summaries, OmittedMessages: a.window.Messages,
	}
	for _, ref := range a.window.Refs {
		item, isKept := a.kept[ref]
		if !isKept {
			continue
		}
		delete(a.kept, ref)
		result.Items = append(result.Items, item)
		if ref.IsMessage() {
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
		if item.Type == content.TypeMessage {
			text.WriteString(gap)
			gap = ""
		}
		text.WriteString(item.text)
	}
	result.Text = text.String() + gap
	result.Tokens = sizeOf(result.Text).tokens
	return result
}
