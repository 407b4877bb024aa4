package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/content"
	"lcmd/internal/secrets"
	"lcmd/store"
)

// Rank returns the passages that bear most on a question, the best first. It ignores the request's Pattern and Sort.
func (c Corpus) Rank(ctx context.Context, r Request, q *Question) (found Hits, err error) {
	r.isQuestion = true
	var ranked []candidate
	reader := passageReader{Corpus: c, Request: r, matcher: q.matcher(ctx), hits: map[passageID]Hit{}}
	err = c.withView(ctx, r, &q.FullText, func(v *view) (err error) {
		reader.documents = v.documents
		found.Skipped = describe(v.unreadable)
		// Some will turn out to be repetitions.
		ranked, err = v.rank(q, 2*r.Limit+1)
		found.ByMeaning = v.usesMeaning
		return err
	})
	if err != nil {
		return Hits{}, err
	}
	if r.Room > 0 {
		ranked = firstFilling(ranked, r.Room)
	}
	found.Hits, found.More, err = reader.read(ctx, ranked)
	return found, errors.Join(err, reader.matcher.close())
}

// firstFilling returns the first candidates whose texts take about room bytes.
func firstFilling(ranked []candidate, room int) []candidate {
	for i, c := range ranked {
		if room < 0 {
			return ranked[:i]
		}
		room -= cmp.Or(c.bytes, proseBytes)
	}
	return ranked
}

// passageReader turns ranked passages into hits.
type passageReader struct {
	Corpus
	Request
	matcher   matcher
	documents map[int64]document
	// known is nil if the hits are to be exact.
	known *secrets.Known
	// hits has those of the sources that have been read.
	hits map[passageID]Hit
}

// read leaves out a passage that is gone, or that repeats a better one.
func (r *passageReader) read(ctx context.Context, ranked []candidate) (hits []Hit, more bool, err error) {
	var conversations []int64
	for _, c := range ranked {
		conversations = append(conversations, c.conversation)
	}
	// A secret of one passage's conversation may stand in another's with nothing to give it away.
	r.known, err = r.Masker.SecretsAmong(ctx, conversations)
	if err != nil {
		return nil, false, err
	}
	hits = []Hit{}
	seen := map[string]bool{"": true}
	for _, c := range ranked {
		h, err := r.hitOf(ctx, c, ranked)
		if err != nil {
			return nil, false, err
		}
		if seen[h.Snippet] || r.Distinct && seen[h.Label()] || r.NeedsWords && h.End == 0 {
			continue
		}
		if len(hits) == r.Limit {
			return hits, true, nil
		}
		seen[h.Snippet] = true
		seen[h.Label()] = true
		hits = append(hits, h)
	}
	return hits, false, nil
}

// hitOf gives no snippet if there is nothing to show. A source may be huge, so it is read once for all of its ranked passages.
func (r *passageReader) hitOf(ctx context.Context, c candidate, ranked []candidate) (Hit, error) {
	if h, isRead := r.hits[c.id]; isRead {
		return h, nil
	}
	own := slices.DeleteFunc(slices.Clone(ranked), func(other candidate) bool { return other.id.source() != c.id.source() })
	var ids []passageID
	for _, other := range own {
		ids = append(ids, other.id)
	}
	source, err := r.sourceNumbered(ctx, c.id.source())
	if source == nil {
		return Hit{}, err
	}
	chosen, err := r.choose(ids, source.cut)
	if _, isUnreadable := errors.AsType[unreadableError](err); err != nil && !isUnreadable {
		return Hit{}, err
	}
	for _, other := range own {
		p := chosen[other.id]
		r.hits[other.id] = r.withSnippet(source.hit(p), other, p)
	}
	return r.hits[c.id], nil
}

// source is a message or a document.
type source struct {
	cut cutFunc
	// hit returns one with no snippet.
	hit func(passage) Hit
}

// sourceNumbered returns nil for a message that is gone.
func (r *passageReader) sourceNumbered(ctx context.Context, number int64) (*source, error) {
	if d, isDocument := r.documents[number]; isDocument {
		cut := func(known *secrets.Known, visit func(passage) bool) error { return r.cutDocument(ctx, d, known, visit) }
		return &source{cut, func(passage) Hit { return d.Hit }}, nil
	}
	messages, err := r.Content.Messages(ctx, r.Filter, number)
	if len(messages) == 0 {
		return nil, err
	}
	m := messages[0]
	cut := func(known *secrets.Known, visit func(passage) bool) error {
		blocks, err := r.Content.HiddenBlocks(ctx, known, m)
		if err != nil {
			return err
		}
		return cutMessage(ctx, r.Content, m, blocks, visit)
	}
	return &source{cut, func(p passage) Hit { return hitIn(m, authored{p.block, p.id.kind()}) }}, nil
}

// hitIn returns a hit in a block of a message, with no snippet.
func hitIn(m store.Message, b authored) Hit {
	h := Hit{
		Type: content.TypeMessage, ID: content.MessageID(m.ID), MessageID: m.ID, Conversation: m.Conversation,
		Role: m.Role, At: m.At, Kind: b.Kind, Name: cmp.Or(b.Tool, m.Sender),
	}
	// The words with which the user rejects a call are stored as its result.
	if b.kind == kindRequest {
		h.Role = store.RoleUser
	}
	return h
}

func (r *passageReader) withSnippet(h Hit, c candidate, p passage) Hit {
	text := strings.ToValidUTF8(p.text, string(utf8.RuneError))
	trimmed := strings.TrimSpace(text)
	start, end, _ := r.matcher.locate(trimmed)
	h.Snippet, h.Start, h.End = content.Excerpt(trimmed, start, end, cmp.Or(r.Width, proseBytes))
	h.Score = c.score
	if h.Type == content.TypeFile || h.Type == content.TypeNote {
		shownFrom := strings.Index(text, trimmed) + max(start-h.Start, 0)
		h.Line = p.line + strings.Count(text[:shownFrom], "\n")
	}
	return h
}
