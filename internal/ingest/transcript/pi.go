package transcript

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"lcmd/internal/text/lazy"
	"lcmd/store"
)

// OpenClaw has its records from pi, so only a file's place tells the two apart.
var pi = &Format{Name: "pi", Host: store.HostPi, lines: piLines{}, InProjects: true, MayOmitBranch: true}

// piName matches TIME_ID, and finds the id.
var piName = lazy.Compile(`^\d{4}-\d\d-\d\dT[\d-]+Z_(.+)$`)

// isPiFile reports whether a session lies in pi's folder for a directory, or has pi's name outside OpenClaw's folders.
func isPiFile(path string) bool {
	folder := filepath.Dir(path)
	if name := filepath.Base(folder); strings.HasPrefix(name, "--") && strings.HasSuffix(name, "--") {
		return true
	}
	_, err := os.Stat(filepath.Join(folder, openClawIndex))
	isOpenClaws := err == nil || filepath.Base(filepath.Join(folder, "..", "..")) == "agents"
	return piName().MatchString(SessionName(path)) && !isOpenClaws
}

type piLines struct{ openClawLines }

func (piLines) newReader(path string) reader {
	return &piReader{openClawReader: newOpenClawReader(path), saved: savedPrompts{path: path}}
}

type piReader struct {
	*openClawReader
	id, dir string
	saved   savedPrompts
	// forks has this session and those from which it descends, the newest first.
	forks []fork
}

type fork struct {
	id    string
	began time.Time
}

func (r *piReader) read(record object, text string) ([]Message, error) {
	if kindOf(record) == "session" {
		r.dir = record.name("cwd")
		r.forks = forksOf(record)
	} else if len(r.forks) > 1 {
		// What a fork has copied gets the identity that it has in the session where it was said.
		r.session = r.sessionAt(timeOf(record.get("timestamp")))
	}
	messages, err := r.openClawReader.read(record, text)
	if r.id == "" {
		r.id = r.session
	}
	for i := range messages {
		messages[i].Session = r.id
		messages[i].Host = store.HostPi
		messages[i].Dir = r.dir
		r.saved.unfold(&messages[i])
	}
	return messages, err
}

func (r *piReader) sessionAt(written time.Time) string {
	for _, f := range r.forks {
		if !written.Before(f.began) {
			return f.id
		}
	}
	return r.forks[len(r.forks)-1].id
}

// forksOf follows the headers from a session to its first ancestor. One whose file has gone is known by its name.
func forksOf(header object) (forks []fork) {
	const mostForks = 100
	id := header.name("id")
	for len(forks) < mostForks {
		forks = append(forks, fork{id, timeOf(header.get("timestamp"))})
		parent := header.name("parentSession", "branchedFrom")
		name := piName().FindStringSubmatch(SessionName(parent))
		if name == nil {
			break
		}
		id = name[1]
		header = objectOf(parseStart(startOf(parent, headSize)))
	}
	return forks
}
