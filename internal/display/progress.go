package display

import (
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Monitor shows a run as it goes: a progress bar on a terminal, and structured logs elsewhere.
type Monitor struct {
	Log *slog.Logger
	out io.Writer // nil when there is to be no bar
	bar *progressbar.ProgressBar
	// counting labels the bar.
	counting string
}

// NewMonitor returns a Monitor that writes to out. Debug logs take the bar's place.
func NewMonitor(out io.Writer, level slog.Level, counting string) *Monitor {
	if IsTerminal(out) && level > slog.LevelDebug {
		// The closing report says all that the logs would.
		return &Monitor{Log: slog.New(slog.DiscardHandler), out: out, counting: counting}
	}
	return &Monitor{Log: Logger(out, level)}
}

// IsTerminal reports whether w is a terminal that can redraw a line.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Progress moves the bar. Calls must not overlap.
func (m *Monitor) Progress(done, total int) {
	if m.out == nil || total == 0 {
		return
	}
	if m.bar == nil {
		m.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(m.out), progressbar.OptionSetDescription(m.counting),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	}
	// A full bar would be finished for good, and condensations may yet be added.
	if done < total {
		m.bar.ChangeMax(total)
		_ = m.bar.Set(done)
	}
}

// ProgressOrLog returns Progress or, where there is no bar, a function that logs now and then.
func (m *Monitor) ProgressOrLog(message string) func(done, total int) {
	if m.out != nil {
		return m.Progress
	}
	const interval = 5 * time.Second
	logged := time.Now()
	return func(done, total int) {
		if time.Since(logged) >= interval {
			logged = time.Now()
			m.Log.Info(message, "done", done, "total", total)
		}
	}
}

// Close clears the bar.
func (m *Monitor) Close() {
	if m.bar != nil {
		_ = m.bar.Finish()
	}
}

// Logger writes key=value lines, on a terminal too.
func Logger(out io.Writer, level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level}))
}
