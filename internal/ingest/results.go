package ingest

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/payloads"
	"lcmd/store"
	"lcmd/store/intake"
)

// mostResults bounds the files that one message can stand for. A listing of the folder names them all.
const mostResults = 50

// noteResults finds the files in which Claude Code has kept what a record shows only in part.
// Its tools word that in many ways, and all give a path in the folder for results.
func noteResults(record object, entries []entry) {
	about := objectOf(record.get("toolUseResult"))
	paths := []string{about.name("persistedOutputPath"), about.name("rawOutputPath")}
	for i := range entries {
		e := &entries[i]
		text := e.text()
		// The output of the user's own ! command is no tool's result.
		if e.role != store.RoleTool && !strings.Contains(text, "<persisted-output>") {
			continue
		}
		for _, path := range slices.Concat(paths, pathsIn(text)) {
			if name := resultName(path); name != "" && len(e.results) < mostResults {
				e.results = append(e.results, strings.Clone(name))
			}
		}
		e.isPreview = strings.Contains(text, "saved to")
	}
}

// pathsIn returns the words of a text that may be the paths of results.
func pathsIn(text string) (paths []string) {
	endsPath := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`<>", r) }
	for word := range strings.FieldsFuncSeq(text, endsPath) {
		if strings.Contains(word, resultsFolder) {
			paths = append(paths, strings.TrimRight(word, ".,;:)]"))
		}
	}
	return paths
}

// resultName returns what follows the folder for results in a path. What precedes it is of no account, as the session may have moved.
func resultName(path string) string {
	names := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	for i, name := range slices.Backward(names) {
		if name == resultsFolder && !slices.Contains(names, "..") {
			return filepath.Join(names[i+1:]...)
		}
	}
	return ""
}

// sessionFolder is where the host keeps what belongs to the session of one of the transcript's messages.
func (s *source) sessionFolder(e *entry) string {
	if folder, isSubagent := s.parentSession(); isSubagent {
		return folder
	}
	own := filepath.Join(filepath.Dir(s.Transcript), s.name())
	if !isGone(own) || filepath.Base(e.session) != e.session || strings.HasPrefix(e.session, ".") {
		return own
	}
	// A transcript may have been renamed, and a subagent's used to lie beside its session's.
	named := filepath.Join(filepath.Dir(s.Transcript), e.session)
	if e.bySubagent || isGone(named+".jsonl") && !isGone(named) {
		return named
	}
	return own
}

// parentSession returns the folder of the session to which a subagent's transcript belongs.
func (s *source) parentSession() (folder string, isSubagent bool) {
	end := strings.LastIndex(s.Transcript, "/"+subagentsFolder+"/")
	return s.Transcript[:max(end, 0)], end >= 0
}

// claimResults leaves a message the results that no earlier one has named.
func (s *source) claimResults(e *entry) {
	if e.results == nil {
		return
	}
	if s.mark.Results == nil {
		s.mark.SessionFolder, s.mark.Results = s.sessionFolder(e), map[string]bool{}
	}
	named := e.results
	e.results = nil
	for _, name := range named {
		if _, isClaimed := s.mark.Results[name]; !isClaimed {
			s.mark.Results[name] = false
			e.results = append(e.results, name)
		}
	}
}

// openResult returns nil unless the name leads to a plain file inside the session's own folder.
func openResult(sessionFolder, name string) *os.File {
	if info, err := os.Lstat(sessionFolder); err != nil || !info.IsDir() {
		return nil
	}
	file, err := payloads.OpenIn(sessionFolder, filepath.Join(resultsFolder, name))
	if err != nil {
		return nil
	}
	return file
}

// contentOf reads a file up to its present size, as often as it is asked.
func contentOf(file *os.File) content {
	return func(w io.Writer) error {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		_, err = io.Copy(w, io.NewSectionReader(file, 0, info.Size()))
		return err
	}
}

// storeResults copies the results of a message that the database lacks, and returns their records.
func (r *run) storeResults(c *candidate) (files []intake.NewFile, err error) {
	for _, name := range c.results {
		file, err := r.storeResult(c, name)
		if err != nil {
			return nil, err
		}
		if file.ID != "" {
			files = append(files, file)
		}
	}
	return files, nil
}

func (r *run) storeResult(c *candidate, name string) (intake.NewFile, error) {
	id, mark := fileID(c.identity, resultsFolder+"/"+name), &c.source.mark
	stored, isStored := r.storedFiles[id]
	result := openResult(mark.SessionFolder, name)
	if result == nil {
		if c.isPreview && !isStored {
			r.report.MissingResults++
		}
		return intake.NewFile{}, nil
	}
	defer result.Close()
	mark.Results[name] = true
	if isStored {
		return intake.NewFile{}, r.restore(c.source, stored, []content{contentOf(result)})
	}
	mimeType, isText := typeOfResult(result)
	file := intake.NewFile{ID: id, Name: label(filepath.Base(name)), MimeType: mimeType}
	return payloadFolder{dir: r.FilesDir}.save(file, isText, contentOf(result))
}

func typeOfResult(file *os.File) (mimeType string, isText bool) {
	for known, extension := range extensions {
		if strings.EqualFold(filepath.Ext(file.Name()), extension) {
			return known, known == "text/plain" || known == "application/json"
		}
	}
	if strings.Contains(headOf(file), "\x00") {
		return "application/octet-stream", false
	}
	return "text/plain", true
}
