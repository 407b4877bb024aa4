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
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"lcmd/internal/config"
	"lcmd/internal/files"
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

func timerFor(m Method, places config.Places) timer {
	switch m {
	case Cron:
		return crontab{places.Home}
	case Launchd:
		return agentOf(places)
	}
	return userUnits{places}
}

// Paths lists the files that an installation writes, by any method.
func Paths(places config.Places) []string {
	units := userUnits{places}
	return []string{places.EnvFile, units.path(systemd.Service), units.path(systemd.Timer), units.link(), string(agentOf(places))}
}

// job is what a timer is to start.
type job struct {
	config.Config
	program string
}

// env is all that the job needs to find the rest of its settings.
func (j job) env() []string { return []string{"HOME=" + j.Home, config.FileVariable + "=" + j.EnvFile} }

// checking is the command for a timer that cannot follow the schedule itself, and calls more often.
func (j job) checking() []string { return []string{j.program, "--run-now", "--if-due", "--quiet"} }

// Plan is an installation. It holds no secret that can be printed.
type Plan struct {
	Method   Method    `json:"method"`
	Schedule string    `json:"schedule"`
	NextRun  time.Time `json:"next_run"`
	// Files starts with the settings, in which the secrets are masked.
	Files []File `json:"files"`
	// Replaced is what an earlier installation by another method had left.
	Replaced []string `json:"replaced,omitempty"`
	Notes    []string `json:"notes,omitempty"`

	job      job
	settings string
	obstacle error
}

// NewPlan changes nothing. With no method given, it takes the one in use, or else the best that works here.
func NewPlan(ctx context.Context, cfg config.Config, method Method) (*Plan, error) {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, fmt.Errorf("find lcmd's own path: %w", err)
	}
	for _, path := range []string{program, cfg.Home, cfg.EnvFile, cfg.StateDir} {
		if strings.ContainsFunc(path, unicode.IsControl) || strings.ToValidUTF8(path, "") != path {
			return nil, fmt.Errorf("a timer cannot be given the path %q, as it is not one line of text", path)
		}
	}
	if cfg.Schedule.CheckMinutes() == nil {
		return nil, fmt.Errorf("LCMD_SCHEDULE is %q, but a timer fires at most once a minute; use `lcmd serve`", cfg.Schedule)
	}
	p := &Plan{Schedule: cfg.Schedule.Words(), NextRun: cfg.Schedule.Next(time.Now()), job: job{cfg, program}}
	p.Method, p.obstacle = choose(ctx, cfg.Places, method)
	if strings.Contains(program, "/go-build") {
		p.obstacle = errors.New("this lcmd was started by `go run`, and will be gone by tonight; use `make install` or `go install` first")
	}
	if unit := (userUnits{cfg.Places}).handWritten(); unit != "" && p.Method == Systemd {
		p.obstacle = fmt.Errorf("%s was not written by `lcmd install`, and would be lost; move it away first", unit)
	}
	var masked string
	if p.settings, masked, err = cfg.Installed(); err != nil {
		return nil, err
	}
	timerFiles, err := timerFor(p.Method, cfg.Places).files(p.job)
	p.Files = append([]File{{cfg.EnvFile, masked}}, timerFiles...)
	if p.Notes = p.advice(); p.obstacle != nil {
		p.Notes = append(p.Notes, fmt.Sprintf("This cannot be installed now: %v.", p.obstacle))
	}
	return p, err
}

func (p *Plan) advice() []string {
	return append(timerFor(p.Method, p.job.Places).advice(), p.job.Warnings()...)
}

func choose(ctx context.Context, places config.Places, asked Method) (Method, error) {
	if asked != "" {
		return asked, timerFor(asked, places).check(ctx)
	}
	candidates := []Method{Systemd, Cron}
	if runtime.GOOS == "darwin" {
		candidates[0] = Launchd
	}
	if i := slices.IndexFunc(Methods, func(m Method) bool { return timerFor(m, places).isActive(ctx) }); i >= 0 {
		// Another method beside it would run twice.
		return Methods[i], timerFor(Methods[i], places).check(ctx)
	}
	var reasons []string
	for _, m := range candidates {
		err := timerFor(m, places).check(ctx)
		if err == nil {
			return m, nil
		}
		reasons = append(reasons, err.Error())
	}
	return candidates[0], fmt.Errorf("%s; install cron, or keep `lcmd serve` running", strings.Join(reasons, ", and "))
}

// Apply carries out the plan, in place of any earlier installation.
func (p *Plan) Apply(ctx context.Context) error {
	if p.obstacle != nil {
		return p.obstacle
	}
	if err := prepareState(ctx, p.job.StateDir); err != nil {
		return err
	}
	if err := write(File{p.job.EnvFile, p.settings}, 0o600); err != nil {
		return err
	}
	// The first run is the next one on the schedule, not one that was missed before there was a timer.
	if len(Find(ctx, p.job.Config)) == 0 {
		if err := Stamp(p.job.StateDir).Write(time.Now()); err != nil {
			return err
		}
	}
	if err := timerFor(p.Method, p.job.Places).add(ctx, p.Files[1:]); err != nil {
		return err
	}
	var err error
	p.Replaced, err = removeTimers(ctx, p.job.Places, p.Method)
	p.Notes = p.advice()
	for _, other := range Find(ctx, p.job.Config) {
		if other != p.Method {
			p.Notes = append(p.Notes, fmt.Sprintf("There is also %s. Runs never overlap, but one of the two is enough.", other.Words()))
		}
	}
	return err
}

// removeTimers takes out every installed timer but those to keep, and returns what it removed.
func removeTimers(ctx context.Context, places config.Places, keep ...Method) (removed []string, err error) {
	for _, m := range Methods {
		if !slices.Contains(keep, m) {
			gone, failure := timerFor(m, places).remove(ctx)
			removed, err = append(removed, gone...), errors.Join(err, failure)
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
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(input), &stderr, append(os.Environ(), "LC_ALL=C")
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s %w", command[0], errNoCommand)
	case err != nil:
		said := strings.Join(strings.Fields(stderr.String()), " ")
		return "", fmt.Errorf("`%s` failed (%s)", strings.Join(command, " "), cmp.Or(said, err.Error()))
	}
	return string(out), nil
}
