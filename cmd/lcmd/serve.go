package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/install"
	"lcmd/internal/nightly"
	"lcmd/internal/state"
	"lcmd/scheduler"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Stay up, and run on LCMD_SCHEDULE",
		Long: "serve does the nightly run on LCMD_SCHEDULE, by default at 04:00 UTC, and prints each report.\n" +
			"It makes up for a missed run once, and comes back the same night to conversations that were busy.\n" +
			"On SIGTERM it stores what is finished and exits.",
		Example: "  lcmd serve\n" +
			"  LCMD_SCHEDULE='CRON_TZ=Europe/Berlin 30 3 * * *' lcmd serve\n" +
			"  LCMD_SCHEDULE='@every 6h' lcmd serve --json",
		Args: arguments(cobra.NoArgs),
		RunE: configured(serve),
	}
	cmd.Flags().Bool("json", false, "print each report as JSON")
	return cmd
}

// server is `lcmd serve`.
type server struct {
	*scheduler.Scheduler
	cmd *cobra.Command
	// The tries of one night share its limits on time and tokens.
	nightStart  time.Time
	nightTokens int
}

func serve(cmd *cobra.Command, _ []string, cfg config.Config) error {
	release, err := install.MarkServing(cmd.Context(), cfg.StateDir)
	if err != nil {
		return err
	}
	s := &server{Scheduler: newScheduler(cmd, cfg, cfg.LogLevel), cmd: cmd}
	s.Job = s.run
	s.Waiting = func(until time.Time) {
		if err := install.NoteServed(cfg.StateDir, s.Schedule); err != nil {
			s.Log.Warn("`lcmd status` will not know this schedule", "error", err)
		}
		s.Log.Info("waiting for the next run", "at", until.Format(time.RFC3339))
		s.notify("STATUS=Next run at " + until.Format("2006-01-02 15:04 MST"))
	}
	s.Log.Info("serving", "schedule", cfg.Schedule.Words())
	warnOfMisspelt(cfg, s.Log)
	s.notify(daemon.SdNotifyReady)
	context.AfterFunc(cmd.Context(), func() { s.notify(daemon.SdNotifyStopping) })
	s.Serve(cmd.Context())
	s.Log.Info("stopped")
	return release()
}

// notify does nothing outside systemd.
func (s *server) notify(status string) {
	if _, err := daemon.SdNotify(false, status); err != nil {
		s.Log.Warn("cannot reach systemd", "error", err)
	}
}

func (s *server) run(_ context.Context, isRetry bool) (retry scheduler.Retry, err error) {
	cfg, err := config.Load(startEnvironment)
	if err != nil {
		return retry, err
	}
	s.Schedule = cfg.Schedule
	window, now := cfg.MaxRunTime, s.Clock.Now()
	if !isRetry {
		s.nightStart, s.nightTokens = now, 0
	}
	cfg.MaxRunTime -= now.Sub(s.nightStart)
	if cfg.MaxTokens > 0 {
		cfg.MaxTokens -= s.nightTokens
		if cfg.MaxTokens <= 0 {
			return retry, nil
		}
	}
	if cfg.UnknownServerTokens > 0 {
		// 0 would be no limit.
		cfg.UnknownServerTokens = max(cfg.UnknownServerTokens-s.nightTokens, 1)
	}
	s.notify("STATUS=Running")
	report, err := watchRun(s.cmd, cfg, nightly.Options{Retry: isRetry, KeepTrying: true})
	if err != nil {
		return retry, postponeIfRunning(err)
	}
	s.nightTokens += report.Totals().ModelTokens
	if report.Totals().InUse {
		retry = scheduler.Retry{After: max(cfg.Compaction.IdleAfter, time.Second), Within: window}
	}
	if err := printReport(s.cmd, report); !errors.Is(err, errReported) {
		return retry, err
	}
	return retry, errors.New("its report says why")
}

// runIfDue serves a timer that calls more often than the schedule fires.
func runIfDue(cmd *cobra.Command, f runFlags) error {
	if f.dryRun {
		return usageError{errors.New("--if-due records that the run was done, so it cannot go with --dry-run")}
	}
	// A wrong setting is left to the run, so that it is reported once a night and not at every call.
	cfg, err := config.Load(startEnvironment)
	if cfg.StateDir == "" {
		return usageError{err}
	}
	s := newScheduler(cmd, cfg, slog.LevelError)
	s.Job = func(context.Context, bool) (scheduler.Retry, error) {
		return scheduler.Retry{}, postponeIfRunning(runNight(cmd, f))
	}
	return s.RunIfDue(cmd.Context())
}

func newScheduler(cmd *cobra.Command, cfg config.Config, level slog.Level) *scheduler.Scheduler {
	log := display.Logger(cmd.ErrOrStderr(), level)
	return &scheduler.Scheduler{
		Schedule: cfg.Schedule, Stamp: install.Stamp(cfg.StateDir), Clock: scheduler.SystemClock{}, Log: log,
		LastRun: func() time.Time {
			last, err := nightly.LastFullRun(cfg.StateDir)
			if err != nil {
				log.Warn("cannot tell when the last run was", "error", err)
			}
			return last
		},
	}
}

func postponeIfRunning(err error) error {
	if errors.Is(err, state.ErrRunning) {
		return fmt.Errorf("%w: %w", scheduler.ErrLater, err)
	}
	return err
}
