package compactjob

import (
	"testing"
	"time"

	"lcmd/internal/config"
)

func TestWaitingForBatchesLeavesTimeToEmbed(t *testing.T) {
	var r run
	r.Batch = true
	r.MaxRunTime = time.Hour
	r.Deadline = time.Now().Add(time.Hour)
	for embedding, want := range map[*config.Model]time.Duration{nil: 0, {}: 6 * time.Minute} {
		r.Embedding = embedding
		if left := r.Deadline.Sub(r.deadline()); left != want {
			t.Errorf("%s are left, want %s", left, want)
		}
	}
}
