package masking

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"lcmd/internal/secrets"
	"lcmd/store"
	"lcmd/store/history"
)

const (
	messagesAtOnce = 256
	// The gateway may yet add parts to the newest messages, so these are searched each time.
	unsettledMessages = 8
	// Reading a message takes about as long as searching this many bytes.
	messageOverhead = 500
	// A search of less than this is not worth a file.
	worthKeeping   = 200 * messageOverhead
	budgetForKnown = 64 << 10
	// A conversation is behind once so many of its messages have not been searched.
	manyUnsearched = 32
	mostReached    = 8
)

var errOutOfBudget = errors.New("the search for secrets has used up its budget")

// scan finds the secrets that one conversation names, in its messages and its files.
type scan struct {
	Finder
	db           *history.Reader
	conversation int64
	// path is where the findings are kept.
	path string
	findings
	values map[string]bool
	// budget is the number of bytes that may still be searched, and fresh counts those searched for the first time.
	budget, fresh int

	// question is what the last text ended in, if anything, and asker its message.
	question string
	asker    int64
}

func (f Finder) newScan(conversation int64, budget int) *scan {
	path := f.Cache.path(f.Content.DB.Path(), conversation)
	return &scan{
		Finder: f, db: f.Content.DB, conversation: conversation,
		path: path, findings: f.Cache.load(path), values: map[string]bool{}, budget: budget,
	}
}

// run returns the secrets, and how much of the budget is left. If that is negative, there may be more.
func (s *scan) run(ctx context.Context) (values []string, left int, err error) {
	err = s.searchMessages(ctx)
	if err == nil {
		err = s.searchFiles(ctx)
	}
	if s.fresh >= worthKeeping {
		s.Cache.keep(s.path, s.findings)
	}
	if errors.Is(err, errOutOfBudget) {
		err = nil
	}
	return slices.Collect(maps.Keys(s.values)), s.budget, cmp.Or(context.Cause(ctx), err)
}

func (s *scan) isBehind(ctx context.Context) (bool, error) {
	at, err := s.resume(ctx)
	if err != nil {
		return false, err
	}
	messages, err := s.db.MessagesAfter(ctx, s.conversation, at, manyUnsearched)
	if err != nil {
		return false, err
	}
	files, err := s.db.FilesOf(ctx, s.conversation)
	return len(messages) == manyUnsearched || len(files) > len(s.Files), err
}

// resume returns the newest place reached that the database still has, and forgets what lies beyond it.
func (s *scan) resume(ctx context.Context) (history.Position, error) {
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

// searchMessages reads those that are known to name a secret, and then the new ones.
func (s *scan) searchMessages(ctx context.Context) error {
	at, err := s.resume(ctx)
	if err != nil {
		return err
	}
	named := s.Messages
	s.Messages = nil
	// What is known to name a secret is read even if other conversations have used up the budget.
	loan := budgetForKnown - min(s.budget, budgetForKnown)
	s.budget += loan
	err = s.read(ctx, named)
	s.budget -= loan
	if err != nil {
		s.Messages = named
		return err
	}
	if !slices.Equal(s.Messages, named) {
		// Another message may name the same secret as one that is gone, or that an import into a backup has given another id.
		s.findings = noFindings()
		clear(s.values)
		at = history.Position{}
	}
	return s.searchAfter(ctx, at)
}

func (s *scan) searchAfter(ctx context.Context, at history.Position) error {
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
		if err := s.read(ctx, ids); err != nil || len(settled) == 0 {
			return err
		}
		s.fresh += before - s.budget
		reached, err := s.db.PositionOf(ctx, s.conversation, settled[len(settled)-1])
		if err != nil {
			return err
		}
		if reached != (history.Position{}) {
			at = reached
			s.Reached = append(slices.Clip(earlier), reached)
		}
		if isLast {
			return nil
		}
	}
}

// read searches the given messages.
func (s *scan) read(ctx context.Context, ids []int64) error {
	for _, span := range history.SpansOf(ids) {
		if s.budget < 0 {
			return errOutOfBudget
		}
		messages, err := s.db.Scan(ctx, span, history.Filter{})
		if err != nil {
			return err
		}
		for i := range messages {
			if err := s.searchMessage(ctx, &messages[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// searchMessage notes a message that names a new secret, along with the one that may have asked for it.
func (s *scan) searchMessage(ctx context.Context, m *store.Message) error {
	asker := s.asker
	knownBefore := len(s.values)
	s.budget -= messageOverhead
	err := s.Content.EachText(ctx, m, func(text string) bool {
		s.searchText(m.ID, text)
		return s.budget >= 0
	})
	switch {
	case err != nil:
		return err
	case s.budget < 0:
		return errOutOfBudget
	case len(s.values) > knownBefore:
		s.note(asker)
		s.note(m.ID)
	}
	return nil
}

// searchText takes a text that may be the answer to "What is the password?".
func (s *scan) searchText(message int64, text string) {
	const longestAnswer = 200
	if s.asker != 0 && len(text) <= longestAnswer {
		s.learn(secrets.FindInAnswer(s.question, text))
	}
	s.learn(secrets.Find(text))
	s.budget -= len(text)
	s.question = secrets.Question(text)
	s.asker = 0
	if s.question != "" {
		s.asker = message
	}
}

func (s *scan) note(message int64) {
	at, isNoted := slices.BinarySearch(s.Messages, message)
	if message != 0 && !isNoted {
		s.Messages = slices.Insert(s.Messages, at, message)
	}
}

func (s *scan) learn(values []string) {
	for _, value := range values {
		s.values[value] = true
	}
}
