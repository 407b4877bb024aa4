package recall

import (
	"context"
	"slices"

	"lcmd/internal/content"
	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/secrets"
)

const (
	// The first request is looked for in so many messages of each stretch, a few at a time.
	requestReach, requestBatch = 64, 4
	requestTokens              = 50
)

// readRequest finds the first thing that the user asked in a session.
func (l *Library) readRequest(ctx context.Context, s *Session, known *secrets.Known) error {
	for _, stretch := range s.stretches {
		for ids := range slices.Chunk(stretch.Messages[:min(requestReach, len(stretch.Messages))], requestBatch) {
			passages, err := l.passages(ctx, ids)
			if err != nil {
				return err
			}
			passages = slices.DeleteFunc(passages, func(p message.Passage) bool { return p.Kind != message.User })
			said := ledger.Of(content.Masked(passages, known.Hide)).Statements
			if i := slices.IndexFunc(said, ledger.Statement.CanOpen); i >= 0 {
				s.Request = said[i].Brief(requestTokens)
				s.RequestID = content.MessageID(said[i].MessageID)
				return nil
			}
		}
	}
	return nil
}

func (l *Library) passages(ctx context.Context, ids []int64) ([]message.Passage, error) {
	return l.content.Passages(ctx, message.NewReader(l.Zone, l.InjectedTags), ids)
}
