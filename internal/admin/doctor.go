package admin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"lcmd/compaction"
	"lcmd/internal/job/compactjob"
	"lcmd/internal/job/plugincheck"
	"lcmd/internal/memoryjob"
	"lcmd/internal/model"
	"lcmd/internal/options"
	"lcmd/internal/state"
	"lcmd/store"
	"lcmd/store/repair"
)

// Level says how bad a finding is.
type Level string

// The levels. Only Damage, which includes all that would fail a run, makes the doctor fail.
const (
	Sound   Level = "ok"
	Warning Level = "warning"
	Damage  Level = "damage"
	Mended  Level = "fixed"
)

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	// Conversation and Session are set if it concerns one.
	Conversation int64  `json:"conversation,omitempty"`
	Session      string `json:"session,omitempty"`
	Fixable      bool   `json:"fixable,omitempty"`
}

// Checkup is the doctor's report. Its JSON form is a public interface.
type Checkup struct {
	OK bool `json:"ok"`
	// Run is the number under which the journal has the fixes, if there were any.
	Run      int64     `json:"run,omitempty"`
	Findings []Finding `json:"findings"`
}

func (c *Checkup) add(check string, level Level, format string, args ...any) {
	c.Findings = append(c.Findings, Finding{Check: check, Level: level, Detail: fmt.Sprintf(format, args...)})
}

func (c *Checkup) count(level Level) (n int) {
	for _, f := range c.Findings {
		if f.Level == level {
			n++
		}
	}
	return n
}

// Doctor checks the database, its large files, the model, the memory files' repositories and file modes.
// With fix it mends what lineage proves.
func (o Operator) Doctor(ctx context.Context, fix bool) (c Checkup, err error) {
	start := time.Now()
	if err := o.checkDatabase(ctx, &c, fix); err != nil {
		if ctx.Err() != nil {
			return c, context.Cause(ctx)
		}
		c.add("database", Damage, "%v", err)
	}
	for _, misspelt := range o.Misspelt() {
		c.add("settings", Warning, "%s", misspelt)
	}
	if absence := plugincheck.Check(ctx, o.Config, start); absence != nil {
		c.add("plugin", Warning, "%s. %s", absence.Detail, strings.TrimSuffix(strings.Join(absence.Advice, " "), "."))
	}
	if o.State.HasErasures() {
		c.add("forget", Warning, "a `lcmd forget` is under way or was cut short; run it again")
	}
	o.checkModel(ctx, &c)
	o.checkMemory(&c)
	o.checkModes(&c)
	c.OK = c.count(Damage) == 0
	if c.Run != 0 {
		result := state.Result{OK: c.OK, Headline: "the doctor mended " + english.Plural(c.count(Mended), "fault", ""),
			Seconds: time.Since(start).Seconds()}
		err = o.State.FinishRun(c.Run, result, c)
	}
	return c, err
}

func (o Operator) checkDatabase(ctx context.Context, c *Checkup, fix bool) (err error) {
	db, err := repair.Open(ctx, o.DatabasePath, store.Options{ReadOnly: true})
	if o.hasNoDatabase(err) {
		c.add("database", Sound, "there is none at %s", o.DatabasePath)
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.CheckPages(ctx); err != nil {
		return err
	}
	audits, conversations, err := db.FullAudit(ctx)
	if err == nil && fix {
		audits, err = o.mend(ctx, c, db, audits)
	}
	if err != nil {
		return err
	}
	for _, a := range audits {
		for _, f := range a.Findings {
			level := Damage
			if f.IsWarning {
				level = Warning
			}
			c.addAudited(a, f, level)
		}
	}
	if c.count(Damage) == 0 {
		c.add("database", Sound, "%s: pages, lineage, contexts, counters and search rows of %s",
			db.Path(), english.Plural(conversations, "conversation", ""))
	}
	if err := o.checkPayloads(ctx, c, db.Reader); err != nil {
		return err
	}
	return o.checkTexts(ctx, c, db)
}

func (c *Checkup) addAudited(a *repair.Audit, f repair.Finding, level Level) {
	c.Findings = append(c.Findings, Finding{
		Check: string(f.Fault), Level: level, Detail: f.Detail, Conversation: a.ID,
		Session: a.Name(), Fixable: f.Mendable && level != Mended,
	})
}

// mend returns the audits as they are afterwards.
func (o Operator) mend(ctx context.Context, c *Checkup, reader *repair.DB, audits []*repair.Audit) (_ []*repair.Audit, err error) {
	due := slices.DeleteFunc(slices.Clone(audits), func(a *repair.Audit) bool {
		return !slices.ContainsFunc(a.Findings, func(f repair.Finding) bool { return f.Mendable })
	})
	if len(due) == 0 {
		return audits, nil
	}
	c.Run, err = o.State.BeginRun(state.Fix, time.Now())
	if err != nil {
		return nil, err
	}
	db, err := repair.Open(ctx, reader.Path(), compactjob.Journalled(o.State, c.Run))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	ids := make([]int64, len(due))
	for i, a := range due {
		ids[i] = a.ID
	}
	errs := o.whenQuiet(ctx, db, ids, func(i int, seen store.Presence) error {
		// The wait may have been long.
		if err := db.Refresh(ctx, due[i]); err != nil {
			return err
		}
		return db.Mend(ctx, seen, due[i])
	})
	for i, a := range due {
		if errs[i] != nil {
			c.addAudited(a, repair.Finding{Fault: "fix", Detail: fmt.Sprintf("not mended, as %v", errs[i])}, Warning)
			continue
		}
		for _, f := range a.Findings {
			if f.Mendable {
				c.addAudited(a, f, Mended)
			}
		}
		if err := o.State.Unmark(state.Damaged, state.Subject{Database: db.Path(), Conversation: a.ID}); err != nil {
			return nil, err
		}
	}
	audits, _, err = reader.FullAudit(ctx)
	return audits, err
}

// checkTexts finds summaries that say too little. Their sources are all there, so that is no damage.
func (o Operator) checkTexts(ctx context.Context, c *Checkup, db *repair.DB) error {
	var degraded []string
	err := db.EachSummary(ctx, func(w store.Summary) {
		if compaction.IsDegraded(w) {
			degraded = append(degraded, w.ID)
		}
	})
	if degraded != nil {
		cure := "a run rewrites those of active conversations"
		if o.Model.IsBuiltin() {
			cure += " once LCM_SUMMARY_MODEL is set"
		}
		const named = 5
		names := slices.Clone(degraded[:min(len(degraded), named)])
		if len(degraded) > named {
			names = append(names, "others")
		}
		c.add("degraded_summaries", Warning, "%s truncated, a refusal or no shorter than the source (%s); %s",
			english.Plural(len(degraded), "summary is", "summaries are"), english.WordSeries(names, "and"), cure)
	}
	return err
}

func (o Operator) checkModel(ctx context.Context, c *Checkup) {
	connector := model.NewConnector(options.Models(o.Config))
	models, err := connector.Connect(ctx)
	switch {
	case err != nil:
		c.add("model", Damage, "%v", err)
		return
	case connector.NotInherited() != "":
		c.add("model", Sound, "builtin serves. %s", strings.TrimSuffix(connector.NotInherited(), "."))
	case models == nil:
		c.add("model", Sound, "builtin needs none")
	default:
		c.add("model", Sound, "%s answers, with a window of %d tokens", models[0].Name(), models[0].Window())
	}
	for _, note := range connector.Notes() {
		c.add("model", Sound, "%s", strings.TrimSuffix(note, "."))
	}
	for _, err := range connector.Unusable() {
		c.add("model", Warning, "%v", err)
	}
}

func (o Operator) checkMemory(c *Checkup) {
	keeper := memoryjob.New(options.Memory(o.Config), o.State)
	for _, f := range keeper.Status() {
		switch {
		case f.Error != "":
			c.add("memory", Damage, "%s: %s", f.Path, f.Error)
		case f.Untrusted:
			c.add("memory", Warning, "OpenClaw has marked %s as untrusted, and no longer loads it", f.Path)
		case f.AtRisk:
			c.add("memory", Warning,
				"%s has changed since the agent last wrote it, so OpenClaw will stop trusting it at the next write", f.Path)
		case f.Warning != "":
			c.add("memory", Warning, "%s", f.Warning)
		case f.Load.Size > f.Load.Limit:
			c.add("memory", Warning, "%s loads only part of %s; see `lcmd memory status`", f.Host, f.Path)
		}
	}
	for _, d := range keeper.Destinations() {
		switch {
		case d.Err != nil:
			c.add("git", Damage, "%s: %v", d.Path, d.Err)
		case d.Repository != "" && d.Why != "":
			c.add("git", Warning, "rewrites of %s go to lcmd's audit repository, as %s", d.Path, d.Why)
		case d.Why != "":
			c.add("git", Sound, "rewrites of %s go to lcmd's audit repository, as %s", d.Path, d.Why)
		default:
			c.add("git", Sound, "rewrites of %s are committed in %s", d.Path, d.Repository)
		}
	}
}

// checkModes warns of files with conversations or keys that other users may open.
func (o Operator) checkModes(c *Checkup) {
	database, _ := filepath.EvalSymlinks(o.DatabasePath)
	paths := []string{o.LargeFilesDir, o.StateDir}
	if o.SettingsAreExposed() {
		paths = append(paths, o.EnvFile)
	}
	if database != "" {
		paths = append([]string{database, database + "-wal"}, paths...)
	}
	before := len(c.Findings)
	o.checkOwners(c)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
			private := fs.FileMode(0o600)
			if info.IsDir() {
				private = 0o700
			}
			c.add("permissions", Warning, "%s may hold secrets, and has mode %04o; chmod it to %04o", path, info.Mode().Perm(), private)
		}
	}
	if len(c.Findings) == before {
		c.add("permissions", Sound, "only their owner can open the database and lcmd's private files")
	}
}
