package main

import (
	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/options"
)

func newConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show every setting, its value and where it came from",
		Long:  "config shows the settings that a run would use now, with secrets masked, and points out misspelt variables.",
		Example: "  lcmd config\n" +
			"  lcmd config --json | jq '.settings[] | select(.origin != \"default\")'",
		Args: arguments(cobra.NoArgs),
		RunE: configured(func(cmd *cobra.Command, _ []string, cfg config.Config) error {
			cfg, notes := options.Settle(cmd.Context(), cfg)
			listing := cfg.Listing()
			listing.Notes = notes
			return show(cmd, listing, func(s display.Style) string { return s.Settings(listing) })
		}),
	}
	return withJSON(cmd)
}
