package ingest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/testkit"
	"lcmd/store/history"
)

// desk is a home with repositories in it.
type desk struct {
	*bench
	home string
}

func newDesk(t *testing.T) desk {
	home, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	t.Setenv("HOME", home)
	d := desk{newBench(t, "0.15"), home}
	t.Setenv("CLAUDE_CONFIG_DIR", d.dir)
	return d
}

// shell runs commands in the home. The clock of files ticks only every few milliseconds, so it waits first.
func (d desk) shell(commands string) {
	d.t.Helper()
	const helpers = `set -e; sleep 0.02
		commit() { git -C "$1" commit -q --allow-empty -m "$1 $(od -An -N8 -tx8 /dev/urandom)"; }
		new() { git init -q -b main "$1"; commit "$1"; }
		`
	sh := exec.Command("sh", "-c", helpers+commands+"; sleep 0.02")
	sh.Dir = d.home
	sh.Env = []string{
		"HOME=" + d.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_EMAIL=t@example.com",
	}
	if out, err := sh.CombinedOutput(); err != nil {
		d.t.Fatalf("%s: %v\n%s", commands, err, out)
	}
}

// talk writes the transcript of a session in a folder, whose id is also its first message.
func (d desk) talk(dir string, texts ...string) string {
	session := testkit.Session{ID: texts[0], Dir: filepath.Join(d.home, dir), Branch: "main"}
	path := filepath.Join("projects", claudecode.ClaudeName(session.Dir), texts[0]+".jsonl")
	return d.write(path, session.Transcript(0, chat(noon, texts...)))
}

func (d desk) store(transcripts ...string) {
	d.t.Helper()
	if report, err := Import(d.t.Context(), d.opts, transcripts); err != nil || report.Problems != nil {
		d.t.Fatalf("%v, %v", report.Problems, err)
	}
}

// sees checks all that the project in a folder is given.
func (d desk) sees(dir, want string) {
	d.t.Helper()
	db, err := history.Open(d.t.Context(), d.Path, history.Options{})
	testkit.Must(d.t, err)
	defer db.Close()
	found, err := claudecode.Find(filepath.Join(d.home, dir)).History(d.t.Context(), db)
	own := found.Conversations
	testkit.Must(d.t, err)
	var texts []string
	for _, c := range own {
		texts = append(texts, d.Rows(`SELECT content FROM messages WHERE conversation_id = ?`, c.ID)...)
	}
	slices.Sort(texts)
	if got := strings.Join(texts, " "); got != want {
		d.t.Errorf("%s is given %q, want %q", dir, got, want)
	}
}

// forgetIdentities leaves the titles as the first release wrote them.
func (d desk) forgetIdentities() {
	d.Do(`UPDATE conversations SET title = substr(title, 1, instr(title, ' {') - 1)`)
}

func TestWhichRepositoryGetsAHistory(t *testing.T) {
	const (
		own    = `new app`
		cloned = `new up; commit up; git clone -q up app; commit app`
	)
	for name, c := range map[string]struct{ before, after, heirs, others string }{
		"a rename":                   {own, `mv app old; new app`, "old", "app"},
		"a move under the same name": {own, `mkdir sub; mv app sub; new app`, "sub/app", "app"},
		"a move to another disk":     {own, `cp -R app old; rm -rf app; git -C old gc -q`, "old", ""},
		"a copy":                     {own, `cp -Rp app copy`, "app", "copy"},
		"a new repository":           {own, `rm -rf app; new app`, "", "app"},
		"a new git folder":           {own, `rm -rf app/.git; new app`, "", "app"},
		"a folder in its place":      {own, `mv app old; mkdir app`, "old", "app"},
		"a first commit":             {`git init -q app`, `commit app; mv app old`, "old", ""},
		"two with no commit":         {`git init -q app`, `rm -rf app; git init -q app`, "", "app"},
		"an amended root": {
			own, `git -C app commit -q --amend --allow-empty -m x; git -C app reflog expire --expire=all --all`, "app", "",
		},
		"an orphan branch":           {own, `git -C app checkout -q --orphan pages; commit app; mv app old`, "old", ""},
		"worktrees":                  {own, `mv app old; git -C old worktree add -q ../tree`, "old tree", ""},
		"a second clone":             {cloned, `git clone -q up second`, "app", "second up"},
		"a fork, and a move":         {own, `git clone -q app fork; mv app old`, "old", "fork"},
		"one template":               {cloned, `git clone -q up other; rm -rf app`, "", "other up"},
		"one template at one path":   {cloned + `; git -C app remote remove origin`, `rm -rf app; git clone -q up app`, "", "app"},
		"a clone of something else":  {own, `rm -rf app; new up; git clone -q up app`, "", "app"},
		"a re-clone":                 {cloned, `rm -rf app; git clone -q up app`, "app", ""},
		"a shallow re-clone":         {cloned, `rm -rf app; commit up; git clone -q --depth 1 "file://$HOME/up/" app`, "app", ""},
		"a clone of what was pushed": {own, `git clone -q --bare app up; rm -rf app; git clone -q --no-local up app`, "app", ""},
		"a deepened clone": {
			`new up; commit up; git clone -q --depth 1 "file://$HOME/up" app`, `git -C app fetch -q --unshallow; mv app old`, "old", "",
		},
		"a folder":            {`mkdir app`, `rmdir app; mkdir app other`, "app", "other"},
		"a folder's git init": {`mkdir app`, `new app`, "app", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.shell(c.before)
			first := d.talk("app", "first")
			d.store(first)
			d.shell(c.after)
			d.opts.StateDir = t.TempDir()
			heirs, others := strings.Fields(c.heirs), strings.Fields(c.others)
			for _, dir := range heirs {
				d.sees(dir, "first")
			}
			for i, dir := range others {
				d.sees(dir, "")
				d.store(first, d.talk(dir, fmt.Sprint("other", i)))
				d.sees(dir, fmt.Sprint("other", i))
			}
			if len(heirs) > 0 {
				d.store(first, d.talk(heirs[0], "second"))
				d.sees(heirs[0], "first second")
				d.want(`SELECT session_key FROM messages JOIN conversations USING (conversation_id) WHERE content = 'second'`,
					"cc:app:main")
			}
		})
	}
}

func TestTranscriptsOfBothRepositoriesAtAPath(t *testing.T) {
	for _, isReversed := range []bool{false, true} {
		for _, wasKnown := range []bool{false, true} {
			d := newDesk(t)
			d.shell(`new app`)
			moved := ""
			if wasKnown {
				d.store(d.talk("app", "known"))
				moved = "known older"
			}
			transcripts := []string{d.talk("app", "older")}
			d.shell(`mv app old; new app`)
			transcripts = append(transcripts, d.talk("app", "newer"))
			if isReversed {
				slices.Reverse(transcripts)
			}
			for _, transcript := range slices.Concat(transcripts, transcripts) {
				d.store(transcript)
			}
			d.sees("app", "newer")
			d.sees("old", moved)
			d.want(`SELECT count(*) FROM conversations`, "2")
		}
	}
}

func TestASessionThatGrowsStaysWithItsRepository(t *testing.T) {
	d := newDesk(t)
	d.shell(`new app`)
	d.store(d.talk("app", "first"))
	d.shell(`mv app old; new app`)
	d.store(d.talk("app", "first", "more"))
	d.sees("old", "first more")
	d.sees("app", "")
}

func TestOnlyNewWorkBringsBackAForgottenPath(t *testing.T) {
	d := newDesk(t)
	d.shell("new heron")
	old := d.talk("heron", "one")
	d.store(old)
	d.Do(`UPDATE conversations SET title = replace(title, 'heron', '[forgotten]'), session_key = 'cc:[forgotten]:main'`)
	const named = `SELECT count(*) FROM conversations WHERE title LIKE '%heron%'`
	d.store(old)
	d.want(named, "0")
	d.sees("heron", "one")
	d.store(d.talk("heron", "two"))
	d.want(named, "1")
	d.sees("heron", "one two")
}

func TestACopiedTranscriptGoesByItsTimes(t *testing.T) {
	d := newDesk(t)
	d.shell(`new app`)
	d.store(d.talk("app", "known"))
	text := testkit.Session{ID: "copied", Dir: d.home + "/app", Branch: "main"}.Transcript(0, chat(time.Now(), "copied"))
	d.shell(`mv app old; new app`)
	d.load("copied.jsonl", text, 1)
	d.sees("old", "copied known")
	d.sees("app", "")
}

func TestAHistoryWithNoIdentity(t *testing.T) {
	for name, learn := range map[string]func(d desk, transcript string){
		"by an import": func(d desk, transcript string) { d.store(transcript) },
		"at night":     func(d desk, _ string) { testkit.Must(d.t, NoteProjects(d.t.Context(), d.opts)) },
		"at a session's start": func(d desk, _ string) {
			testkit.Must(d.t, NoteProject(d.t.Context(), d.opts, Session{Dir: d.home + "/app"}))
		},
	} {
		t.Run("is learnt "+name, func(t *testing.T) {
			d := newDesk(t)
			d.shell(`new app`)
			first := d.talk("app", "first")
			d.store(first)
			d.forgetIdentities()
			d.sees("app", "first")
			learn(d, first)
			d.shell(`mv app old; new app`)
			d.sees("old", "first")
			d.sees("app", "")
		})
	}
	for commands, want := range map[string]string{
		`rm -rf app; new app`: "", `mv app up; git clone -q up app`: "first", `rm -rf app`: "first",
	} {
		t.Run(commands, func(t *testing.T) {
			d := newDesk(t)
			d.shell(`new app`)
			first := d.talk("app", "first")
			d.store(first)
			d.forgetIdentities()
			d.shell(commands)
			d.sees("app", want)
			d.store(first)
			testkit.Must(t, os.Remove(first))
			d.sees("app", want)
		})
	}
}

func TestNothingOfARepositoryRunsOrChanges(t *testing.T) {
	d := newDesk(t)
	d.shell(`new app; git -C app remote add origin https://me:hunter2@example.com/app
		git -C app config core.fsmonitor "touch $HOME/ran"; rm app/.git/logs/HEAD; mkfifo app/.git/logs/HEAD; touch before`)
	d.store(d.talk("app", "first"))
	d.sees("app", "first")
	d.shell(`test ! -e ran; test -z "$(find app -newer before)"`)
	d.want(`SELECT title FROM conversations WHERE title LIKE '%hunter2%'`)
}
