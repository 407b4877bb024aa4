package forget

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"lcmd/store"
	"lcmd/store/history"
)

// Copy is a place that lcmd leaves alone, and that holds what was forgotten or may hold it.
type Copy struct {
	What string `json:"what"`
	// Where has paths, or the ids of sessions.
	Where []string `json:"where,omitempty"`
}

var transcriptsOf = map[string]string{
	store.HostClaudeCode: "Claude Code's transcripts, usually in ~/.claude/projects, and its history.jsonl",
	store.HostCodex:      "Codex CLI's transcripts, usually in ~/.codex/sessions or archived_sessions, and its history.jsonl",
	store.HostGemini:     "Gemini CLI's transcripts, usually in ~/.gemini/tmp",
	store.HostPi:         "pi's transcripts, usually in ~/.pi/agent/sessions",
}

// transcripts names the hosts' own records of the sessions in a plan.
func (w work) transcripts(p *Plan) (copies []Copy) {
	byHost := map[string][]string{}
	for _, c := range p.Conversations {
		for _, s := range c.Sessions {
			byHost[s.Host] = append(byHost[s.Host], s.ID)
		}
	}
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		what, isKnown := transcriptsOf[host]
		if !isKnown {
			what = "OpenClaw's logs, and its transcripts in " + w.AgentsDir
		}
		copies = append(copies, Copy{What: what, Where: slices.Compact(slices.Sorted(slices.Values(byHost[host])))})
	}
	if copies == nil {
		return []Copy{{What: "Any host's transcripts that hold it"}}
	}
	return copies
}

// unseenTranscripts names the conversations for which lcmd could not tell what a reset would import.
func (w work) unseenTranscripts(p *Plan) []Copy {
	var names []string
	for _, c := range p.Conversations {
		if !c.IsLeft && w.gateway.mayGoOnUnseen(c.conversation) {
			names = append(names, c.Session)
		}
	}
	return copyIn(names, "Transcripts that lcmd does not read; since OpenClaw 2026.7.2, a /reset imports their last turns again")
}

// copyIn returns nothing if there is no such place.
func copyIn(places []string, what string) []Copy {
	if places == nil {
		return nil
	}
	return []Copy{{What: what, Where: places}}
}

// memoryFiles names the memory files and the notes beside them that pass a test or, with none, the memory files.
func (w work) memoryFiles(holds func(string) bool) []Copy {
	found := holding(w.MemoryFiles, func(string) bool { return true })
	if holds != nil {
		notes := slices.Clone(found)
		for _, path := range found {
			notes = slices.Concat(notes, matching(filepath.Dir(path), "*.md"), matching(filepath.Dir(path), "memory/*.md"))
		}
		found = holding(slices.Compact(slices.Sorted(slices.Values(notes))), holds)
	}
	history := Copy{What: "The git history of a memory file that ever held it", Where: matching(w.StateDir, "audit/*")}
	switch {
	case found == nil:
		return []Copy{history}
	case holds == nil:
		return []Copy{{What: "Whatever the agent wrote of it in a memory file", Where: found}, history}
	}
	return []Copy{{What: "Memory files and notes that hold it", Where: found}, history}
}

// backups names the copies that lie beside the database, as lossless-claw's own do.
func (w work) backups() []Copy {
	database := w.db.Path()
	stem := strings.TrimSuffix(database, filepath.Ext(database))
	beside := slices.DeleteFunc(matching(filepath.Dir(database), "*.bak"), func(path string) bool { return !strings.HasPrefix(path, stem) })
	return []Copy{{What: "Backups of the database, such as those of `lcmd backup`", Where: beside}}
}

// batches names those that a provider holds. One that is at work cannot be deleted.
func (w work) batches() ([]Copy, error) {
	batches, err := w.State.Batches()
	var names []string
	for _, b := range batches {
		names = append(names, cmp.Or(b.ID, b.Name)+" at "+b.Server)
	}
	return copyIn(names, "Batches that a model's provider holds, until the first run after they end"), err
}

// outOfSight names those of the gateway's payloads that lie where lcmd cannot see them, as in a container.
func (w work) outOfSight(files []history.File) []Copy {
	var paths []string
	for _, f := range files {
		if w.folders().IsOutOfSight(f) {
			paths = append(paths, f.Location)
		}
	}
	return copyIn(paths, "Payload files that lcmd cannot find; LCM_LARGE_FILES_DIR names their folder")
}
