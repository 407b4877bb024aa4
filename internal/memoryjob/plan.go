package memoryjob

import (
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"lcmd/internal/host/openclaw"
	"lcmd/memoryfile"
)

// circumstances returns what the plans for this file depend on.
func (o *opened) circumstances() memoryfile.Circumstances {
	_, limit := o.limit()
	return memoryfile.Circumstances{
		Now: time.Now(), Protected: o.record.Protected, Review: o.record.Review,
		Limit: limit, Archive: o.archiveForMoves(), IsSecret: o.secretTest(), Note: o.note,
	}
}

// archiveForMoves returns "" unless the file is known not to be untrusted.
// OpenClaw trusts a new file, so a move out of an untrusted one would launder its text.
func (o *opened) archiveForMoves() string {
	trust, err := o.trust()
	if err != nil || trust == openclaw.Untrusted || trust == openclaw.Unsure {
		return ""
	}
	name, _ := o.archiveName() // it fails only as the line above does
	return name
}

// secretTest scans the file only if a line is asked about, which on most nights none is.
func (o *opened) secretTest() func(line string) bool {
	scan := sync.OnceValues(func() (map[string]bool, func(string) string) {
		isSuspect := map[string]bool{}
		for _, line := range o.suspectLines(o.content) {
			isSuspect[strings.TrimSpace(line)] = true
		}
		delete(isSuspect, "")
		return isSuspect, o.masker()
	})
	return func(line string) bool {
		isSuspect, mask := scan()
		return isSuspect[strings.TrimSpace(line)] || mask(line) != line
	}
}

// note reads a file in the workspace. The path is the memory file's own text, so it may not lead outside.
func (o *opened) note(path string) string {
	if !fs.ValidPath(path) || !strings.HasPrefix(path, openclaw.NotesFolder+"/") {
		return ""
	}
	content, err := memoryfile.Read(filepath.Join(o.workspace(), path))
	if err != nil {
		return ""
	}
	return string(content)
}

// movesOnModelsWord reports whether the model's marks are applied, and not only proposed.
func (o *opened) movesOnModelsWord() bool {
	return o.settings.Archive && o.settings.MaxRemovals > 0 && o.record.Trusted
}

// due adds to the rules' deletions all else that may be done unattended, and says what that takes of the night's cap.
func (o *opened) due(byRules memoryfile.Result) (memoryfile.Result, spending) {
	c, spent := o.circumstances(), o.record.tonight()
	justified := memoryfile.Justify(byRules.Content, c.Review.Findings, c.Protected, o.settings.MaxRemovals, spent.Changes, c.Now)
	result := byRules.Then(justified)
	spent.Changes += len(justified.Changes)
	// Marks are about one version of the file. What was written since may have revived a line.
	if o.movesOnModelsWord() && o.record.hasReviewed(byRules.Content) {
		allowance := memoryfile.Allowance{Changes: o.settings.MaxRemovals - spent.Changes, MovedLines: spent.MovedLines}
		marked := memoryfile.MoveMarked(result.Content, c, allowance)
		result = result.Then(marked)
		spent.add(marked.Changes)
	}
	if o.settings.Archive {
		result = result.Then(memoryfile.MoveDebris(result.Content, c))
	}
	if len(result.Changes) > len(byRules.Changes) {
		result = result.Then(memoryfile.Clean(result.Content, c.Protected))
	}
	return result, spent
}
