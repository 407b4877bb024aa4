package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/env"
)

// Settings are what an installation saves for the timer.
type Settings struct {
	Values map[string]string
	// Mask returns a value as it may be shown.
	Mask func(name, value string) string
	// Warnings is asked again after the installation, which may have mended the cause of one.
	Warnings func() []string
	// Folders are made if they are missing, as the settings name them.
	Folders []string
	// Notes say what the settings bring about.
	Notes []string
}

func (s Settings) masked() string {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		lines.WriteString(env.Assign(name, s.Mask(name, s.Values[name])).Text + "\n")
	}
	return lines.String()
}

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
	settings Settings
	// settingsText is the settings file as it is to be.
	settingsText string
	obstacle     error
}

// NewPlan plans a timer that starts program, and changes nothing.
// With no method given, it takes the one in use, or else the best that works here.
func NewPlan(ctx context.Context, opts Options, program string, settings Settings, method Method) (*Plan, error) {
	j, err := newJob(opts, program)
	if err != nil {
		return nil, err
	}
	file, err := readSettingsFile(opts.EnvFile)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Schedule:     opts.Schedule.Words(),
		NextRun:      opts.Schedule.Next(time.Now()),
		job:          j,
		settings:     settings,
		settingsText: file.with(settings.Values),
	}
	p.Method, p.obstacle = choose(ctx, opts.Places, method)
	if strings.Contains(j.program, "/go-build") {
		p.obstacle = errors.New("this lcmd was started by `go run`, and will be gone by tonight; use `make install` or `go install` first")
	}
	if unit := (userUnits{opts.Places}).handWritten(); unit != "" && p.Method == Systemd {
		p.obstacle = fmt.Errorf("%s was not written by `lcmd install`, and would be lost; move it away first", unit)
	}
	timerFiles, err := timerFor(p.Method, opts.Places).files(j)
	p.Files = append([]File{{opts.EnvFile, settings.masked()}}, timerFiles...)
	p.Notes = p.advice()
	if p.obstacle != nil {
		p.Notes = append(p.Notes, fmt.Sprintf("This cannot be installed now: %v.", p.obstacle))
	}
	return p, err
}

// newJob refuses what no timer can start.
func newJob(opts Options, program string) (job, error) {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return job{}, fmt.Errorf("find lcmd's own path: %w", err)
	}
	for _, path := range []string{program, opts.Home, opts.EnvFile, opts.StateDir} {
		if strings.ContainsFunc(path, unicode.IsControl) || !utf8.ValidString(path) {
			return job{}, fmt.Errorf("a timer cannot be given the path %q, as it is not one line of text", path)
		}
	}
	if opts.Schedule.CheckMinutes() == nil {
		return job{}, fmt.Errorf("LCMD_SCHEDULE is %q, but a timer fires at most once a minute; use `lcmd serve`", opts.Schedule)
	}
	return job{opts, program}, nil
}

func (p *Plan) advice() []string {
	return slices.Concat(p.settings.Notes, timerFor(p.Method, p.job.Places).advice(), p.settings.Warnings())
}

func choose(ctx context.Context, places env.Places, asked Method) (Method, error) {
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
	for _, folder := range p.settings.Folders {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	if err := write(File{p.job.EnvFile, p.settingsText}, 0o600); err != nil {
		return err
	}
	// The first run is the next one on the schedule, not one that was missed before there was a timer.
	if len(Find(ctx, p.job.Options)) == 0 {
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
	for _, other := range Find(ctx, p.job.Options) {
		if other != p.Method {
			p.Notes = append(p.Notes, fmt.Sprintf("There is also %s. Runs never overlap, but one of the two is enough.", other.Words()))
		}
	}
	return err
}
