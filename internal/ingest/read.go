package ingest

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// The gateway stores a turn when it ends, and knows it again only by its ids.
	longestTurn = 10 * time.Minute
	// Claude Code keeps the subagents of SESSION.jsonl in SESSION/subagents.
	subagentsFolder = "subagents"
	// It keeps the large results of their tools in SESSION/tool-results.
	resultsFolder = "tool-results"
)

var errEnough = errors.New("no more messages are wanted")

// messages visits those of a session, from the start each time. Damage is reported only on the last pass.
type messages func(isLastPass bool, visit func(*entry) error) error

// opening returns the first n messages of an OpenClaw session, which may go by another name, and the first of any other.
func (each messages) opening(n int) (first []entry, err error) {
	err = each(false, func(e *entry) error {
		if first = append(first, *e); len(first) == n || e.format != openClaw {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return first, err
}

// transcriptFile is a JSONL file that is being read.
type transcriptFile struct {
	*run
	source *source
	lines  lineReader
	parser parser
	from   bookmark
}

func (r *run) transcriptFile(s *source, file *opened) *transcriptFile {
	if r.buffer == nil {
		r.buffer = bufio.NewReaderSize(nil, longString)
	}
	return &transcriptFile{run: r, source: s, lines: lineReader{file: file.SectionReader, buffer: r.buffer}}
}

func (t *transcriptFile) each(isLastPass bool, visit func(*entry) error) error {
	t.parser = parser{session: t.source.name(), folder: filepath.Dir(t.source.Transcript), lastAt: cmp.Or(t.from.LastAt, t.source.info.ModTime())}
	if t.lines.seek(t.from.position); t.from.Offset > 0 {
		t.parser.format = claudeCode
	}
	for isLast := false; !isLast; {
		number := t.lines.Lines + 1
		l, err := t.lines.next()
		if isLast = errors.Is(err, io.EOF); err != nil && !isLast {
			return err
		}
		var entries []entry
		for _, record := range l.records {
			found, err := t.parser.parse(record, l.long)
			entries, l.fault = append(entries, found...), cmp.Or(l.fault, err)
		}
		if l.fault != nil && !l.isTorn && isLastPass {
			t.damaged(t.source, Problem{Line: number, Error: l.fault.Error()})
		}
		for i := range entries {
			// A hook writes nothing outside the projects.
			if t.source.Dir != "" && entries[i].format != claudeCode {
				return errors.New("it is not a transcript of Claude Code")
			}
			if err := visit(&entries[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// peek returns the first message of a plain file, or none.
func (r *run) peek(s *source) []entry {
	if !s.info.Mode().IsRegular() || s.isPacked() {
		return nil
	}
	file, err := s.open()
	if err != nil {
		return nil
	}
	defer file.close()
	if file.isDatabase {
		return nil
	}
	// Reading it will report any fault.
	t := r.transcriptFile(s, file)
	if t.recognize(context.Background(), true) != nil {
		return nil
	}
	first, _ := messages(t.each).opening(1)
	return first
}

// firstMessage returns the zero entry for a transcript that has none, or cannot be read.
func (r *run) firstMessage(transcript string) entry {
	if info, err := os.Stat(transcript); err == nil {
		if first := r.peek(&source{Session: Session{Transcript: transcript}, info: info}); first != nil {
			return first[0]
		}
	}
	return entry{}
}

// firstDir returns the working directory in which a transcript begins, if it tells.
func (r *run) firstDir(transcript string) string { return r.firstMessage(transcript).dir }

// read puts the new messages of a file into the queue, and moves its bookmark.
func (r *run) read(ctx context.Context, s *source) error {
	file, err := s.open()
	if err != nil {
		return err
	}
	defer file.close()
	if file.isDatabase {
		if s.Dir != "" {
			return errNotTranscript
		}
		// Its newest messages are in its log, so the file's size and time tell nothing.
		s.isLeft = true
		return r.readClaudeLCM(ctx, s, file.file.Name())
	}
	t := r.transcriptFile(s, file)
	if !file.isCopy && s.mark.fits(file.SectionReader) {
		t.from = s.mark
	}
	if err := t.recognize(ctx, false); err != nil {
		return err
	}
	s.mark = bookmark{
		Reader: readerVersion, Transcript: s.Transcript, Size: s.info.Size(), Modified: s.info.ModTime().UnixNano(),
		Last: t.from.Last, Payloads: t.from.Payloads, Results: t.from.Results, SessionFolder: t.from.SessionFolder,
	}
	to := &router{run: r, source: s, workplace: t.from.workplace}
	// A subagent starts wherever its session has gone by then.
	if parent, isSubagent := s.parentSession(); isSubagent && to.Dir == "" {
		to.Dir = r.firstDir(parent + ".jsonl")
	}
	if err := r.readSession(ctx, to, t.each, t.from.Offset == 0); err != nil {
		return err
	}
	r.report.Unknown += t.parser.unknown
	// Messages with no id are told apart by counting from the start.
	if !file.isCopy && t.parser.seen == nil && to.custody == nil && to.Dir != "" {
		s.mark.position, s.mark.workplace, s.mark.LastAt = t.lines.position, to.workplace, t.parser.lastAt
		s.mark.Check = checkOf(file, s.mark.Offset)
	}
	return nil
}

// readSession queues the messages that neither we nor another program have stored.
func (r *run) readSession(ctx context.Context, to *router, each messages, isFromStart bool) (err error) {
	if isFromStart && r.db != nil {
		if to.custody, err = r.alignSession(ctx, to.source, each); err != nil {
			return err
		}
	}
	number := -1
	err = each(true, func(e *entry) error {
		number++
		switch destination := to.route(ctx, number, e); {
		case to.custody.holds(number):
			r.report.AlreadyStored++
			return cmp.Or(r.completeForeign(ctx, to.source, e, to.custody.filesOf(number)), context.Cause(ctx))
		case destination == nil:
			r.report.Ignored, to.source.isLeft = r.report.Ignored+1, true
		case destination.Watched != 0 && e.id == "" && time.Since(e.at).Abs() < longestTurn:
			r.report.Waiting, to.source.isLeft = r.report.Waiting+1, true
		default:
			to.source.claimResults(e)
			return r.offer(ctx, candidate{*e, destination, to.source})
		}
		return context.Cause(ctx)
	})
	// Long strings need the file still open. Other messages are looked up along with those of the next files.
	needsFile := slices.ContainsFunc(r.candidates, func(c candidate) bool { return c.long.spans != nil })
	if _, isFatal := errors.AsType[fatal](err); isFatal || !needsFile {
		return err
	}
	return cmp.Or(r.sift(ctx), err)
}

// alignSession finds out which messages another program has stored. It returns nil if there are none.
func (r *run) alignSession(ctx context.Context, s *source, each messages) (*custody, error) {
	opening, err := each.opening(openingLength)
	if err != nil || opening == nil {
		return nil, err
	}
	c, err := r.custodyOf(ctx, opening, s.name())
	if err != nil {
		return nil, fatal{fmt.Errorf("look for the session of %s: %w", s.Transcript, err)}
	}
	if c == nil {
		return nil, nil
	}
	var prints []fingerprint
	err = each(false, func(e *entry) error {
		prints = append(prints, fingerprintOf(e))
		return context.Cause(ctx)
	})
	c.align(prints)
	s.mark.Holder, s.mark.HolderSeq = c.holder.ID, c.lastSeq
	return c, err
}
