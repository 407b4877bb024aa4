package provider

import (
	"context"
	"fmt"
	"sync"
	"time"

	"lcmd/internal/model"
)

// longestWait limits the waits that a server may ask for without answering a call in between. Any more is an outage.
const longestWait = 65 * time.Second

// gate holds back all of a client's calls for as long as the server has asked.
type gate struct {
	mu           sync.Mutex
	since, until time.Time
	// refusing is set if no call has been answered since the last request to wait.
	refusing bool
}

func (g *gate) hold(d time.Duration) {
	if d <= 0 {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if !g.refusing || now.Sub(g.until) > longestWait {
		g.since = now
		g.refusing = true
	}
	if until := now.Add(d); until.After(g.until) {
		g.until = until
	}
}

func (g *gate) passed() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refusing = false
}

// isHeld reports whether the server has asked for a wait that is not over.
func (g *gate) isHeld() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Now().Before(g.until)
}

func (g *gate) wait(ctx context.Context, modelName string) error {
	for ctx.Err() == nil {
		g.mu.Lock()
		left := time.Until(g.until)
		total := g.until.Sub(g.since)
		g.mu.Unlock()
		switch {
		case left <= 0:
			return nil
		case total > longestWait:
			message := fmt.Sprintf("the server of %s asks for a wait of %s (Retry-After); run again later, or lower LCMD_CONCURRENCY",
				modelName, total.Round(time.Second))
			return callError{message: message, isTransient: true, wait: left}
		}
		if err := model.Sleep(ctx, left); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
