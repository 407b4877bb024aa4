package search

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lcmd/internal/content"
)

// One log must not fill a search of everything.
const linesPerDocument = 5

// searchLines searches a file or note. One that cannot be read is reported, and does not stop the search.
func (r *run) searchLines(d document) task {
	return func(ctx context.Context, m matcher) error {
		if d.At.Before(r.remaining().Since) {
			return nil
		}
		s := lineSearch{run: r, matcher: m, document: d, room: r.Limit + 1}
		if s.isCapped() {
			s.room = linesPerDocument + 1
		}
		err := s.search(ctx)
		if _, isUnreadable := errors.AsType[unreadableError](err); isUnreadable {
			r.skip(err)
			return nil
		}
		return err
	}
}

type lineSearch struct {
	*run
	matcher  matcher
	document document
	// line is the last that was offered.
	line int
	// room counts down the hits. It starts one higher than those wanted, to tell whether there are more.
	room int
}

func (s *lineSearch) isCapped() bool { return s.document.Type == content.TypeFile && len(s.Types) > 1 }

func (s *lineSearch) search(ctx context.Context) error {
	if s.Masker == nil {
		return s.eachPiece(ctx, s.document, nil, s.searchPiece)
	}
	// Masking is slower than searching, and most documents have no match.
	matches := false
	err := s.eachPiece(ctx, s.document, nil, func(piece string, _ int) bool {
		matches = isMatch(s.matcher, piece)
		return !matches
	})
	if err != nil || !matches {
		return err
	}
	known, err := s.Masker.SecretsOf(ctx, s.document.Conversation)
	if err != nil {
		return err
	}
	return s.eachPiece(ctx, s.document, known, s.searchPiece)
}

// searchPiece offers each line that matches. A match that is spread over lines is one hit.
func (s *lineSearch) searchPiece(piece string, firstLine int) (wantsMore bool) {
	if !isMatch(s.matcher, piece) {
		return true
	}
	isSpread := true
	line := firstLine
	for text := range strings.SplitSeq(strings.TrimSuffix(piece, "\n"), "\n") {
		if s.room > 0 && isMatch(s.matcher, text) {
			s.offerText(text, line, s.document.Score)
			isSpread = false
		}
		line++
	}
	if isSpread && s.room > 0 {
		s.offerText(piece, firstLine, s.document.Score*secondHand)
	}
	return s.room > 0
}

func (s *lineSearch) offerText(text string, line int, score float64) {
	start, end, _ := s.matcher.locate(text)
	line += strings.Count(text[:start], "\n")
	// Pieces overlap, so a line may come twice.
	if line <= s.line {
		return
	}
	s.line = line
	s.room--
	if s.isCapped() && s.room == 0 {
		s.skip(fmt.Errorf("%s from line %d on, where it has more matches; scope files finds them all", s.document.ID, line))
		return
	}
	h := s.document.Hit
	h.Line = line
	h.Score = score
	h.Snippet, h.Start, h.End = content.Excerpt(text, start, end, s.Width)
	s.offer(h)
}
