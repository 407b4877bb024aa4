package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/memoryjob"
	"lcmd/internal/options"
	"lcmd/internal/state"
)

func newMemoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "memory",
		Short: "Audit MEMORY.md and lcmd's rewrites of it",
		Example: "  lcmd memory status    what the agent does not get to see\n" +
			"  lcmd memory diff      what the last rewrite changed\n" +
			"  lcmd memory revert    take it back",
		Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().Bool("json", false, "print the result as JSON")
	cmd.AddCommand(
		&cobra.Command{
			Use: "status", Short: "Show how much of each file its host loads",
			Example: "  lcmd memory status",
			Args:    arguments(cobra.NoArgs), RunE: memoryStatus,
		},
		&cobra.Command{
			Use: "log", Short: "List lcmd's rewrites",
			Example: "  lcmd memory log",
			Args:    arguments(cobra.NoArgs), RunE: memoryLog,
		},
		&cobra.Command{
			Use: "diff [ID]", Short: "Show a rewrite, by default the last",
			Example: "  lcmd memory diff\n  lcmd memory diff 8d7314eb    an id from `lcmd memory log`",
			Args:    arguments(cobra.MaximumNArgs(1)), RunE: memoryDiff,
		},
		&cobra.Command{
			Use: "revert [ID]", Short: "Take back a rewrite, and keep what was written since",
			Example: "  lcmd memory revert             the last rewrite that still stands\n" +
				"  lcmd memory revert 8d7314eb    an id from `lcmd memory log`",
			Args: arguments(cobra.MaximumNArgs(1)), RunE: memoryRevert,
		},
		newReviewCommand(),
	)
	return cmd
}

func withKeeper(cmd *cobra.Command, forChange bool, use func(*memoryjob.Keeper) error) error {
	return withState(cmd, forChange, func(cfg config.Config, st *state.State) error { return use(memoryjob.New(options.Memory(cfg), st)) })
}

func memoryStatus(cmd *cobra.Command, _ []string) error {
	return withKeeper(cmd, toRead, func(k *memoryjob.Keeper) error {
		files := k.Status()
		ok := !slices.ContainsFunc(files, func(f memoryjob.Standing) bool { return f.Error != "" })
		return showVerdict(cmd, ok, files, func(s display.Style) string {
			if len(files) == 0 {
				return display.Safe(fmt.Sprintf("There is no memory file at %s. LCMD_MEMORY_FILES names others.",
					strings.Join(k.Places(), " or "))) + "\n"
			}
			return s.MemoryStatus(files)
		})
	})
}

func memoryLog(cmd *cobra.Command, _ []string) error {
	return withKeeper(cmd, toRead, func(k *memoryjob.Keeper) error {
		commits, err := k.Log()
		if err != nil {
			return err
		}
		return show(cmd, commits, func(s display.Style) string {
			if len(commits) == 0 {
				return memoryjob.ErrNoRewrite.Error() + ".\n"
			}
			var text strings.Builder
			for _, c := range commits {
				text.WriteString(s.Commit(c, ""))
			}
			return text.String()
		})
	})
}

func memoryDiff(cmd *cobra.Command, args []string) error {
	return withKeeper(cmd, toRead, func(k *memoryjob.Keeper) error {
		commit, diff, err := k.Diff(strings.Join(args, ""))
		if err != nil {
			return nothingToDo(cmd, err)
		}
		value := struct {
			*memoryjob.Commit
			Diff string `json:"diff"`
		}{commit, diff}
		return show(cmd, value, func(s display.Style) string { return s.Commit(commit, diff) })
	})
}

func memoryRevert(cmd *cobra.Command, args []string) error {
	return withKeeper(cmd, toChange, func(k *memoryjob.Keeper) error {
		commit, err := k.Revert(cmd.Context(), strings.Join(args, ""))
		if err != nil {
			return nothingToDo(cmd, err)
		}
		return show(cmd, commit, func(s display.Style) string { return s.Committed("Restored", commit) })
	})
}

// nothingToDo reports an empty history as a result, and returns any other error.
func nothingToDo(cmd *cobra.Command, err error) error {
	if !errors.Is(err, memoryjob.ErrNoRewrite) {
		return err
	}
	return show(cmd, nil, func(display.Style) string { return "Nothing to do: no rewrite by lcmd stands.\n" })
}
