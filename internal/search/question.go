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
	reader := passageReader{Corpus: c, Request: r, matcher: q.matcher(ctx)}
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
		h, err := r.hitOf(ctx, c)
		if _, isUnreadable := errors.AsType[unreadableError](err); err != nil && !isUnreadable {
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

// cutFunc visits the passages of one source, masked unless known is nil.
type cutFunc func(known *secrets.Known, visit func(passage) bool) error

// hitOf gives no snippet if there is nothing to show.
func (r *passageReader) hitOf(ctx context.Context, c candidate) (Hit, error) {
	if d, isDocument := r.documents[c.id.source()]; isDocument {
		p, err := r.choose(c.id, func(known *secrets.Known, visit func(passage) bool) error {
			return r.cutDocument(ctx, d, known, visit)
		})
		return r.withSnippet(d.Hit, c, p), err
	}
	messages, err := r.Content.Messages(ctx, r.Filter, c.id.source())
	if len(messages) == 0 {
		return Hit{}, err
	}
	m := messages[0]
	p, err := r.choose(c.id, func(known *secrets.Known, visit func(passage) bool) error {
		blocks, err := r.Content.HiddenBlocks(ctx, known, m)
		if err != nil {
			return err
		}
		return cutMessage(ctx, r.Content, m, blocks, visit)
	})
	return r.withSnippet(hitIn(m, authored{p.block, c.id.kind()}), c, p), err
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

// choose returns a passage as it may be shown. A source is masked whole and only then cut, which
// may move the cuts. If so, the passage is the one that matches best, and of those the nearest.
func (r *passageReader) choose(id passageID, cut cutFunc) (chosen passage, err error) {
	var stored passage
	err = cut(nil, func(p passage) bool {
		if p.id == id {
			stored = p
		}
		return p.id < id
	})
	if err != nil || r.known == nil || stored.text == "" {
		return stored, err
	}
	var masked []passage
	isUnchanged := false
	err = cut(r.known, func(p passage) bool {
		isUnchanged = p.text == stored.text
		if p.id.kind() == id.kind() {
			masked = append(masked[max(len(masked)-mostMoved, 0):], p)
		}
		return !isUnchanged && p.id <= id
	})
	if isUnchanged || err != nil {
		return stored, err
	}
	return r.bestOf(masked, stored), nil
}

// Masking rarely moves a passage by more places than this.
const mostMoved = 32

// bestOf returns nothing if all that matched in the stored passage is hidden: a hit would tell what that is.
func (r *passageReader) bestOf(masked []passage, stored passage) (best passage) {
	most := -1.0
	for _, p := range slices.Backward(masked) {
		if _, _, strength := r.matcher.locate(p.text); strength > most || strength == most && p.id == stored.id {
			best = p
			most = strength
		}
	}
	if _, _, before := r.matcher.locate(stored.text); before > 0 && most <= 0 {
		return passage{}
	}
	return best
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
