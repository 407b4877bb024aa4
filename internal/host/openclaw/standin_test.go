package openclaw

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/sqlite"
)

// TestMain lets this binary stand in for the openclaw command.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "openclaw" {
		standIn{os.Getenv("OPENCLAW_STATE_DIR"), os.Args[2:]}.main()
		return
	}
	m.Run()
}

// standIn answers as `openclaw automations` does. Its state folder holds
//
//	jobs/ID      an automation: its name, then its script
//	calls        a line for each call
//	before-CALL  something to do first, one of the cases in misbehave
//	after-CALL   the same, before it answers
type standIn struct {
	dir  string
	args []string
}

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func put(path, text string) {
	check(0, os.MkdirAll(filepath.Dir(path), 0o700))
	check(0, os.WriteFile(path, []byte(text), 0o600))
}

// get returns a file's text, or nothing.
func get(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func (s standIn) main() {
	put(s.dir+"/calls", get(s.dir+"/calls")+os.Getenv("OPENCLAW_CONFIG_PATH")+" "+strings.Join(s.args, " ")+"\n")
	s.misbehave(get(s.dir + "/before-" + s.args[0]))
	answer := `{"ok": true}`
	switch s.args[0] {
	case "create":
		name := s.args[slices.Index(s.args, "--name")+1]
		put(s.dir+"/jobs/new", name+"\n"+string(check(io.ReadAll(os.Stdin))))
		answer = `{"id": "new"}`
	case "run":
		s.run(get(s.dir + "/jobs/" + s.args[1]))
		answer = `{"ok": true, "run": {"status": "ok"}}`
	case "rm":
		check(0, os.Remove(s.dir+"/jobs/"+s.args[1]))
	case "list":
		var jobs []string
		for _, path := range check(filepath.Glob(s.dir + "/jobs/*")) {
			name, _, _ := strings.Cut(get(path), "\n")
			jobs = append(jobs, fmt.Sprintf(`{"id": %q, "name": %q, "payload": {"kind": "script"}}`, filepath.Base(path), name))
		}
		answer = `{"jobs": [` + strings.Join(jobs, ",") + `]}`
	}
	s.misbehave(get(s.dir + "/after-" + s.args[0]))
	fmt.Println(answer)
}

func fail(answer string) {
	fmt.Println(answer)
	os.Exit(1)
}

func (s standIn) memory() string { return filepath.Join(s.dir, "workspace", "MEMORY.md") }

// write writes the file as an agent's tool does.
func (s standIn) write(text string) {
	put(s.memory(), text)
	setRecord(s.dir, recordOf(s.dir, "agent", text))
}

func (s standIn) run(job string) {
	var p plan
	check(0, json.Unmarshal([]byte(strings.TrimPrefix(strings.Split(job, "\n")[1], "const plan = ")), &p))
	after, ok := applyPlan(p, get(s.memory()))
	if !ok {
		fail(`{"run": {"status": "error", "error": "Error: lcmd: the agent sees other text\n    at apply"}}`)
	}
	s.write(after)
}

func (s standIn) misbehave(how string) {
	switch how {
	case "be down":
		fail(`{"ok": false, "error": {"message": "Gateway not reachable.\nStart it."}}`)
	case "deny":
		fail(`{"run": {"status": "error", "error": "Error: lcmd: the agent may not use the edit tool"}}`)
	case "crash":
		fmt.Fprintln(os.Stderr, "error: unknown command\n  at main")
		os.Exit(2)
	case "hang":
		put(s.dir+"/hanging", "yes")
		time.Sleep(time.Minute)
	case "chatter":
		fmt.Println("[plugins] loaded\n{not JSON}")
	case "say nothing":
		os.Exit(0)
	case "edit a copy":
		fmt.Println(`{"run": {"status": "ok"}}`)
		os.Exit(0)
	case "append":
		s.write(get(s.memory()) + "- New\n")
	case "overwrite":
		s.write("- New\n")
	case "change line ends":
		put(s.memory(), strings.ReplaceAll(get(s.memory()), "\n", "\r\n"))
	case "distrust":
		setRecord(s.dir, recordOf(s.dir, "untrusted", get(s.memory())))
	case "promote":
		put(lockPath(s.dir), `{}`)
	}
}

// applyPlan does what apply.js does with a plan that has been through JSON.
func applyPlan(p plan, file string) (string, bool) {
	lines := slices.Collect(strings.Lines(view(file)))
	if digest(view(file)) != p.Before {
		return "", false
	}
	var built strings.Builder
	for _, piece := range p.Pieces {
		if bounds, ok := piece.([]any); ok {
			piece = strings.Join(lines[int(bounds[0].(float64)):int(bounds[1].(float64))], "")
		}
		built.WriteString(piece.(string))
	}
	text := built.String()
	if p.Tool == "edit" {
		if strings.Contains(file, "\r\n") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		if strings.HasPrefix(file, bom) {
			text = bom + text
		}
		return text, digest(built.String()) == p.After
	}
	lines, text = slices.Collect(strings.Lines(text)), ""
	if p.BOM {
		text = bom
	}
	for i, count := range p.Ends {
		count = min(count, len(lines))
		text += strings.ReplaceAll(strings.Join(lines[:count], ""), "\n", []string{"\n", "\r\n"}[i%2])
		lines = lines[count:]
	}
	return text, digest(text) == p.After
}

func workspaceKey(stateDir string) string {
	return digest(check(filepath.EvalSymlinks(filepath.Join(stateDir, "workspace"))))
}

func lockPath(stateDir string) string {
	return filepath.Join(stateDir, "locks", "memory-promotion-"+workspaceKey(stateDir)+".lock")
}

func databasePath(stateDir string) string { return filepath.Join(stateDir, "state", "openclaw.sqlite") }

func recordOf(stateDir, class, text string) string {
	return fmt.Sprintf(`{"version":1,"workspaceKey":%q,"relativePath":"MEMORY.md","fileHash":%q,`+
		`"originClass":%q,"observedAt":1,"reservationId":"r"}`,
		workspaceKey(stateDir), digest(text), class)
}

func execSQL(stateDir, query string, args ...any) {
	if _, err := os.Stat(databasePath(stateDir)); err != nil {
		put(databasePath(stateDir), "")
	}
	db := check(sqlite.Open(databasePath(stateDir), sqlite.Write))
	defer db.Close()
	check(db.Exec(query, args...))
}

// setRecord stores the record of MEMORY.md.
func setRecord(stateDir, record string) {
	execSQL(stateDir, `PRAGMA journal_mode = WAL;
		CREATE TABLE IF NOT EXISTS plugin_state_entries (plugin_id TEXT, namespace TEXT, entry_key TEXT,
			value_json TEXT, created_at INTEGER, expires_at INTEGER, PRIMARY KEY (plugin_id, namespace, entry_key))`)
	execSQL(stateDir, `REPLACE INTO plugin_state_entries VALUES ('core:memory-artifact-provenance', 'workspace-files', ?, ?, 1, NULL)`,
		workspaceKey(stateDir)+":"+digest("MEMORY.md"), record)
}
