package main

import (
	"fmt"
	"testing"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// BenchmarkNight times whole runs with builtin. A turn has about 3.3 messages.
func BenchmarkNight(b *testing.B) {
	for _, shape := range []struct{ conversations, turns int }{{1, 600}, {1, 6000}, {1, 30000}, {200, 150}} {
		b.Run(fmt.Sprintf("%dx%d", shape.conversations, shape.turns*10/3), func(b *testing.B) {
			original := newMachine(b, testkit.NewDB(b, "0.15"))
			for i := range shape.conversations {
				original.AddIdle(fmt.Sprint("agent:a:", i), shape.turns)
			}
			talking := original.Add("agent:talking:main", sample.Heartbeat(time.Now()))
			var cpu, longestWait time.Duration
			for b.Loop() {
				b.StopTimer()
				m := original.clone()
				b.StartTimer()
				p, done := m.start(), make(chan struct{})
				go func() { defer close(done); p.status() }()
				for running := true; running; {
					select {
					case <-done:
						running = false
					case <-time.After(20 * time.Millisecond):
						start := time.Now()
						m.Say(talking, "Still here.", start)
						longestWait = max(longestWait, time.Since(start))
					}
				}
				if !p.ProcessState.Success() {
					b.Fatal(&p.stdout)
				}
				cpu += p.ProcessState.UserTime() + p.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(longestWait.Milliseconds()), "longest-wait-ms")
		})
	}
}
