package gitfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lcmd/internal/text/prose"
)

// The git program is asked what its config, ignore and attribute rules say. Only commands
// that read are used. They start no hook and no filter, and no alias can stand in for them.

const errNoGit refusal = "git is not on the PATH, so the repository's rules cannot be read"

// gitTimeout ends a git that waits, as on a pipe that a config includes.
var gitTimeout = 30 * time.Second

// gitOptions outrank every config file. Reading the index would start the fsmonitor;
// before git 2.36, "false" would be taken for its name.
var gitOptions = []string{"--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}

// settingsVariables say where the user's own settings are. Any other variable of git's,
// such as the GIT_DIR of a hook that called us, could make it answer for something else.
var settingsVariables = []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM"}

// git asks about one work tree, which must be our user's: safe.directory is never overridden.
type git struct {
	root string
	// seenAs leads to root, maybe by a symlink that a condition in the config names.
	seenAs string
}

func (g git) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "GIT_") && !slices.Contains(settingsVariables, name)
	})
	// A service may run without HOME, yet the user's settings still apply.
	if os.Getenv("HOME") == "" {
		if account, err := user.Current(); err == nil {
			env = append(env, "HOME="+account.HomeDir)
		}
	}
	return append(env,
		"LC_ALL=C",
		"PWD="+g.seenAs, // git believes it only if it leads to the folder that it runs in
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(g.root),
		// A partial clone fetches what it lacks, by a program that its config names. Older releases know only the second.
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=",
	)
}

func (g git) ask(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", slices.Concat(gitOptions, args)...)
	cmd.Dir = g.root
	cmd.Env = g.environment()
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	answer, err := cmd.Output()
	complaint := prose.OneLine(stderr.String())
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, exec.ErrDot):
		return "", errNoGit
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s gave no answer in %v", args[0], gitTimeout)
	case strings.Contains(complaint, "unable to access"):
		// git only warns of rules that it cannot read, and answers without them.
		return "", fmt.Errorf("git %s: %s", args[0], complaint)
	case err != nil:
		return "", fmt.Errorf("git %s: %s: %w", args[0], complaint, err)
	}
	return string(answer), nil
}

func (g git) config() (config, error) {
	listed, err := g.ask("config", "-z", "--list")
	if err != nil {
		return nil, err
	}
	values := config{}
	for setting := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		key, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		values[key] = value
	}
	return values, nil
}

// isTopOfWorkTree fails where git does not accept the repository, whose config it then passes over in silence.
func (g git) isTopOfWorkTree() (bool, error) {
	answer, err := g.ask("rev-parse", "--is-inside-work-tree", "--show-prefix")
	return answer == "true\n\n", err
}

// ignores reports whether git would refuse to add an untracked file.
func (g git) ignores(name string) (bool, error) {
	// check-ignore rejects --literal-pathspecs. So "./" disarms a leading colon, and a name
	// with a wildcard is kept from the index, where it could match a tracked file.
	args := []string{"check-ignore", "--quiet"}
	if strings.ContainsAny(name, `*?[\`) {
		args = append(args, "--no-index")
	}
	_, err := g.ask(append(args, "--", "./"+name)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return false, nil
	}
	return true, err
}

// attributes holds those that are specified for a file: "set", "unset" or a value.
type attributes map[string]string

func (a attributes) isActive(key string) bool { return a[key] != "" && a[key] != "unset" }

func (g git) attributes(name string) (attributes, error) {
	answer, err := g.ask("check-attr", "-z", "--all", "--", name)
	if err != nil {
		return nil, err
	}
	found := attributes{}
	// Each is a path, a key and a value.
	for fields := strings.Split(answer, "\x00"); len(fields) >= 3; fields = fields[3:] {
		found[fields[1]] = fields[2]
	}
	return found, nil
}
