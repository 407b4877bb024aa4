package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/display"
)

func newConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show every setting, its value and where it came from",
		Long:  "config shows the settings that a run would use now, with secrets masked, and points out misspelt variables.",
		Example: "  lcmd config\n" +
			"  lcmd config --json | jq '.settings[] | select(.origin != \"default\")'",
		Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load()
			if err != nil {
				return usageError{err}
			}
			listing := cfg.Listing()
			return show(cmd, listing, func(s display.Style) string { return s.Settings(listing) })
		},
	}
	cmd.Flags().Bool("json", false, "print the settings as JSON")
	return cmd
}

func warnOfMisspelt(log *slog.Logger) {
	for _, warning := range config.Misspelt() {
		log.Warn(warning)
	}
}
