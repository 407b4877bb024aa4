package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	var f runFlags
	root := &cobra.Command{
		Use:   "lcmd",
		Short: "Look after an AI agent's memory overnight",
		Long: "lcmd summarizes idle conversations in lossless-claw's database, and keeps every original.\n" +
			"It cleans MEMORY.md in place, with every rewrite a git commit.\n" +
			"It finds OpenClaw's settings by itself, and is safe beside a running gateway.",
		Example: "  lcmd demo                    see a night's work on a sample\n" +
			"  lcmd --run-now --dry-run     show what tonight's run would do\n" +
			"  lcmd --run-now               do it\n" +
			"  lcmd install                 do it each night at 04:00 UTC\n" +
			"  lcmd install --claude-code   the same, with Claude Code's sessions and memory",
		Args:          arguments(cobra.NoArgs),
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case f.runNow && f.ifDue:
				return runIfDue(cmd, f)
			case f.runNow, f.dryRun:
				return runNight(cmd, f)
			case cmd.Flags().NFlag() > 0:
				return usageError{errors.New("these flags belong to a run; add --run-now")}
			}
			return cmd.Help()
		},
	}
	flags := root.Flags()
	flags.BoolVar(&f.runNow, "run-now", false, "do one nightly run")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the plan, its model calls and tokens, and write nothing")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print nothing unless something fails")
	flags.BoolVar(&f.ifDue, "if-due", false, "do nothing unless a time on LCMD_SCHEDULE has passed since the last run")
	flags.BoolVar(&f.keepTrying, "keep-trying", false, "wait for a server that is down for all of LCMD_MAX_RUN_TIME, not 30 seconds")
	flags.Bool("json", false, "print the report as JSON")
	flags.BoolVar(&f.includeArchived, "include-archived", false, "compact archived conversations too")
	flags.StringVar(&f.only, "only", "", "do one `job`: compaction or memory")
	flags.StringVar(&f.session, "session", "", "compact only the sessions whose key or id matches this `glob`")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageError{fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())}
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Setting up:", newDemoCommand(), newConfigCommand(), newInstallCommand(), newUninstallCommand(), newServeCommand())
	group("In the morning:", newStatusCommand(), newReportCommand(), newMemoryCommand(),
		newDoctorCommand(), newUndoCommand(), newForgetCommand(), newBackupCommand())
	group("Recall:", newBriefCommand(), newSessionsCommand(), newGrepCommand(), newDescribeCommand(), newExpandCommand(),
		newAskCommand(), newContextCommand(), newMCPCommand())
	group("Capture and batch work:", newImportCommand(), newHookCommand(), newMapCommand())
	root.AddCommand(strayHooks()...)
	addVersion(root)
	defer addCompletion(root)
	return root
}

// arguments makes the error of an argument check a usage error that says what was expected.
func arguments(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		err := check(cmd, args)
		switch {
		case err == nil:
			return nil
		case !cmd.HasSubCommands():
			err = fmt.Errorf("got %s, but the usage is `%s`", english.Plural(len(args), "argument", ""),
				strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		case !cmd.HasParent() && (args[0] == "run" || args[0] == "run-now"):
			err = fmt.Errorf("%w, but `lcmd --run-now` does a run", err)
		default:
			cmd.SuggestionsMinimumDistance = 2
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				err = fmt.Errorf("%w (did you mean %s?)", err, strings.Join(near, " or "))
			}
		}
		return cmd.FlagErrorFunc()(cmd, err)
	}
}
