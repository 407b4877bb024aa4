package compactjob

import (
	"context"
	"errors"
	"fmt"

	"lcmd/internal/options"
	"lcmd/internal/recall"
)

// selectSessions finds the conversations that hold the sessions to which the run is limited, and says so if there are none.
func (r *run) selectSessions(ctx context.Context, report *Report) error {
	if r.Compaction.Only == nil {
		return nil
	}
	l, err := recall.Open(ctx, options.Recall(r.Config))
	if err != nil {
		return err
	}
	r.Compaction.Selected, err = l.ConversationsOf(ctx, r.Compaction.Only.String())
	if _, isUnknown := errors.AsType[recall.NoSuchSession](err); isUnknown {
		report.Note(fmt.Sprintf("No session matches --session %s; `lcmd sessions` lists them.", r.Compaction.Only))
		err = nil
	}
	return errors.Join(err, l.Close())
}
