package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"

	"lcmd/internal/brief"
	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/ingest"
	"lcmd/internal/options"
	"lcmd/internal/sessionkey"
	"lcmd/store"
)

// hookInput is what Claude Code writes to a hook's standard input.
type hookInput struct {
	ingest.Session
	ID string `json:"session_id"`
}

// No error of a hook is a usageError: Claude Code takes the status 2 as an order to block.
func newHookCommand() *cobra.Command {
	hook := &cobra.Command{
		Use:   "hook pre-compact|session-start|session-end",
		Short: "Capture and restore Claude Code sessions",
		Long: "Claude Code runs these commands, with a JSON object on standard input. The plugin folder registers them.\n" +
			"None of them exits with status 2, which would block the host, or waits long for a locked database.",
		Example: "  claude --plugin-dir ./plugin\n" +
			"  echo '{\"cwd\": \".\"}' | lcmd hook session-start\n" +
			"  lcmd brief      see what a new session would be given",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			return fmt.Errorf("there is no hook %q; it must be pre-compact, session-start or session-end", args[0])
		},
	}
	hook.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	var include func() ([]sessionkey.Pattern, error)
	start := hookCommand("session-start", "SessionStart", "Give a new session its briefing",
		func(cmd *cobra.Command, cfg config.Config, in hookInput) error {
			patterns, err := include()
			if err != nil {
				return err
			}
			return giveBriefing(cmd, cfg, in, patterns)
		})
	include = addInclude(start)
	hook.AddCommand(start,
		hookCommand("pre-compact", "PreCompact", "Store a session's messages before the host compacts them", captureSession),
		hookCommand("session-end", "SessionEnd", "Store a session's messages when it, or a turn of it, ends", captureSession))
	return hook
}

// strayHooks are reached by `lcmd --unknown hook pre-compact`, in which cobra takes the word hook for the flag's value.
func strayHooks() []*cobra.Command {
	hook := newHookCommand()
	strays := slices.Clone(hook.Commands())
	hook.RemoveCommand(strays...)
	for _, stray := range strays {
		stray.Hidden = true
		stray.SetFlagErrorFunc(hook.FlagErrorFunc())
	}
	return strays
}

func hookCommand(name, event, short string, do func(*cobra.Command, config.Config, hookInput) error) *cobra.Command {
	return &cobra.Command{
		Use: name, Aliases: []string{event, strings.ToLower(event), strings.ReplaceAll(name, "-", "_")}, Short: short,
		Example: `  echo '{"transcript_path": "session.jsonl", "cwd": "."}' | lcmd hook ` + name,
		Args:    arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withoutStatus2(func() error {
				in, err := readHookInput(cmd.InOrStdin())
				if err != nil {
					return err
				}
				// A call of our own is no work on a project. Its prompt may hold anyone's messages, and it is to have no history.
				cfg, err := config.Load(startEnvironment)
				if err != nil || cfg.Nested {
					return err
				}
				return do(cmd, cfg, in)
			})
		},
	}
}

// withoutStatus2 turns a panic into an error, and any other crash of the runtime into a signal.
func withoutStatus2(do func() error) (err error) {
	debug.SetTraceback("crash")
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return do()
}

func readHookInput(stdin io.Reader) (in hookInput, err error) {
	if file, ok := stdin.(*os.File); !ok || !display.IsTerminal(file) {
		// The decoder stops after the object, so the host need not close the pipe.
		err = json.NewDecoder(unicode.UTF8BOM.NewDecoder().Reader(stdin)).Decode(&in)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return in, fmt.Errorf("standard input is not a hook's JSON object: %w", err)
	}
	in.Session, err = in.Located()
	return in, err
}

// preparingTime fits, with the wait for a lock, into the 1.5 seconds that the end of a session has.
const preparingTime = 400 * time.Millisecond

func captureSession(cmd *cobra.Command, cfg config.Config, in hookInput) error {
	if in.Transcript == "" {
		return errors.New("standard input has no transcript_path")
	}
	report, err := ingest.Capture(cmd.Context(), options.Ingest(cfg), in.Session)
	if errors.Is(err, store.ErrLocked) {
		cmd.PrintErrln("lcmd: the database is locked, so the next hook or nightly run will store this session")
		return nil
	}
	if grown := report.GrownIDs(); grown != nil {
		ctx, cancel := context.WithTimeout(cmd.Context(), preparingTime)
		defer cancel()
		_ = brief.TendWithSecrets(ctx, options.Brief(cfg), grown) // a briefing reads for itself what is missing
	}
	return errors.Join(append(report.Faults(), err)...)
}

func giveBriefing(cmd *cobra.Command, cfg config.Config, in hookInput, include []sessionkey.Pattern) error {
	request := brief.Request{Project: in.Project(), Session: in.ID, Include: include, IsHurried: true}
	b, err := brief.Write(cmd.Context(), options.Brief(cfg), request)
	if store.IsAbsent(err) {
		return nil
	}
	if errors.Is(err, store.ErrLocked) {
		cmd.PrintErrln("lcmd: the database is locked, so this session starts without its project's history")
		return nil
	}
	if err != nil || b.Text == "" {
		return err
	}
	if b.ProjectHasChanged {
		_ = ingest.NoteProject(cmd.Context(), options.Ingest(cfg), in.Session) // the end of the session does it too
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	output := map[string]string{"hookEventName": "SessionStart", "additionalContext": b.Text}
	return encoder.Encode(map[string]any{"hookSpecificOutput": output})
}
