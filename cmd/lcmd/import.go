package main

import (
	"errors"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/ingest"
	"lcmd/internal/options"
)

func newImportCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Store the messages of transcripts",
		Long: "Import reads Claude Code transcripts, OpenClaw session files and claude-lcm databases, or folders of them,\n" +
			"and stores each message once, however often it is run. It creates the database if there is none.\n" +
			"With no PATH it reads LCMD_IMPORT_PATHS, as each nightly run does; - is standard input.",
		Example: "  lcmd import ~/.claude/projects                   all of Claude Code's sessions\n" +
			"  lcmd import ~/.openclaw/agents/main/sessions     what the gateway has not stored\n" +
			"  lcmd import --dry-run ~/.claude-lcm/lcm.db       count, and write nothing",
		RunE: configured(func(cmd *cobra.Command, paths []string, cfg config.Config) error {
			for i, path := range paths {
				switch path {
				case "":
					return usageError{errors.New("a PATH is empty")}
				case "-":
					paths[i] = "/dev/stdin"
				}
			}
			if len(paths) == 0 {
				paths = cfg.ImportPaths
				if len(paths) == 0 {
					return usageError{errors.New("name a transcript or a folder, as in `lcmd import ~/.claude/projects`")}
				}
			}
			opts := options.Ingest(cfg)
			opts.DryRun = dryRun
			report, failure := ingest.Import(cmd.Context(), opts, paths)
			if failure != nil && report.Imported == 0 && !wantsJSON(cmd) {
				return failure
			}
			showErr := show(cmd, report, func(s display.Style) string { return s.Import(report) })
			return errors.Join(showErr, errors.Join(report.Faults()...), failure)
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count the new messages, and write nothing")
	return withJSON(cmd)
}
