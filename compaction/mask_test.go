package compaction

import (
	"context"
	"strings"
	"testing"
	"time"

	"lcmd/internal/secrets"
	"lcmd/internal/testkit"
)

const namedLater = "Otter4471mango"

// withValueToMask returns a compacted conversation whose summary quotes a value that is now known as a secret.
func withValueToMask(t *testing.T) (n *night, id int64) {
	n = newNight(t, "1.0")
	id = n.AddIdle("agent:main:main", 5)
	n.Say(id, "We decided to keep "+namedLater+" for the staging box on port 7070.", testkit.Yesterday)
	for range 150 {
		n.Say(id, strings.Repeat("We went on with the screens, and nothing was urgent. ", 12), testkit.Yesterday)
	}
	n.run(nil)
	expect(t, "summaries that quote the value", n.showingValue(), 1)
	n.Secrets = func(context.Context, int64) (*secrets.Known, error) {
		return new(secrets.Known).With([]string{namedLater}), nil
	}
	return n, id
}

func (n *night) showingValue() int {
	return n.Int(`SELECT count(*) FROM summaries WHERE instr(content, ?)`, namedLater)
}

func TestASummaryThatHasLeftTheContextIsMaskedToo(t *testing.T) {
	n, id := withValueToMask(t)
	n.NewSession(id)
	n.run(nil)
	expect(t, "summaries that quote the value", n.showingValue(), 0)
}

func TestTheEndOfTheRunsTimeDuringMaskingIsNoFault(t *testing.T) {
	n, _ := withValueToMask(t)
	search := n.Secrets
	n.Deadline = time.Now().Add(time.Second)
	n.Secrets = func(ctx context.Context, _ int64) (*secrets.Known, error) {
		<-ctx.Done()
		return nil, context.Cause(ctx)
	}
	report := n.run(nil)
	expect(t, "failed", report.Failed(), false)
	expect(t, "stopped by", report.Stopped, errDeadline.Error())

	n.Deadline, n.Secrets = time.Time{}, search
	n.run(nil)
	expect(t, "summaries that quote the value", n.showingValue(), 0)
}

func TestMaskingIsAllTheWorkWhereTheBacklogOnlyLookedLarge(t *testing.T) {
	n, id := withValueToMask(t)
	// The survey cannot tell a tail that is limited by tokens from backlog, and reads only the first that is due.
	n.Settings.FreshTailMaxTokens = 1 << 20
	n.AddIdle("agent:main:other", 600)
	report := n.run(nil)
	expect(t, "summaries that quote the value", n.showingValue(), 0)
	for _, o := range report.Conversations {
		if o.Status != Compacted || o.ID == id && o.Leaves > 0 {
			t.Errorf("conversation %d is %s %s, with %d new leaves", o.ID, o.Status, o.Reason, o.Leaves)
		}
	}
}
