// Package quiet changes conversations on the user's order, each once no other program is at it.
package quiet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"lcmd/store"
	"lcmd/store/repair"
)

// ErrInUse wraps the reason why a conversation was not changed now.
var ErrInUse = errors.New("it is in use")

// Waiter waits for conversations to be quiet.
type Waiter struct {
	// WhyBusy is empty for a conversation that may be changed now.
	WhyBusy  func(store.Presence, time.Time) string
	Patience time.Duration
	Log      *slog.Logger
}

// Each calls change for each conversation once nothing else is at it, and returns each one's error.
// One that is in use does not hold up the others.
func (w Waiter) Each(ctx context.Context, db *repair.DB, ids []int64, change func(i int, seen store.Presence) error) []error {
	try := func(i int) error {
		seen, err := db.Presence(ctx, ids[i])
		if err != nil {
			return err
		}
		if why := w.WhyBusy(seen, time.Now()); why != "" {
			return fmt.Errorf("%w: %s", ErrInUse, why)
		}
		if err = change(i, seen); errors.Is(err, store.ErrChanged) {
			return fmt.Errorf("%w: it changed while lcmd was at work", ErrInUse)
		}
		return err
	}
	errs := make([]error, len(ids))
	deadline := time.Now().Add(w.Patience)
	for round := 0; ; round++ {
		waiting := 0
		for i := range ids {
			if round == 0 || errors.Is(errs[i], ErrInUse) {
				errs[i] = context.Cause(ctx)
				if errs[i] == nil {
					errs[i] = try(i)
				}
			}
			if errors.Is(errs[i], ErrInUse) {
				waiting++
			}
		}
		if waiting == 0 || time.Now().After(deadline) {
			return errs
		}
		if round == 0 {
			w.Log.Warn("waiting for conversations to be quiet", "conversations", waiting, "at_most", w.Patience)
		}
		select {
		case <-ctx.Done():
			return errs
		case <-time.After(time.Second):
		}
	}
}
