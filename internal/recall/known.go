package recall

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"lcmd/internal/secrets"
	"lcmd/store/history"
)

const (
	messagesAtOnce = 256
	// The gateway may yet add parts to the newest messages, so these are searched each time.
	unsettledMessages = 8
	// Reading a message takes about as long as searching this many bytes.
	messageOverhead = 500
	// A search of less than this is not worth a file.
	worthKeeping = 200 * messageOverhead
	mostReached  = 8
	// A file is searched in stretches that overlap.
	stretchBytes = 64 << 10
)

var errOutOfBudget = errors.New("the search for secrets has used up its budget")

// secretSearch finds the secrets that one conversation names, in its messages and its files.
type secretSearch struct {
	*Library
	conversation int64
	findings
	values map[string]bool
	// budget is the number of bytes that may still be searched, and fresh counts those searched for the first time.
	budget, fresh int

	// The message being read, whether it names a new secret, and the question that the one before it ended in.
	message, asker int64
	namesNew       bool
	question       string
}

// secretsOf returns the secrets of a conversation, and how much of budget is left. If that is negative, there may be more.
func (l *Library) secretsOf(ctx context.Context, kept *Findings, conversation int64, budget int) (values []string, left int, err error) {
	path := l.findingsPath(conversation)
	s := secretSearch{Library: l, conversation: conversation, findings: kept.load(path), values: map[string]bool{}, budget: budget}
	err = s.searchMessages(ctx)
	if err == nil {
		err = s.searchFiles(ctx)
	}
	if s.fresh >= worthKeeping {
		kept.keep(path, s.findings)
	}
	if errors.Is(err, errOutOfBudget) {
		err = nil
	}
	return slices.Collect(maps.Keys(s.values)), s.budget, cmp.Or(context.Cause(ctx), err)
}

// resume returns the newest place reached that the database still has, and forgets what lies beyond it.
func (s *secretSearch) resume(ctx context.Context) (history.Position, error) {
	for len(s.Reached) > 0 {
		last := s.Reached[len(s.Reached)-1]
		now, err := s.db.PositionOf(ctx, s.conversation, last.Message)
		if err != nil || now == last {
			return now, err
		}
		s.Reached = s.Reached[:len(s.Reached)-1]
	}
	s.Messages = nil
	return history.Position{}, nil
}

func (s *secretSearch) searchMessages(ctx context.Context) error {
	at, err := s.resume(ctx)
	if err != nil {
		return err
	}
	named := slices.Clone(s.Messages)
	present, err := s.read(ctx, named)
	if err != nil {
		return err
	}
	if present < len(named) {
		// A later message may name the same secret as the one that is gone.
		s.findings, at = noFindings(), history.Position{}
		clear(s.values)
	}
	earlier := s.Reached[max(len(s.Reached)-mostReached, 0):]
	for {
		ids, err := s.db.MessagesAfter(ctx, s.conversation, at, messagesAtOnce+unsettledMessages)
		if err != nil {
			return err
		}
		settled := ids[:max(len(ids)-unsettledMessages, 0)]
		isLast := len(settled) < messagesAtOnce
		if !isLast {
			ids = settled
		}
		before := s.budget
		if _, err := s.read(ctx, ids); err != nil || len(settled) == 0 {
			return err
		}
		s.fresh += before - s.budget
		reached, err := s.db.PositionOf(ctx, s.conversation, settled[len(settled)-1])
		if err != nil {
			return err
		}
		if reached != (history.Position{}) {
			at, s.Reached = reached, append(slices.Clip(earlier), reached)
		}
		if isLast {
			return nil
		}
	}
}

// read searches the given messages, notes those that name a new secret, and counts those that exist.
func (s *secretSearch) read(ctx context.Context, ids []int64) (present int, err error) {
	reader := search{Library: s.Library}
	for _, span := range history.SpansOf(ids) {
		if s.budget < 0 {
			return present, errOutOfBudget
		}
		rows, err := s.db.Scan(ctx, span, history.Filter{})
		if err != nil {
			return present, err
		}
		for i := range rows {
			asker := s.asker
			s.message, s.budget = rows[i].ID, s.budget-messageOverhead
			if err := reader.feed(ctx, s, &rows[i]); err != nil {
				return present, err
			}
			if s.budget < 0 {
				return present, errOutOfBudget
			}
			if s.namesNew {
				s.note(asker)
				s.note(s.message)
			}
		}
		present += len(rows)
	}
	return present, nil
}

func (s *secretSearch) note(message int64) {
	at, isNoted := slices.BinarySearch(s.Messages, message)
	if message != 0 && !isNoted {
		s.Messages = slices.Insert(s.Messages, at, message)
	}
}

func (s *secretSearch) reset() { s.namesNew = false }

// feed searches a text of the message being read. It may be the answer to "What is the password?".
func (s *secretSearch) feed(text string) (done bool) {
	const longestAnswer = 200
	if s.asker != 0 && len(text) <= longestAnswer {
		s.namesNew = s.learn(secrets.FindInAnswer(s.question, text)) || s.namesNew
	}
	s.namesNew = s.learn(secrets.Find(text)) || s.namesNew
	s.budget -= len(text)
	s.asker, s.question = 0, secrets.Question(text)
	if s.question != "" {
		s.asker = s.message
	}
	return s.budget < 0
}

// learn reports whether any of values is new.
func (s *secretSearch) learn(values []string) bool {
	before := len(s.values)
	for _, value := range values {
		s.values[value] = true
	}
	return len(s.values) > before
}

func (s *secretSearch) searchFiles(ctx context.Context) error {
	ids, err := s.db.FilesOf(ctx, s.conversation)
	ids = slices.DeleteFunc(ids, func(id string) bool {
		offsets, isSearched := s.Files[id]
		return isSearched && len(offsets) == 0
	})
	if err != nil || len(ids) == 0 {
		return err
	}
	files, err := s.db.Files(ctx, ids, history.Filter{})
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := cmp.Or(s.searchFile(f), context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// searchFile passes over a file that cannot be opened, as nothing is shown of it either. It is tried again the next time.
func (s *secretSearch) searchFile(f history.File) error {
	if isMedia(f) {
		s.Files[f.ID] = nil
		return nil
	}
	file, err := s.openFile(f)
	if err != nil {
		return nil
	}
	defer file.Close()
	offsets, isSearched := s.Files[f.ID]
	if !isSearched {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		for offset := int64(0); offset < info.Size(); offset += stretchBytes {
			offsets = append(offsets, offset)
		}
	}
	var naming []int64
	buffer, before := make([]byte, stretchBytes+2*overlap), s.budget
	for _, offset := range offsets {
		n, err := file.ReadAt(buffer, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		s.budget -= n
		if s.budget < 0 {
			return errOutOfBudget
		}
		if s.learn(secrets.Find(wholeWords(string(buffer[:n]), offset > 0, n == len(buffer)))) {
			naming = append(naming, offset)
		}
	}
	if !isSearched {
		s.Files[f.ID], s.fresh = naming, s.fresh+before-s.budget
	}
	return nil
}

// wholeWords drops what may be half a word where a stretch was cut. The stretch beside it has the whole.
func wholeWords(stretch string, isStartCut, isEndCut bool) string {
	const separators = " \n,"
	if isEndCut {
		from := len(stretch) - overlap
		stretch = stretch[:from+strings.LastIndexAny(stretch[from:], separators)+1]
	}
	if isStartCut {
		stretch = stretch[strings.IndexAny(stretch[:min(len(stretch), overlap)], separators)+1:]
	}
	return stretch
}

// tendFindings searches the conversations that a session may start from, if they have grown by more than its hook should have to read.
func (l *Library) tendFindings(ctx context.Context, conversations []int64) error {
	kept := &Findings{Save: true}
	for _, id := range conversations {
		s := secretSearch{Library: l, conversation: id, findings: kept.load(l.findingsPath(id))}
		isBehind, err := s.isBehind(ctx)
		if err == nil && isBehind {
			_, _, err = l.secretsOf(ctx, kept, id, unlimited)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *secretSearch) isBehind(ctx context.Context) (bool, error) {
	at, err := s.resume(ctx)
	if err != nil {
		return false, err
	}
	messages, err := s.db.MessagesAfter(ctx, s.conversation, at, messagesAtOnce)
	if err != nil {
		return false, err
	}
	files, err := s.db.FilesOf(ctx, s.conversation)
	return len(messages) == messagesAtOnce || len(files) > len(s.Files), err
}
