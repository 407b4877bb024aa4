package compactjob

import (
	"context"

	"lcmd/internal/state"
	"lcmd/store"
	"lcmd/store/history"
)

// Journalled returns the options under which each change to a database is first entered in the journal under run.
// With run 0 they are read-only.
func Journalled(st *state.State, run int64) store.Options {
	return store.Options{ReadOnly: run == 0, Journal: func(database string, c store.Conversation, edit store.Edit) error {
		return st.SaveEdit(run, state.Subject{Database: database, Conversation: c.ID, Session: c.Name()}, edit)
	}}
}

// Hold keeps runs away from a conversation until it is released.
func Hold(ctx context.Context, db *history.Reader, st *state.State, subject state.Subject) error {
	identity, err := db.Identify(ctx, subject.Conversation)
	if err != nil {
		return err
	}
	subject.Session, subject.CreatedAt = identity.Name, identity.CreatedAt
	return st.Mark(state.Held, subject)
}

// Marked lists the conversations of db that have a mark. It leaves out the marks that were set when another database had its path.
func Marked(ctx context.Context, db *history.Reader, st *state.State, mark state.Mark) ([]state.Subject, error) {
	marked, err := st.Marked(mark, db.Path())
	if err != nil {
		return nil, err
	}
	present := []state.Subject{}
	for _, subject := range marked {
		identity, err := db.Identify(ctx, subject.Conversation)
		if err != nil {
			return nil, err
		}
		isSameAge := subject.CreatedAt == "" || subject.CreatedAt == identity.CreatedAt
		if subject.Session == identity.Name && isSameAge {
			present = append(present, subject)
		}
	}
	return present, nil
}
