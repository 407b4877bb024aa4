package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/nightly"
	"lcmd/internal/sample"
)

func newDemoCommand() *cobra.Command {
	var keep bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a night's work on a sample home",
		Long: "demo builds a sample OpenClaw home in a scratch folder, does the real nightly run on it, and shows the result.\n" +
			"It needs no model, and neither reads nor changes your own files and settings.",
		Example: "  lcmd demo\n  lcmd demo --keep    leave the sample in place, to look at its files",
		Args:    arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			home, err := os.MkdirTemp("", "lcmd-demo-")
			if err != nil {
				return err
			}
			kept := home
			if !keep {
				kept = ""
				defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
			}
			return runDemo(cmd, home, kept)
		},
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "keep the scratch folder")
	return cmd
}

func runDemo(cmd *cobra.Command, home, kept string) (err error) {
	db, conversations, err := sample.Home(home, time.Now())
	if err != nil {
		return fmt.Errorf("build the sample: %w", err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	history := func() (all []int64, err error) {
		for id := int64(1); err == nil && id <= conversations; id++ {
			var messages []int64
			messages, err = db.Reachable(id)
			all = append(all, messages...)
		}
		return all, err
	}
	before, err := history()
	if err != nil {
		return err
	}
	cfg, err := config.LoadScratch(startEnvironment, home)
	if err != nil {
		return err
	}
	cfg.LogLevel = slog.LevelError
	report, err := watchRun(cmd, cfg, nightly.Options{})
	if err != nil {
		return err
	}
	if !report.OK {
		return printReport(cmd, report)
	}
	after, err := history()
	if err != nil {
		return err
	}
	if !slices.Equal(before, after) {
		return fmt.Errorf("the contexts led to %d messages before the run and to %d after it, or their order changed",
			len(before), len(after))
	}
	summary, err := db.NewestLeaf(1)
	if err != nil {
		return err
	}
	return show(cmd, report, func(s display.Style) string { return s.Demo(report, summary, len(after), kept) })
}
