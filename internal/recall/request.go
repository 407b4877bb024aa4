package recall

import (
	"context"
	"slices"
	"strings"

	"lcmd/internal/content"
	"lcmd/internal/message"
	"lcmd/internal/secrets"
	"lcmd/store/history"
)

// readRequest finds the first thing that the user asked in a session.
func (l *Library) readRequest(ctx context.Context, s *Session, known *secrets.Known) error {
	for _, stretch := range s.stretches {
		for ids := range slices.Chunk(stretch.Messages[:min(64, len(stretch.Messages))], 4) {
			messages, err := l.db.Messages(ctx, ids)
			if err != nil {
				return err
			}
			for _, m := range messages {
				for _, p := range message.NewReader(l.Zone, nil).Message(m) {
					if p.Kind == message.User {
						s.Request, _, _ = content.Excerpt(strings.Join(strings.Fields(known.Hide(p.Text)), " "), 0, 0, 200)
						s.RequestID = content.MessageID(m.ID)
						return nil
					}
				}
			}
		}
	}
	return nil
}

func (l *Library) whoChanged(ctx context.Context, f history.Filter, all []Session, file string) ([]Session, error) {
	return all, nil
}
