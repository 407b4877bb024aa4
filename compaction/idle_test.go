package compaction

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
	"lcmd/store"
)

const noteTurn = `REPLACE INTO conversation_compaction_telemetry (conversation_id, updated_at)
	VALUES (1, strftime('%Y-%m-%d %H:%M:%f', 'now'))`

// onWaiting is a log that calls a function when the run starts to wait for a turn.
type onWaiting func()

func (f onWaiting) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "waiting for the gateway") {
		f()
	}
	return len(line), nil
}

func TestATurnInFlightIsAwaited(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*night)
		want      string
	}{
		"a person's":         {func(n *night) { n.Say(1, "Good morning.", time.Now()) }, "skipped active"},
		"a heartbeat, again": {func(n *night) { n.Do(noteTurn) }, "compacted"},
		"one that compacts":  {func(n *night) { testkit.Must(n.t, n.StartPass(1, "message", 1).Finish()) }, "skipped busy"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNight(t, "1.0")
			n.AddIdle("agent:main:main", 100)
			n.turnLimit = 5 * time.Second
			waits := 0
			n.Log = slog.New(slog.NewTextHandler(onWaiting(func() {
				waits++
				c.meanwhile(n)
			}), nil))
			n.Do(noteTurn)
			report, err := n.try(t.Context(), nil)
			testkit.Must(t, err)
			expect(t, "outcome", report.only(), c.want)
			expect(t, "waits", waits, 1)
		})
	}
}

func TestAHeartbeatDuringEveryCallDoesNotKeepTheWorkFromBeingStored(t *testing.T) {
	for name, heartbeat := range map[string]func(*night){
		"that stores nothing": func(n *night) { n.Do(noteTurn) },
		"that is stored": func(n *night) {
			// So many push a leaf's worth of talk out of the tail.
			for range 10 {
				testkit.Must(n.t, n.Append(1,
					sample.Message{Role: "user", Text: "[OpenClaw heartbeat poll]", At: time.Now()},
					sample.Message{Role: "assistant", Text: "HEARTBEAT_OK", At: time.Now()}))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNight(t, "1.0")
			n.AddIdle("agent:main:main", 700)
			n.Concurrency, n.Settings.FreshTailCount = 1, 1000
			report, err := n.try(t.Context(), answering(func(_ int, r model.Request) model.Reply {
				heartbeat(n)
				return sound(r)
			}))
			testkit.Must(t, err)
			expect(t, "outcome", report.only(), "compacted")
			expect(t, "calls", report.Calls, n.Summaries())
			expect(t, "reachable", len(n.History().Reachable(1)), n.Int(`SELECT count(*) FROM messages`))
		})
	}
}

func TestUndoWaitsBrieflyForATurnAndLongerForAWrite(t *testing.T) {
	now := time.Now()
	s := Settings{IdleAfter: time.Hour}
	expect(t, "a turn just now", s.WhyBusy(store.Presence{LastTurn: now.Add(-10 * time.Second)}, now),
		"another program wrote to it 10s ago; it must be quiet for 30s")
	expect(t, "a heartbeat a minute ago", s.WhyBusy(store.Presence{LastTurn: now.Add(-time.Minute)}, now), "")
	expect(t, "a summary a minute ago", s.WhyBusy(store.Presence{LastWrite: now.Add(-time.Minute)}, now),
		"another program wrote to it 1m ago; it must be quiet for 10m")
}
