package search

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"lcmd/internal/content"
	"lcmd/internal/payloads"
	"lcmd/internal/secrets"
	"lcmd/store"
	"lcmd/store/history"
)

// document is a summary, a file or a note.
type document struct {
	// Hit has what is known without reading it.
	Hit
	// number comes from its id and version, so that one that has changed is new to an index.
	number int64
}

func newDocument(about Hit, version ...any) document {
	digest := sha256.Sum256(fmt.Append([]byte(about.ID+"\n"), version...))
	return document{about, -1 - int64(binary.BigEndian.Uint64(digest[:])>>(sourceShift+1))}
}

var allTypes = []string{content.TypeMessage, content.TypeSummary, content.TypeFile, content.TypeNote}

// documents lists those that a request names, and the notes that could not be listed.
func (c Corpus) documents(ctx context.Context, r Request) (all []document, unreadable []error, err error) {
	if r.Role != "" {
		return nil, nil, nil
	}
	if slices.Contains(r.Types, content.TypeSummary) {
		summaries, err := c.Content.DB.SummaryOutlines(ctx, r.Filter)
		if err != nil {
			return nil, nil, err
		}
		for _, s := range summaries {
			about := Hit{Type: content.TypeSummary, ID: s.ID, Conversation: s.Conversation, Kind: s.Kind, At: s.At}
			all = append(all, newDocument(about, s.Conversation, s.Bytes))
		}
	}
	if slices.Contains(r.Types, content.TypeFile) {
		files, err := c.Content.DB.Files(ctx, r.FileIDs, r.Filter)
		if err != nil {
			return nil, nil, err
		}
		for _, f := range slices.DeleteFunc(files, content.IsMedia) {
			about := Hit{Type: content.TypeFile, ID: f.ID, Conversation: f.Conversation, Name: f.Name, At: f.At, File: &f}
			all = append(all, newDocument(about, f.Bytes))
		}
	}
	if slices.Contains(r.Types, content.TypeNote) {
		var notes []document
		notes, unreadable = c.Notes.list(r.Filter)
		all = append(all, notes...)
	}
	return all, unreadable, nil
}

// unreadableError is the fault of one file or note, which does not stop a search.
type unreadableError struct{ error }

// eachPiece reads a document, masked unless known is nil.
func (c Corpus) eachPiece(ctx context.Context, d document, known *secrets.Known, visit func(piece string, line int) bool) error {
	if d.Type == content.TypeSummary {
		summaries, err := c.Content.DB.SummaryTexts(ctx, []string{d.ID})
		for _, s := range summaries {
			visit(content.Hide(known, s.Content), 1)
		}
		return err
	}
	file, err := c.open(d)
	if err != nil {
		return unreadableError{err}
	}
	defer file.Close()
	text := content.Decoded(io.NewSectionReader(file, 0, math.MaxInt))
	if known != nil {
		text = text.Through(known.Stream(0))
	}
	err = text.EachPiece(ctx, func(piece string, line int) bool { return visit(d.withPlainLineEnds(piece), line) })
	if err != nil && ctx.Err() == nil {
		return unreadableError{fmt.Errorf("%s: %w", d.ID, err)}
	}
	return err
}

func (c Corpus) open(d document) (*os.File, error) {
	if d.Type == content.TypeFile {
		return c.Content.OpenFile(*d.File)
	}
	return payloads.Regular(os.OpenFile(d.ID, payloads.ReadAtOnce, 0))
}

// withPlainLineEnds leaves a CR by itself in a file: in a log, it redraws a line.
func (d document) withPlainLineEnds(piece string) string {
	piece = strings.ReplaceAll(piece, "\r\n", "\n")
	if d.Type == content.TypeNote {
		return strings.ReplaceAll(piece, "\r", "\n")
	}
	return piece
}

// cutDocument visits the passages of a document in the order of their ids.
func (c Corpus) cutDocument(ctx context.Context, d document, known *secrets.Known, visit func(passage) bool) error {
	size := proseBytes
	if d.Type == content.TypeFile {
		size = trafficBytes
	}
	cutter := cutter{source: d.number, visit: visit}
	return c.eachPiece(ctx, d, known, func(piece string, line int) bool {
		return cutter.cut(piece, kindDocument, size, passage{line: line})
	})
}

// eachMessage visits the messages of a span that lie in f's period, with all that it takes to tell who wrote what.
// Each outline is read before its message, so one that changes meanwhile does not pass for current.
func (c Corpus) eachMessage(ctx context.Context, span history.Span, f history.Filter,
	visit func(history.Outline, store.Message) error,
) error {
	outlines, err := c.Content.DB.Outlines(ctx, span, f)
	if err != nil {
		return err
	}
	scanned, err := c.Content.DB.Scan(ctx, span, f)
	if err != nil {
		return err
	}
	// A scan leaves out long texts, and the marks that tell the user's words from the host's and a tool's.
	byID := map[int64]store.Message{}
	for _, m := range scanned {
		if m.IsWhole() && vetoIn(content.Block{Kind: content.KindToolError, Text: m.Content}) == "" {
			byID[m.ID] = m
		}
	}
	for some := range slices.Chunk(outlines, content.Batch) {
		if err := c.visitWhole(ctx, some, byID, visit); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// visitWhole reads the user's messages again, and those that are not among the scanned.
func (c Corpus) visitWhole(ctx context.Context, outlines []history.Outline, scanned map[int64]store.Message,
	visit func(history.Outline, store.Message) error,
) error {
	var again []int64
	for _, o := range outlines {
		if _, isScanned := scanned[o.ID]; !isScanned || o.Role == store.RoleUser {
			again = append(again, o.ID)
		}
	}
	whole, err := c.Content.DB.Messages(ctx, again)
	for _, m := range whole {
		scanned[m.ID] = m
	}
	for i := 0; i < len(outlines) && err == nil; i++ {
		if m, isPresent := scanned[outlines[i].ID]; isPresent {
			m.Role = outlines[i].Role
			err = visit(outlines[i], m)
			delete(scanned, m.ID)
		}
	}
	return err
}
