package provider

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// longestWait limits the waits that a server may ask for without answering a call in between.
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
			return callError{message: fmt.Sprintf("the server of %s asks for a wait of %s (Retry-After), and lcmd waits %s at most; "+
				"run again later, or lower LCMD_CONCURRENCY", modelName, total.Round(time.Second), longestWait)}
		}
		if err := sleep(ctx, left); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// retryAfter reads the header's seconds or date. A date is by the server's clock.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	// What is no number gives 0, and too large a one gives infinity.
	if seconds, _ := strconv.ParseFloat(value, 64); seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return date.Sub(now)
	}
	return time.Until(date)
}
