package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"lcmd/internal/brief"
	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/ingest"
	"lcmd/internal/options"
)

func newImportCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import [PATH...]",
		Short: "Store the messages of transcripts",
		Long: "Import reads the sessions of Claude Code, Codex, Gemini CLI, pi, OpenClaw and claude-lcm, or folders of them,\n" +
			"and stores each message once, however often it is run. It creates the database if there is none.\n" +
			"With no PATH it reads LCMD_IMPORT_PATHS and every host's usual place; - is standard input.",
		Example: "  lcmd import                                  every host's sessions\n" +
			"  lcmd import ~/.codex/sessions                only those of Codex\n" +
			"  lcmd import --dry-run ~/.claude-lcm/lcm.db   count, and write nothing",
		RunE: configured(func(cmd *cobra.Command, paths []string, cfg config.Config) error {
			for i, path := range paths {
				switch path {
				case "":
					return usageError{errors.New("a PATH is empty")}
				case "-":
					paths[i] = "/dev/stdin"
				}
			}
			var nightly []string
			if len(paths) == 0 {
				paths = slices.Concat(cfg.ImportPaths, cfg.HostHistories())
				nightly = cfg.BetterImportPaths()
			}
			if len(paths) == 0 {
				return usageError{errors.New("no sessions of Claude Code, Codex, Gemini CLI, pi or OpenClaw are in their usual places; " +
					"name a transcript or a folder")}
			}
			report, failure := watchImport(cmd, cfg, dryRun, paths)
			if failure != nil && report.Imported == 0 && !wantsJSON(cmd) {
				return failure
			}
			showErr := show(cmd, report, func(s display.Style) string { return s.Import(report, nightly, cfg.EnvFile) })
			if grown := report.GrownIDs(); grown != nil {
				_ = brief.Tend(cmd.Context(), options.Brief(cfg), grown) // a briefing reads for itself what is missing
			}
			return errors.Join(showErr, errors.Join(report.Faults()...), failure)
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count the new messages, and write nothing")
	return withJSON(cmd)
}

// watchImport does an import with its progress on standard error.
func watchImport(cmd *cobra.Command, cfg config.Config, dryRun bool, paths []string) (ingest.Report, error) {
	monitor := display.NewMonitor(cmd.ErrOrStderr(), cfg.LogLevel, "Sessions")
	defer monitor.Close()
	opts := options.Ingest(cfg)
	opts.DryRun = dryRun
	opts.Progress = monitor.ProgressOrLog("importing")
	return ingest.Import(cmd.Context(), opts, paths)
}
