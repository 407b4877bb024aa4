// Package mapper asks a model or an agent the same question about each line of a
// JSONL file, and writes the checked answers in the order of the lines.
package mapper

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/state"
)

// mostListed bounds the faults that a message names.
const mostListed = 5

var (
	errInterrupted = errors.New("the run was interrupted")
	errDeadline    = errors.New("LCMD_MAX_RUN_TIME was reached")
)

// InputError is a fault in the files that a Job was given. It is found before any call.
type InputError struct{ error }

func refuse(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }

// Job is one pass over one input.
type Job struct {
	// Input and Output are paths. An Input of "-" is standard input.
	Input, Output string
	// With no Prompt, a line is sent as it is.
	Prompt string
	Schema *Schema
	// Retries is how often an answer that fails its check is asked for again.
	Retries int

	Answerer    Answerer
	Concurrency int
	MaxRunTime  time.Duration
	State       *state.State
	Log         *slog.Logger
	// Progress is told how many lines have been asked about, of how many that may need it.
	Progress func(done, total int)
}

// Report says what came of a Job.
type Report struct {
	OK     bool   `json:"ok"`
	Output string `json:"output"`
	// Written is unset if the run had no result to put in the place of earlier ones.
	Written bool `json:"written"`
	// Lines counts those that are not blank. Each has succeeded, has failed, or was not done.
	Lines     int `json:"lines"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	NotDone   int `json:"not_done"`
	model.Usage
	// Failures are the first few.
	Failures []Row `json:"first_failures,omitempty"`
	// Stopped says why lines were not done.
	Stopped string   `json:"stopped,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// run is a Job under way.
type run struct {
	Job
	id, scope string
	output    *output
	plan      plan
	// chain is nil until a line needs it.
	chain *model.Chain

	mu          sync.Mutex
	usage       model.Usage
	stopped     error
	done, total int
	logged      time.Time
}

// Run does the lines that have no result yet. When ctx ends, it writes what is
// finished. An error means that the output is as it was.
func (j Job) Run(ctx context.Context) (report Report, err error) {
	work, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(errInterrupted) })()

	r := &run{Job: j, id: rand.Text()[:8], logged: time.Now()}
	input, err := j.openInput()
	if err != nil {
		return report, err
	}
	defer input.Close()
	r.output, err = openOutput(j.Output)
	if err != nil {
		return report, err
	}
	defer r.output.close()
	r.scope = "map:" + hash([]byte(r.output.path)) + ":"
	err = r.makePlan(work, input)
	defer r.plan.file.Close()
	if err != nil {
		return report, err
	}
	defer time.AfterFunc(j.MaxRunTime, func() { stop(errDeadline) }).Stop()
	report, err = r.execute(work, stop)
	if err != nil {
		return report, err
	}
	// A slip in the command line or an empty pipe must not wipe out paid work.
	report.Written = report.Succeeded > 0 || !r.plan.hadResults
	if !report.Written {
		report.OK = false
		return report, nil
	}
	if err := r.output.replace(); err != nil {
		return report, err
	}
	if report.OK {
		if err := r.State.ForgetAnswers(r.scope); err != nil {
			report.Notes = append(report.Notes, fmt.Sprintf("The state file keeps a copy of the answers: %v", err))
		}
	}
	return report, nil
}

// execute hands the items to the workers, and writes their rows in order.
func (r *run) execute(ctx context.Context, abort context.CancelCauseFunc) (Report, error) {
	report := Report{Output: r.Output, Lines: r.plan.items}
	inOrder := newQueue()
	var feedErr, writeErr error
	go func() {
		defer inOrder.close()
		feedErr = r.feed(ctx, inOrder)
	}()
	for o := range inOrder.all {
		report.include(o)
		if writeErr != nil {
			continue
		}
		writeErr = r.output.write(o.Row)
		if writeErr != nil {
			abort(writeErr)
		}
	}
	report.OK = report.Succeeded == report.Lines
	report.Usage = r.usage
	report.Notes = r.notes()
	if report.NotDone > 0 {
		report.Stopped = r.stopped.Error()
	}
	return report, cmp.Or(writeErr, feedErr)
}

func (r *Report) include(o outcome) {
	switch {
	case o.Result != nil:
		r.Succeeded++
	case o.notDone:
		r.NotDone++
	default:
		r.Failed++
		if r.Failed <= mostListed {
			r.Failures = append(r.Failures, o.Row)
		}
	}
}

// feed queues the place of each item's outcome, and sees that it is filled.
func (r *run) feed(ctx context.Context, inOrder *queue) error {
	isResumed, err := r.State.Holds(r.scope)
	if err != nil {
		return err
	}
	// One more line is under way than there are calls, so that the next is ready.
	underWay := make(chan struct{}, r.Concurrency+1)
	var running sync.WaitGroup
	defer running.Wait()
	r.advance(0, r.plan.items-r.plan.answered)
	return r.plan.each(func(it item) (err error) {
		if it.Result == nil && isResumed {
			it.Row, err = r.withSavedResult(it.Row)
			if err != nil {
				return err
			}
			if it.Result != nil {
				r.advance(0, -1)
			}
		}
		fill := inOrder.reserve()
		if it.Result != nil {
			r.count(model.Usage{Reused: 1})
			fill(outcome{Row: it.Row})
			return nil
		}
		if why := r.ready(ctx); why != nil {
			fill(notDone(it.Row, why))
			return nil
		}
		underWay <- struct{}{}
		running.Go(func() {
			fill(r.do(ctx, it))
			<-underWay
		})
		return nil
	})
}

// ready connects for the first item that needs it, and returns why the run has stopped, if it has.
func (r *run) ready(ctx context.Context) error {
	if err := r.stopFor(context.Cause(ctx)); err != nil || r.chain != nil {
		return err
	}
	models, err := r.Answerer.connect(ctx)
	if err != nil {
		return r.stopFor(err)
	}
	r.chain = model.NewChain(models, r.Concurrency)
	return r.stopFor(nil)
}

// stopFor lets no further item start, unless err is nil. It returns the first such error.
func (r *run) stopFor(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = cmp.Or(r.stopped, err)
	return r.stopped
}

func notDone(row Row, why error) outcome {
	row.Error = "not done: " + strings.ReplaceAll(why.Error(), "\n", "; ")
	return outcome{row, true}
}

func (r *run) do(ctx context.Context, it item) outcome {
	row, err := r.answer(ctx, it)
	if err != nil {
		return notDone(row, r.stopFor(err))
	}
	if row.Result == nil {
		r.Log.Warn("line failed", "line", row.Line, "error", row.Error)
	} else if err := r.save(row, r.id); err != nil {
		// Answers that cannot be kept must not be paid for.
		r.Log.Error("an answer could not be saved", "error", r.stopFor(err))
	}
	r.advance(1, 0)
	return outcome{Row: row}
}

func (r *run) count(spent model.Usage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.usage.Add(spent)
}

// advance moves the progress on, and logs it now and then for those who see no bar.
func (r *run) advance(done, total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done += done
	r.total += total
	r.Progress(r.done, r.total)
	if time.Since(r.logged) > 10*time.Second {
		r.logged = time.Now()
		r.Log.Info("progress", "done", r.done, "of", r.total)
	}
}
