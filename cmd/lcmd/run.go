package main

import (
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/nightly"
	"lcmd/internal/sessionkey"
)

// runFlags are the flags of a nightly run.
type runFlags struct {
	runNow, dryRun, includeArchived bool
	ifDue, keepTrying, quiet        bool
	only, session                   string
}

func runNight(cmd *cobra.Command, f runFlags) error {
	cfg, err := loadSettings()
	if err != nil {
		return err
	}
	f.only = strings.ToLower(f.only)
	if f.only != "" && f.only != nightly.CompactionPart && f.only != nightly.MemoryPart {
		return usageError{fmt.Errorf("--only is %q, but must be compaction or memory", f.only)}
	}
	if cmd.Flags().Changed("session") {
		only, err := sessionkey.ParseGlob(f.session)
		if err != nil {
			return usageError{fmt.Errorf("--session: %w", err)}
		}
		cfg.Compaction.Only = &only
	}
	cfg.Compaction.IncludeArchived = cfg.Compaction.IncludeArchived || f.includeArchived
	if f.quiet {
		cfg.LogLevel = slog.LevelError
	}
	warnOfMisspelt(cfg, display.Logger(cmd.ErrOrStderr(), cfg.LogLevel))

	keepTrying := f.keepTrying || f.ifDue || isSystemdService()
	report, err := watchRun(cmd, cfg, nightly.Options{DryRun: f.dryRun, Only: f.only, KeepTrying: keepTrying})
	if err != nil || f.quiet && report.OK {
		return err
	}
	return printReport(cmd, report)
}

// isSystemdService reports whether systemd started this very process. A terminal may inherit the variable.
func isSystemdService() bool { return os.Getenv("SYSTEMD_EXEC_PID") == strconv.Itoa(os.Getpid()) }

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
