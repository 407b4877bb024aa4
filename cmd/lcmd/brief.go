package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"lcmd/internal/brief"
	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/host/claudecode"
	"lcmd/internal/options"
	"lcmd/internal/sessionkey"
	"lcmd/store"
)

func newBriefCommand() *cobra.Command {
	var session string
	cmd := &cobra.Command{
		Use:   "brief",
		Short: "Print what a new session in this project is told",
		Long: "Print the briefing that the session-start hook gives: the user's rules and latest vetoes, what this branch's sessions\n" +
			"asked, found and did, and the project's other recent sessions. It needs no model, and secrets are masked.",
		Example: "  lcmd brief\n  lcmd brief --session 4f1c09a7      as after a compaction of that session",
		Args:    arguments(cobra.NoArgs),
	}
	cmd.Flags().StringVar(&session, "session", "", "put the work of the session with this `id` first")
	include := addInclude(cmd)
	cmd.RunE = configured(func(cmd *cobra.Command, _ []string, cfg config.Config) error {
		patterns, err := include()
		if err != nil {
			return usageError{err}
		}
		request := brief.Request{Project: claudecode.Find("."), Session: session, Include: patterns}
		b, err := brief.Write(cmd.Context(), options.Brief(cfg), request)
		if store.IsAbsent(err) && !cfg.DatabaseNamed {
			err = nil
		}
		switch {
		case err != nil:
			return err
		case session != "" && b.Session == "":
			return fmt.Errorf("%q names no one session of the project %s; `lcmd sessions` lists them", session, b.Project)
		case b.Text == "":
			cmd.PrintErrf("The project %s has no history yet; `lcmd import` stores its sessions.\n", display.Safe(b.Project))
			if len(cfg.Compaction.Ignore) > 0 {
				cmd.PrintErrln("Sessions that match LCM_IGNORE_SESSION_PATTERNS do not count.")
			}
			if cfg.OpenClaw.IsInstalled() && len(patterns) == 0 {
				cmd.PrintErrln("OpenClaw's sessions belong to no project; --include 'agent:main:*' tells of them.")
			}
		}
		return show(cmd, b, func(display.Style) string { return b.Text })
	})
	return withJSON(cmd)
}

// addInclude gives a command the --include flag, and returns the function that reads it.
func addInclude(cmd *cobra.Command) func() ([]sessionkey.Pattern, error) {
	globs := cmd.Flags().StringSlice("include", nil, "also tell of the conversations whose key matches this `glob`, such as 'agent:main:*'")
	return func() (patterns []sessionkey.Pattern, err error) {
		for _, glob := range *globs {
			pattern, err := sessionkey.ParseGlob(glob)
			if err != nil {
				return nil, fmt.Errorf("--include: %w", err)
			}
			patterns = append(patterns, pattern)
		}
		return patterns, nil
	}
}
