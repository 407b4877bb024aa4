package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"lcmd/internal/admin"
	"lcmd/internal/display"
	"lcmd/internal/sessionkey"
)

func newUndoCommand() *cobra.Command {
	var (
		yes, dryRun, release bool
		session              string
	)
	cmd := &cobra.Command{
		Use:   "undo [RUN]",
		Short: "Take back a run's work on the conversations, by default the last",
		Long: "undo puts contexts and rewritten summaries back as they were before a run, and removes the summaries that it added.\n" +
			"Messages that have arrived since are kept. Later runs leave an undone conversation alone until it is released.\n" +
			"A rewrite of a memory file is taken back by `lcmd memory revert`.",
		Example: "  lcmd undo                                     show the plan and ask\n" +
			"  lcmd undo 12 --yes --session 'agent:main:*'   part of run 12, with no question\n" +
			"  lcmd undo --release                           let runs compact the undone conversations again",
		Args: arguments(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if release && len(args) > 0 {
				session = args[0]
			}
			sessions, err := sessionkey.ParseGlob(session)
			switch {
			case err != nil:
				return usageError{fmt.Errorf("--session: %w", err)}
			case release && dryRun:
				return usageError{errors.New("--release has no dry run; `lcmd status` lists what is held")}
			case release:
				return releaseSessions(cmd, sessions)
			}
			u, err := undo(cmd, strings.Join(args, ""), sessions, yes && !dryRun)
			if yes || dryRun || !u.HasWork() {
				return err
			}
			// The run lock is not held while the question is open.
			if err := newPrompt(cmd).confirm("Undo it?"); err != nil {
				return err
			}
			_, err = undo(cmd, strconv.FormatInt(u.Run.ID, 10), sessions, true)
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&dryRun, "dry-run", false, "only show the plan")
	flags.BoolVar(&release, "release", false, "let runs compact undone conversations again")
	flags.StringVar(&session, "session", "*", "only the conversations whose key or session id matches this `glob`")
	return withJSON(withPatience(cmd))
}

// undo shows the plan or, with apply, carries it out.
func undo(cmd *cobra.Command, run string, sessions sessionkey.Pattern, apply bool) (u admin.Undoing, err error) {
	err = withOperator(cmd, apply, func(o admin.Operator) (err error) {
		u, err = o.Undo(cmd.Context(), run, sessions, apply)
		switch {
		case errors.Is(err, admin.ErrNoRun):
			return show(cmd, nil, func(display.Style) string { return "Nothing to undo: no run's work on a conversation is on record.\n" })
		case err != nil:
			return err
		}
		return showVerdict(cmd, u.OK, u, func(s display.Style) string { return s.Undoing(u) })
	})
	return u, err
}

func releaseSessions(cmd *cobra.Command, sessions sessionkey.Pattern) error {
	return withOperator(cmd, toChange, func(o admin.Operator) error {
		released, err := o.Release(cmd.Context(), sessions)
		if err != nil {
			return err
		}
		return show(cmd, released, func(s display.Style) string { return s.Released(released) })
	})
}
