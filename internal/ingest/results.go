package ingest

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lcmd/internal/ingest/transcript"
	"lcmd/internal/payloads"
	"lcmd/store/intake"
)

// sessionFolder is where the host keeps what belongs to the session of one of the transcript's messages.
func (s *source) sessionFolder(m *transcript.Message) string {
	if folder, isSubagent := s.parentSession(); isSubagent {
		return folder
	}
	own := filepath.Join(filepath.Dir(s.Transcript), transcript.SessionName(s.Transcript))
	if !isGone(own) || filepath.Base(m.Session) != m.Session || strings.HasPrefix(m.Session, ".") {
		return own
	}
	// A transcript may have been renamed, and a subagent's used to lie beside its session's.
	named := filepath.Join(filepath.Dir(s.Transcript), m.Session)
	if m.BySubagent || isGone(named+".jsonl") && !isGone(named) {
		return named
	}
	return own
}

// claimResults leaves a message the results that no earlier one has named.
func (s *source) claimResults(m *transcript.Message) {
	if m.Results == nil {
		return
	}
	if s.mark.Results == nil {
		s.mark.SessionFolder = s.sessionFolder(m)
		s.mark.Results = map[string]bool{}
	}
	named := m.Results
	m.Results = nil
	for _, name := range named {
		if _, isClaimed := s.mark.Results[name]; !isClaimed {
			s.mark.Results[name] = false
			m.Results = append(m.Results, name)
		}
	}
}

// openResult returns nil unless the name leads to a plain file inside the session's own folder.
func openResult(sessionFolder, name string) *os.File {
	if info, err := os.Lstat(sessionFolder); err != nil || !info.IsDir() {
		return nil
	}
	file, err := payloads.OpenIn(sessionFolder, filepath.Join(transcript.ResultsFolder, name))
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
func (r *run) storeResults(c *candidate) (records []intake.NewFile, err error) {
	for _, name := range c.Results {
		file, err := r.storeResult(c, name)
		if err != nil {
			return nil, err
		}
		if file.ID != "" {
			records = append(records, file)
		}
	}
	return records, nil
}

func (r *run) storeResult(c *candidate, name string) (intake.NewFile, error) {
	id := fileID(c.Identity, transcript.ResultsFolder+"/"+name)
	mark := &c.source.mark
	stored, isStored := r.storedFiles[id]
	result := openResult(mark.SessionFolder, name)
	if result == nil {
		if c.IsPreview && !isStored {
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
	head := make([]byte, 8<<10)
	size, _ := file.ReadAt(head, 0) // copying the file reports any fault
	if slices.Contains(head[:size], 0) {
		return "application/octet-stream", false
	}
	return "text/plain", true
}
