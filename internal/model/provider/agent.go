package provider

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lcmd/internal/model"
)

const (
	agentSetting       = "--agent"
	largestAgentOutput = 1 << 20
)

// Agent is a program that may act as well as answer. Unlike a command that
// stands in for a model, it is never started to find out whether it works.
type Agent struct {
	program program
	timeout time.Duration
}

// NewAgent checks a command line without running it. With readOnly it refuses
// any whose agent cannot be kept from changing things.
func NewAgent(line string, timeout time.Duration, readOnly bool) (*Agent, error) {
	words, err := splitWords(line, agentSetting)
	if err == nil && readOnly {
		words, err = restrict(words)
	}
	if err != nil {
		return nil, err
	}
	a := &Agent{words, timeout}
	if err := words.find(); err != nil {
		return nil, a.cannotRun(err)
	}
	return a, nil
}

// Name is the program's base name.
func (a *Agent) Name() string { return filepath.Base(a.program[0]) }

// Words are the program and all its arguments.
func (a *Agent) Words() []string { return slices.Clone(a.program) }

// Window is unlimited, as an agent manages its own context.
func (a *Agent) Window() int { return math.MaxInt32 }

// Complete runs the program once, on the prompt alone. It counts no tokens, as it cannot see them.
func (a *Agent) Complete(ctx context.Context, request model.Request) (model.Reply, error) {
	limited, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	got, err := a.program.run(limited, request, escapedAt, largestAgentOutput)
	switch {
	case err != nil && ctx.Err() != nil:
		return model.Reply{}, context.Cause(ctx)
	case err != nil && limited.Err() != nil:
		failure := fmt.Sprintf("%s timed out after %s, and was ended with its children; raise --timeout", a.Name(), a.timeout)
		return model.Reply{Failure: failure}, nil
	case errors.Is(err, errCannotRun):
		return model.Reply{}, a.cannotRun(err)
	case err != nil:
		return model.Reply{Failure: fmt.Sprintf("%s failed (%v)", a.Name(), err)}, nil
	case got.cutOff:
		return model.Reply{Failure: a.Name() + " was ended, as it wrote 1 MiB"}, nil
	}
	got.dropThoughts()
	if request.Schema != "" {
		got.text = unfence(got.text)
	}
	return model.Reply{Text: got.text}, nil
}

func (a *Agent) cannotRun(err error) error {
	return fmt.Errorf("%s %w; install it, or give its full path in %s", a.Name(), err, agentSetting)
}

// readOnlyFlags leave Claude Code 2.1 three tools that only read. A permission
// rule would not do: hooks, plugins, MCP servers and a project's settings all
// run programs of their own. An older version stops at a flag that it lacks.
var readOnlyFlags = []string{
	"--print", "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk",
	"--safe-mode", "--strict-mcp-config", "--setting-sources", "user", "--no-session-persistence",
}

// The flags of Claude Code that cannot undo readOnlyFlags.
var (
	harmlessSwitches = []string{"-p", "--print", "--bare", "--verbose", "--disable-slash-commands"}
	harmlessOptions  = []string{
		"--model", "--fallback-model", "--effort", "--max-turns", "--max-budget-usd",
		"--system-prompt", "--append-system-prompt", "--add-dir", "--output-format",
	}
)

// restrict returns a command line that can only read.
func restrict(words program) (program, error) {
	if name := filepath.Base(words[0]); name != "claude" {
		return nil, fmt.Errorf("--read-only is refused, as lcmd cannot keep %s from writing; it can only for `claude -p`", name)
	}
	for i := 1; i < len(words); i++ {
		flag, _, hasValue := strings.Cut(words[i], "=")
		isOption := slices.Contains(harmlessOptions, flag)
		valueFollows := !hasValue && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-")
		switch {
		case isOption && valueFollows:
			i++
		case isOption && hasValue, slices.Contains(harmlessSwitches, words[i]):
		default:
			return nil, fmt.Errorf("--read-only is refused with %q in %s, as that might let claude write; "+
				"it allows %s, and with one value each %s",
				flag, agentSetting, strings.Join(harmlessSwitches, ", "), strings.Join(harmlessOptions, ", "))
		}
	}
	return slices.Concat(words, readOnlyFlags), nil
}
