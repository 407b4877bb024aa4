package transcript

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"lcmd/store"
)

// ResultsFolder is where, in the folder of a session, Claude Code keeps the large results of its tools.
const ResultsFolder = "tool-results"

// mostResults bounds the files that one message can stand for. A listing of the folder names them all.
const mostResults = 50

// noteResults finds the files in which Claude Code has kept what a message shows only in part.
// Its tools word that in many ways, and all give a path in the folder for results.
func noteResults(record object, m *Message) {
	text := m.Text()
	// The output of the user's own ! command is no tool's result.
	if m.Role != store.RoleTool && !strings.Contains(text, "<persisted-output>") {
		return
	}
	about := record.object("toolUseResult")
	paths := []string{about.name("persistedOutputPath"), about.name("rawOutputPath")}
	for _, path := range append(paths, pathsIn(text)...) {
		if name := resultName(path); name != "" && len(m.Results) < mostResults {
			m.Results = append(m.Results, strings.Clone(name))
		}
	}
	m.IsPreview = strings.Contains(text, "saved to")
}

// pathsIn returns the words of a text that may be the paths of results.
func pathsIn(text string) (paths []string) {
	endsPath := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`<>", r) }
	for word := range strings.FieldsFuncSeq(text, endsPath) {
		if strings.Contains(word, ResultsFolder) {
			paths = append(paths, strings.TrimRight(word, ".,;:)]"))
		}
	}
	return paths
}

// resultName returns what follows the folder for results in a path. What precedes it is of no account, as the session may have moved.
func resultName(path string) string {
	names := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	for i, name := range slices.Backward(names) {
		if name == ResultsFolder && !slices.Contains(names, "..") {
			return filepath.Join(names[i+1:]...)
		}
	}
	return ""
}
