package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"lcmd/compaction"
	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/nightly"
)

// runFlags are the flags of a nightly run.
type runFlags struct {
	runNow, dryRun, includeArchived bool
	ifDue, quiet                    bool
	only, session                   string
}

func newRootCommand() *cobra.Command {
	var f runFlags
	root := &cobra.Command{
		Use:   "lcmd",
		Short: "Look after an AI agent's memory overnight",
		Long: "lcmd condenses idle conversations in lossless-claw's database into a lossless graph of summaries,\n" +
			"and cleans MEMORY.md in place, with every rewrite a git commit.\n" +
			"It finds OpenClaw's settings by itself, and is safe beside a running gateway.",
		Example: "  lcmd demo                  see a night's work on a sample\n" +
			"  lcmd --run-now --dry-run   show what tonight's run would do\n" +
			"  lcmd --run-now             do it\n" +
			"  lcmd install               do it each night at 04:00 UTC",
		Args:          arguments(cobra.NoArgs),
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case f.runNow && f.ifDue:
				return runIfDue(cmd, f)
			case f.runNow, f.dryRun:
				return runNight(cmd, f)
			case cmd.Flags().NFlag() > 0:
				return usageError{errors.New("these flags belong to a run; add --run-now")}
			}
			return cmd.Help()
		},
	}
	flags := root.Flags()
	flags.BoolVar(&f.runNow, "run-now", false, "do one nightly run")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the plan, its model calls and tokens, and write nothing")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print nothing unless something fails")
	flags.BoolVar(&f.ifDue, "if-due", false, "do nothing unless a time on LCMD_SCHEDULE has passed since the last run")
	flags.Bool("json", false, "print the report as JSON")
	flags.BoolVar(&f.includeArchived, "include-archived", false, "compact archived conversations too")
	flags.StringVar(&f.only, "only", "", "do one `job`: compaction or memory")
	flags.StringVar(&f.session, "session", "", "compact only the sessions whose key or id matches this `glob`")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageError{fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())}
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Setting up:", newDemoCommand(), newConfigCommand(), newInstallCommand(), newUninstallCommand(), newServeCommand())
	group("In the morning:", newStatusCommand(), newReportCommand(), newMemoryCommand(), newDoctorCommand(), newUndoCommand(), newBackupCommand())
	group("Recall:", newGrepCommand(), newDescribeCommand(), newExpandCommand(), newAskCommand(), newContextCommand(), newMCPCommand())
	group("Capture and batch work:", newImportCommand(), newHookCommand(), newMapCommand())
	root.AddCommand(strayHooks()...)
	addVersion(root)
	defer addCompletion(root)
	return root
}

// arguments marks the errors of an argument check as usage errors.
func arguments(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return cmd.FlagErrorFunc()(cmd, err)
		}
		return nil
	}
}

func runNight(cmd *cobra.Command, f runFlags) error {
	cfg, err := config.Load()
	if err != nil {
		return usageError{err}
	}
	if f.only != "" && f.only != nightly.CompactionJob && f.only != nightly.MemoryJob {
		return usageError{fmt.Errorf("--only is %q, but must be compaction or memory", f.only)}
	}
	if cmd.Flags().Changed("session") {
		only, err := compaction.ParseGlob(f.session)
		if err != nil {
			return usageError{fmt.Errorf("--session: %w", err)}
		}
		cfg.Compaction.Only = &only
	}
	cfg.Compaction.IncludeArchived = cfg.Compaction.IncludeArchived || f.includeArchived
	if f.quiet {
		cfg.LogLevel = slog.LevelError
	}
	warnOfMisspelt(display.Logger(cmd.ErrOrStderr(), cfg.LogLevel))

	report, err := watchRun(cmd, cfg, nightly.Options{DryRun: f.dryRun, Only: f.only})
	if err != nil || f.quiet && report.OK {
		return err
	}
	return printReport(cmd, report)
}

// watchRun does a run with its progress on standard error.
func watchRun(cmd *cobra.Command, cfg config.Config, opts nightly.Options) (nightly.Report, error) {
	monitor := display.NewMonitor(cmd.ErrOrStderr(), cfg.LogLevel, "Summaries")
	defer monitor.Close()
	opts.Log, opts.Progress = monitor.Log, monitor.Progress
	return nightly.Run(cmd.Context(), cfg, opts)
}

// printReport returns errReported if the run failed.
func printReport(cmd *cobra.Command, report nightly.Report) error {
	return showVerdict(cmd, report.OK, report, func(s display.Style) string { return s.Report(report) })
}

func wantsJSON(cmd *cobra.Command) bool {
	flag := cmd.Flag("json")
	return flag != nil && flag.Value.String() == "true"
}

// show prints a result as JSON or as text.
func show(cmd *cobra.Command, value any, text func(display.Style) string) error {
	out := cmd.OutOrStdout()
	if !wantsJSON(cmd) {
		_, err := io.WriteString(out, text(display.StyleFor(out)))
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// showVerdict is show for a result that may tell of a failure.
func showVerdict(cmd *cobra.Command, ok bool, value any, text func(display.Style) string) error {
	if err := show(cmd, value, text); err != nil || ok {
		return err
	}
	return errReported
}
