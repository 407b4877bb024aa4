package state

import "lcmd/internal/sqlite"

// Mark is a note on a conversation that outlasts the journal.
type Mark string

const (
	// Held keeps runs away from a conversation that the user has undone.
	Held Mark = "held"
	// Watched has the next run audit a conversation, as we have changed it.
	Watched Mark = "watched"
	// Damaged has every run audit a conversation, until it is sound again.
	Damaged Mark = "damaged"
)

const markQuery = `REPLACE INTO marks (mark, database, conversation, session, created_at) VALUES (?, ?, ?, ?, ?)`

// The format in which marks got the time of their conversation.
const datedMarksFormat = 3

// Mark sets a mark.
func (s *State) Mark(mark Mark, subject Subject) error {
	return s.exec(markQuery, mark, subject.Database, subject.Conversation, subject.Session, subject.CreatedAt)
}

// Unmark removes a mark.
func (s *State) Unmark(mark Mark, subject Subject) error {
	return s.exec(`DELETE FROM marks WHERE mark = ? AND database = ? AND conversation = ?`, mark, subject.Database, subject.Conversation)
}

// UnmarkAll removes a mark from all conversations of a database.
func (s *State) UnmarkAll(mark Mark, database string) error {
	return s.exec(`DELETE FROM marks WHERE mark = ? AND database = ?`, mark, database)
}

// Marked lists the conversations with a mark in one database or, with "", in all.
func (s *State) Marked(mark Mark, database string) ([]Subject, error) {
	createdAt := "created_at"
	if s.format < datedMarksFormat {
		createdAt = "''"
	}
	return s.subjects(`
		SELECT database, conversation, session, `+createdAt+` FROM marks
		WHERE mark = ? AND ?2 IN ('', database) ORDER BY 1, 2`, mark, database)
}

func (s *State) subjects(query string, args ...any) ([]Subject, error) {
	all := []Subject{}
	if s.format < journalFormat {
		return all, nil
	}
	var one Subject
	err := sqlite.Each(s.db, query, args, []any{&one.Database, &one.Conversation, &one.Session, &one.CreatedAt}, func() {
		all = append(all, one)
	})
	return all, s.explain(err)
}
