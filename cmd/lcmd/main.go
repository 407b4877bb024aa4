// Command lcmd looks after an AI agent's memory overnight.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"lcmd/internal/display"
	"lcmd/internal/files"
	"lcmd/internal/state"
)

// The exit statuses, as docs/commands.md lists them.
const (
	exitOK      = 0
	exitFailed  = 1
	exitUsage   = 2
	exitRunning = 3
)

// errReported is a failure that the report has already described.
var errReported = errors.New("the run failed")

// usageError is a mistake in the command line or the settings.
type usageError struct{ error }

func main() { os.Exit(execute()) }

func execute() int {
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal lets finished work be stored; a second ends the process.
	context.AfterFunc(ctx, stop)

	root, handover := newRootCommand(), files.Watch()
	root.PersistentPreRun = func(cmd *cobra.Command, args []string) { handover = files.Watch(placesWritten(cmd, args)...) }
	err := root.ExecuteContext(ctx)
	if failure := handover.Close(); failure != nil {
		fmt.Fprintln(os.Stderr, "lcmd:", display.Safe(failure.Error()))
		err = cmp.Or(err, errReported)
	}
	if err != nil && !errors.Is(err, errReported) {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, "lcmd:", display.Safe(line))
		}
	}
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case isUsage:
		return exitUsage
	case errors.Is(err, state.ErrRunning):
		return exitRunning
	}
	return exitFailed
}
