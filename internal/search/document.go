package search

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"lcmd/internal/content"
	"lcmd/internal/payloads"
)

// One log must not fill a search of everything.
const linesPerDocument = 5

func (r *run) planFiles(ctx context.Context) (tasks []task, err error) {
	files, err := r.db.Files(ctx, r.FileIDs, r.Filter)
	for _, f := range slices.DeleteFunc(files, content.IsMedia) {
		about := Hit{Type: content.TypeFile, ID: f.ID, Conversation: f.Conversation, Name: f.Name, At: f.At, File: &f}
		tasks = append(tasks, r.document(about, func() (*os.File, error) { return r.Content.OpenFile(f) }))
	}
	return tasks, err
}

func (r *run) planNotes(context.Context) (tasks []task, _ error) {
	notes, unreadable := r.Notes.list()
	for _, err := range unreadable {
		r.skip(err)
	}
	for _, n := range notes {
		isInPeriod := !n.at.Before(r.Filter.Since) && (r.Filter.Before.IsZero() || n.at.Before(r.Filter.Before))
		if isInPeriod {
			open := func() (*os.File, error) { return payloads.Regular(os.OpenFile(n.path, payloads.ReadAtOnce, 0)) }
			tasks = append(tasks, r.document(Hit{Type: content.TypeNote, ID: n.path, At: n.at}, open))
		}
	}
	return tasks, nil
}

// document searches a file or note. One that cannot be read is reported, and does not stop the search.
func (r *run) document(about Hit, open func() (*os.File, error)) task {
	return func(ctx context.Context, m matcher) error {
		if about.At.Before(r.remaining().Since) {
			return nil
		}
		file, err := open()
		if err != nil {
			r.skip(err)
			return nil
		}
		defer file.Close()
		d := documentSearch{run: r, matcher: m, hit: about, room: r.Limit + 1}
		if d.isCapped() {
			d.room = linesPerDocument + 1
		}
		if err := d.search(ctx, file); err != nil {
			r.skip(fmt.Errorf("%s: %w", about.ID, err))
		}
		return nil
	}
}

type documentSearch struct {
	*run
	matcher matcher
	// hit is the last that was offered.
	hit Hit
	// room counts down the hits. It starts one higher than those wanted, to tell whether there are more.
	room int
}

func (d *documentSearch) isCapped() bool {
	return d.hit.Type == content.TypeFile && len(d.Types) > 1 && !d.IsQuestion
}

// isFull reports whether the rest need not be read, as the first lines win.
func (d *documentSearch) isFull() bool {
	return d.room <= 0 && (d.Sort == SortRecency || d.hit.Type == content.TypeFile && !d.IsQuestion)
}

func (d *documentSearch) search(ctx context.Context, file *os.File) error {
	text := func() content.Source { return content.Decoded(io.NewSectionReader(file, 0, math.MaxInt)) }
	if d.Masker == nil {
		return text().EachPiece(ctx, d.searchPiece)
	}
	// Masking is slower than searching, and most documents have no match.
	matches := false
	err := text().EachPiece(ctx, func(piece string, _ int) bool {
		matches = scoreOf(d.matcher, d.withPlainLineEnds(piece)) > 0
		return !matches
	})
	if err != nil || !matches {
		return err
	}
	known, err := d.Masker.SecretsOf(ctx, d.hit.Conversation)
	if err != nil {
		return err
	}
	return text().Through(known.Stream(0)).EachPiece(ctx, d.searchPiece)
}

// withPlainLineEnds leaves a CR by itself in a file: in a log, it redraws a line.
func (d *documentSearch) withPlainLineEnds(piece string) string {
	piece = strings.ReplaceAll(piece, "\r\n", "\n")
	if d.hit.Type == content.TypeNote {
		return strings.ReplaceAll(piece, "\r", "\n")
	}
	return piece
}

// searchPiece offers each line that matches. A match that is spread over lines is one hit.
func (d *documentSearch) searchPiece(piece string, firstLine int) (wantsMore bool) {
	piece = d.withPlainLineEnds(piece)
	whole := scoreOf(d.matcher, piece)
	if whole == 0 {
		return true
	}
	isSpread := true
	line := firstLine
	for text := range strings.SplitSeq(strings.TrimSuffix(piece, "\n"), "\n") {
		if score := scoreOf(d.matcher, text); score > 0 && !d.isFull() {
			d.offerText(text, line, score)
			isSpread = false
		}
		line++
	}
	if isSpread && !d.isFull() {
		d.offerText(piece, firstLine, whole)
	}
	return !d.isFull()
}

func (d *documentSearch) offerText(text string, line int, score float64) {
	start, end, _ := d.matcher.Locate(text)
	line += strings.Count(text[:start], "\n")
	// Pieces overlap, so a line may come twice.
	if line <= d.hit.Line {
		return
	}
	d.room--
	if d.isCapped() && d.room == 0 {
		d.skip(fmt.Errorf("%s from line %d on, where it has more matches; scope files finds them all", d.hit.ID, line))
		return
	}
	d.hit.Line = line
	d.hit.Score = score
	d.hit.Snippet, d.hit.Start, d.hit.End = content.Excerpt(text, start, end, d.Width)
	d.offer(d.hit)
}
