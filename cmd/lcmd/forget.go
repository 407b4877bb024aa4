package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lcmd/internal/admin"
	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/forget"
	"lcmd/internal/nightly"
	"lcmd/internal/options"
	"lcmd/internal/recall"
	"lcmd/internal/sessionkey"
)

type forgetFlags struct {
	text, session, before string
	yes, dryRun           bool
}

func newForgetCommand() *cobra.Command {
	var f forgetFlags
	cmd := &cobra.Command{
		Use:   "forget (--text TEXT | --session GLOB)",
		Short: "Remove a text or whole sessions for good",
		Long: "forget replaces a text, or removes sessions, in all that lcmd keeps. No import or undo brings them back.\n" +
			"It shows what will go and asks. If it is cut short, run it again. It ends by naming the copies that it cannot remove.",
		Example: "  lcmd forget --text -                                  ask for the text, so that no shell history has it\n" +
			"  lcmd forget --session '3f2a9c1e*'                     one session, by the start of its id\n" +
			"  lcmd forget --session 'cc:scratch:*' --before 30d     a project's sessions that ended over 30 days ago",
		Args: arguments(cobra.NoArgs),
		RunE: configured(func(cmd *cobra.Command, _ []string, cfg config.Config) error {
			order, err := f.order(cmd, time.Now().In(cfg.Compaction.Zone))
			if err != nil {
				return usageError{err}
			}
			return runForget(cmd, cfg, f, order)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.text, "text", "", "replace this `text`; - reads it from standard input")
	flags.StringVar(&f.session, "session", "", "remove the sessions whose id, or conversation's key, matches this `glob`")
	flags.StringVar(&f.before, "before", "", "only the sessions that ended before this `time`, such as 2026-03-02 or 30d")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only show the plan")
	return withJSON(withPatience(cmd))
}

// forgetOrder is how to plan and to show one of the two kinds of order.
type forgetOrder struct {
	plan func(context.Context, forget.Forgetter) (*forget.Plan, error)
	text func(display.Style, *forget.Plan) string
}

func (f forgetFlags) order(cmd *cobra.Command, now time.Time) (forgetOrder, error) {
	given := cmd.Flags().Changed
	switch {
	case given("text") == given("session"):
		return forgetOrder{}, errors.New("give either --text or --session; see `lcmd forget --help`")
	case given("text") && given("before"):
		return forgetOrder{}, errors.New("--before belongs to --session; a text is replaced everywhere")
	case given("text"):
		return f.textOrder(cmd)
	// An unset shell variable must not widen the order.
	case strings.TrimSpace(f.session) == "", given("before") && strings.TrimSpace(f.before) == "":
		return forgetOrder{}, errors.New("--session and --before must not be empty")
	}
	glob, err := sessionkey.ParseGlob(strings.TrimSpace(f.session))
	if err != nil {
		return forgetOrder{}, fmt.Errorf("--session: %w", err)
	}
	age, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(f.before)))
	if err == nil && age < forget.ShortestAge {
		return forgetOrder{}, fmt.Errorf("--before is %q, but must be 1h or more; m means minutes, so write a month as 30d", f.before)
	}
	before, err := recall.ParseTime("--before", f.before, now)
	plan := func(ctx context.Context, with forget.Forgetter) (*forget.Plan, error) {
		return with.PlanSessions(ctx, glob, before)
	}
	return forgetOrder{plan, display.Style.Removal}, err
}

func (f forgetFlags) textOrder(cmd *cobra.Command) (order forgetOrder, err error) {
	if f.text == "-" {
		f.text, err = readText(cmd)
		if err != nil {
			return order, err
		}
	}
	text, err := forget.ParseText(f.text)
	if err != nil {
		return order, fmt.Errorf("--text: %w", err)
	}
	order.plan = func(ctx context.Context, with forget.Forgetter) (*forget.Plan, error) {
		return with.PlanText(ctx, text)
	}
	order.text = func(s display.Style, p *forget.Plan) string { return s.Redaction(p, text) }
	return order, nil
}

// readText reads one line from a terminal, without showing it, and all of any other input.
func readText(cmd *cobra.Command) (string, error) {
	if file, isFile := cmd.InOrStdin().(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return askUnseen(cmd, int(file.Fd()), "Text to forget (not shown): ")
	}
	text, err := io.ReadAll(cmd.InOrStdin())
	return string(text), err
}

func runForget(cmd *cobra.Command, cfg config.Config, f forgetFlags, order forgetOrder) error {
	var plan *forget.Plan
	// The run lock is not held while the question is open.
	err := withForgetter(cmd, toRead, func(with forget.Forgetter) (err error) {
		plan, err = order.plan(cmd.Context(), with)
		return err
	})
	if err != nil {
		return err
	}
	text := func(s display.Style) string { return order.text(s, plan) }
	if f.dryRun || !plan.HasWork() {
		return showVerdict(cmd, plan.OK, plan, text)
	}
	if !f.yes {
		if err := confirmForget(cmd, plan, text); err != nil {
			return err
		}
	}
	if err := withForgetter(cmd, toChange, func(with forget.Forgetter) error { return with.Apply(cmd.Context(), plan) }); err != nil {
		return fmt.Errorf("%w; the same command finishes what is left", err)
	}
	rebuild(cmd, cfg, plan.ToRebuild())
	return showVerdict(cmd, plan.OK, plan, text)
}

func confirmForget(cmd *cobra.Command, plan *forget.Plan, text func(display.Style) string) error {
	out := cmd.OutOrStdout()
	if wantsJSON(cmd) {
		out = cmd.ErrOrStderr()
	}
	if _, err := io.WriteString(out, text(display.StyleFor(out))); err != nil {
		return err
	}
	if !plan.Changes() {
		return newPrompt(cmd).confirm("Clear the search indexes and the free space all the same?")
	}
	return newPrompt(cmd).confirm("Forget it for good?")
}

func withForgetter(cmd *cobra.Command, forChange bool, use func(forget.Forgetter) error) error {
	return withOperator(cmd, forChange, func(o admin.Operator) error {
		return use(forget.Forgetter{Options: options.Forget(o.Config, o.Patience, o.Log), State: o.State})
	})
}

// rebuild compacts the conversations that have lost summaries. What it leaves, the next night does.
func rebuild(cmd *cobra.Command, cfg config.Config, names []string) {
	if names == nil {
		return
	}
	cfg.Compaction.Only = new(sessionkey.AnyOf(names))
	cfg.Compaction.IncludeArchived = true
	// The user is waiting, and a batch may take a day.
	cfg.Batch = false
	// Monitoring must not take this for a night.
	cfg.ImportPaths, cfg.MetricsFile, cfg.WebhookURL, cfg.HealthCheckURL = nil, "", "", ""
	report, err := watchRun(cmd, cfg, nightly.Options{Only: nightly.CompactionPart})
	if err != nil || !report.OK {
		log := display.Logger(cmd.ErrOrStderr(), cfg.LogLevel)
		log.Warn("not all summaries could be rebuilt; the next run goes on, and `lcmd report` says why")
	}
}
