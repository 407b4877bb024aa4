// Package install hands the nightly run to the machine's own timer, takes it
// back, and finds out which timer has it.
package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"lcmd/internal/env"
	"lcmd/internal/files"
	"lcmd/internal/text/prose"
	"lcmd/scheduler"
	"lcmd/systemd"
)

// Method is a way in which lcmd is started each night.
type Method string

// The methods. Only the first three can be installed.
const (
	Systemd     Method = "systemd"
	Cron        Method = "cron"
	Launchd     Method = "launchd"
	SystemUnits Method = "system"
	Serve       Method = "serve"
)

// Methods are those that can be installed.
var Methods = []Method{Systemd, Cron, Launchd}

// Words names the method in a sentence.
func (m Method) Words() string {
	return map[Method]string{
		Systemd: "a systemd user timer", Cron: "a crontab line", Launchd: "a launchd agent",
		SystemUnits: "a systemd system unit", Serve: "a running `lcmd serve`",
	}[m]
}

// Options say where lcmd's files are, and when it is to run.
type Options struct {
	env.Places
	StateDir, DatabasePath string
	Schedule               scheduler.Schedule
}

// File is something that an installation writes.
type File struct {
	// Path is "crontab" for a line in the user's crontab.
	Path    string `json:"path"`
	Content string `json:"content"`
}

// timer is one of the machine's ways to start a program at set times.
type timer interface {
	// check says why it cannot be used here.
	check(ctx context.Context) error
	files(j job) ([]File, error)
	add(ctx context.Context, files []File) error
	// remove returns what it removed, which is nothing if nothing was installed.
	remove(ctx context.Context) ([]string, error)
	isActive(ctx context.Context) bool
	// advice says what else the user must do for it to fire.
	advice() []string
}

func timerFor(m Method, places env.Places) timer {
	switch m {
	case Cron:
		return crontab{places.Home}
	case Launchd:
		return agentOf(places)
	}
	return userUnits{places}
}

// Paths lists the files that an installation writes, by any method.
func Paths(places env.Places) []string {
	units := userUnits{places}
	return []string{places.EnvFile, units.path(systemd.Service), units.path(systemd.Timer), units.link(), string(agentOf(places))}
}

// job is what a timer is to start.
type job struct {
	Options
	program string
}

// variables are all that the job needs to find the rest of its settings.
func (j job) variables() []string {
	return []string{"HOME=" + j.Home, env.FileVariable + "=" + j.EnvFile}
}

// checking is the command for a timer that cannot follow the schedule itself, and calls more often.
func (j job) checking() []string { return []string{j.program, "--run-now", "--if-due", "--quiet"} }

// removeTimers takes out every installed timer but the one to keep, if any, and returns what it removed.
func removeTimers(ctx context.Context, places env.Places, keep Method) (removed []string, err error) {
	for _, m := range Methods {
		if m != keep {
			gone, failure := timerFor(m, places).remove(ctx)
			removed = append(removed, gone...)
			err = errors.Join(err, failure)
		}
	}
	return removed, err
}

func write(f File, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	return files.Replace(f.Path, []byte(f.Content), mode)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

var errNoCommand = errors.New("is not on the PATH")

// call runs one of the system's tools. Its error has what the tool said.
func call(ctx context.Context, input string, command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	var stderr bytes.Buffer
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s %w", command[0], errNoCommand)
	case err != nil:
		said := prose.OneLine(stderr.String())
		return "", fmt.Errorf("`%s` failed (%s)", strings.Join(command, " "), cmp.Or(said, err.Error()))
	}
	return string(out), nil
}
