// Package plugincheck finds out whether OpenClaw runs without lossless-claw, and words what that means for its owner.
package plugincheck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"lcmd/internal/config"
	"lcmd/internal/host/openclaw"
	"lcmd/store"
	"lcmd/store/history"
)

// State says why the plugin stores nothing.
type State string

// The states. Missing is a way to use lcmd, and the others are faults.
const (
	Missing    State = "missing"
	Stopped    State = "stopped"
	NotLoading State = "not_loading"
)

// Absence says why lossless-claw is not at work. Its JSON form is a public interface.
type Absence struct {
	State State `json:"state"`
	// Detail is a clause, and Advice has whole sentences.
	Detail string   `json:"detail"`
	Advice []string `json:"advice"`
}

// Check returns nil if the plugin is at work, if there is no OpenClaw, or if the database cannot be read.
func Check(ctx context.Context, cfg config.Config, now time.Time) *Absence {
	c := check{Config: cfg, now: now}
	err := c.readDatabase(ctx)
	c.hasNoDatabase = store.IsAbsent(err)
	if err != nil && !c.hasNoDatabase || c.stored.IsZero() && !cfg.OpenClaw.IsInstalled() {
		return nil
	}
	state, detail := c.state()
	if state == "" {
		return nil
	}
	return &Absence{State: state, Detail: detail, Advice: c.advice(state)}
}

type check struct {
	config.Config
	now time.Time
	// stored is the time of the plugin's last message, and setUp when it prepared the database. Either may be zero.
	stored, setUp time.Time
	hasNoDatabase bool
}

func (c *check) readDatabase(ctx context.Context) error {
	db, err := history.Open(ctx, c.DatabasePath, history.Options{})
	if err != nil {
		return err
	}
	defer db.Close()
	c.stored, err = db.LastIngested(ctx)
	if err != nil {
		return err
	}
	c.setUp, err = db.SetUp(ctx)
	return err
}

func (c check) state() (State, string) {
	const stopped = "the gateway's ingestion has stopped: "
	engine := c.OpenClaw.ContextEngine()
	switch {
	case c.Enabled && engine == openclaw.PluginName:
		if why := c.whyNotLoading(); why != "" {
			return NotLoading, "lossless-claw is selected in openclaw.json, but is not loading: " + why
		}
	case c.stored.IsZero() && !c.Enabled:
		return Missing, "OpenClaw's lossless-claw plugin is switched off"
	case c.stored.IsZero():
		return Missing, "OpenClaw runs without the lossless-claw plugin, which is not installed or not selected"
	case !c.Enabled:
		return Stopped, stopped + "lossless-claw is switched off"
	case engine != "":
		return Stopped, stopped + fmt.Sprintf("plugins.slots.contextEngine is %q, not lossless-claw", engine)
	case !c.missedTurn().IsZero():
		return Stopped, stopped + "plugins.slots.contextEngine no longer selects lossless-claw"
	}
	return "", ""
}

func (c check) whyNotLoading() string {
	if c.hasNoDatabase {
		return "it has made no database at " + c.DatabasePath
	}
	if missed := c.missedTurn(); !missed.IsZero() {
		return "it has not stored what was said to the agent " + humanize.RelTime(missed, c.now, "ago", "from now")
	}
	return ""
}

// missedTurn returns the time of a turn that the plugin should have stored by now, or zero.
func (c check) missedTurn() time.Time {
	isStored := func(key string) bool { return c.Compaction.Covers(store.Conversation{SessionKey: key}) }
	since := cmp.Or(c.stored, c.setUp)
	// The database has whole seconds.
	return c.OpenClaw.SpokenSince(since.Add(time.Second), isStored)
}

func (c check) advice(state State) []string {
	works := "Without it, lcmd still cleans MEMORY.md, and keeps, searches and summarizes OpenClaw's history."
	if agents := c.OpenClaw.AgentsFolder(); !c.ImportsNightly(agents) {
		paths := strings.Join(append(slices.Clone(c.ImportPaths), agents), ",")
		works += " `lcmd import` reads that once. Each run does if you put LCMD_IMPORT_PATHS=" + paths + " into " + c.EnvFile + "."
	}
	needs := "Only with the plugin does the agent get the summaries in its prompt. "
	if state == NotLoading {
		return []string{works, needs + "Restart the gateway if you have just selected it; `openclaw plugins doctor` shows why it fails."}
	}
	return []string{works, needs + "`openclaw plugins install @martian-engineering/lossless-claw` installs it, " +
		"and plugins.slots.contextEngine selects it. It goes on with what lcmd has imported."}
}
