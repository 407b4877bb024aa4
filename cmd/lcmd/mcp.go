package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/host/claudecode"
	"lcmd/internal/mcpserver"
	"lcmd/internal/options"
)

func newMCPCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve recall to an MCP client, over standard input and output",
		Long: "Serve lcm_grep, lcm_describe, lcm_expand, lcm_expand_query, lcm_sessions and lcm_stats. Nothing is written.\n" +
			"The tools see the Claude Code conversations of the project in this folder, and with --all everything.",
		Example: "  claude mcp add lcmd -- lcmd mcp\n  lcmd mcp --all",
		Args:    arguments(cobra.NoArgs),
		RunE: configured(func(cmd *cobra.Command, _ []string, cfg config.Config) error {
			opts := options.Recall(cfg)
			opts.Ignore = cfg.Compaction.Ignore
			if !all {
				opts.Project = new(claudecode.Find(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), ".")))
			}
			return mcpserver.Serve(cmd.Context(), opts, version())
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "open the whole store: every project, OpenClaw's agents and their memory notes")
	return cmd
}
