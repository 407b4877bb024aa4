package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/install"
	"lcmd/internal/options"
)

func newInstallCommand() *cobra.Command {
	var onlyPrint, withClaudeCode bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Have this machine do the run each night",
		Long: "install sets up a systemd user timer, a crontab line or a launchd agent that runs this very binary on LCMD_SCHEDULE,\n" +
			"by default at 04:00 UTC. It saves the settings now in force, keys included, in a file that only you can read.\n" +
			"Repeat it after you move lcmd or change the schedule.",
		Example: "  lcmd install --print                            show what would be written\n" +
			"  LCM_SUMMARY_MODEL=ollama/qwen3:8b lcmd install  install, and save that setting\n" +
			"  lcmd install --claude-code                      also look after Claude Code's sessions and memory\n" +
			"  lcmd install --cron                             use cron, even where systemd runs",
		Args: arguments(cobra.NoArgs),
		RunE: configured(func(cmd *cobra.Command, _ []string, cfg config.Config) error {
			method, err := chosenMethod(cmd)
			if err != nil {
				return usageError{err}
			}
			plan, err := planInstallation(cmd, cfg, method, withClaudeCode)
			if err != nil {
				return usageError{err}
			}
			if !onlyPrint {
				if err := plan.Apply(cmd.Context()); err != nil {
					return fmt.Errorf("cannot install %s: %w", plan.Method.Words(), err)
				}
			}
			return show(cmd, plan, func(s display.Style) string { return s.Install(plan, onlyPrint) })
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&onlyPrint, "print", false, "show the schedule and the files, with secrets masked, and change nothing")
	flags.BoolVar(&onlyPrint, "dry-run", false, "the same as --print")
	flags.BoolVar(&withClaudeCode, "claude-code", false, "also import Claude Code's transcripts, and look after its memory folders")
	flags.String("method", "", "the `timer` to use: systemd, cron or launchd; by default the best that works here")
	for _, m := range install.Methods {
		flags.Bool(string(m), false, "the same as --method "+string(m))
	}
	return withJSON(cmd)
}

func planInstallation(cmd *cobra.Command, cfg config.Config, method install.Method, withClaudeCode bool) (*install.Plan, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find lcmd's own path: %w", err)
	}
	settings, err := options.SettingsToSave(cfg)
	if err == nil && withClaudeCode {
		settings, err = options.WithClaudeCode(cfg, settings)
	}
	if err != nil {
		return nil, err
	}
	return install.NewPlan(cmd.Context(), options.Install(cfg), program, settings, method)
}

func chosenMethod(cmd *cobra.Command) (install.Method, error) {
	method := install.Method(strings.ToLower(cmd.Flag("method").Value.String()))
	if method != "" && !slices.Contains(install.Methods, method) {
		return "", fmt.Errorf("--method is %q, but must be systemd, cron or launchd", method)
	}
	for _, m := range install.Methods {
		if cmd.Flag(string(m)).Value.String() != "true" {
			continue
		}
		if method != "" && method != m {
			return "", fmt.Errorf("choose one of %s and %s", method, m)
		}
		method = m
	}
	return method, nil
}

func newUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Stop the nightly runs, and keep the data",
		Long: "uninstall removes the timer and the settings that `lcmd install` wrote, and lcmd's guard trigger from the database.\n" +
			"Your own settings, summaries, memory files and lcmd's state folder stay as they are.",
		Example: "  lcmd uninstall",
		Args:    arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A wrong setting must not keep the timer alive.
			cfg, err := config.Load(startEnvironment)
			if cfg.Home == "" {
				return usageError{err}
			} else if err != nil {
				err = usageError{fmt.Errorf("%w; correct that, "+
					"and run `lcmd uninstall` again to remove the guard and the saved settings", err)}
			}
			removal, failure := install.Uninstall(cmd.Context(), options.Install(cfg), err == nil)
			if err = errors.Join(err, failure); err != nil && len(removal.Removed) == 0 {
				return err
			}
			return errors.Join(err, show(cmd, removal, func(s display.Style) string { return s.Uninstall(removal) }))
		},
	}
	return withJSON(cmd)
}
