package ledger

import (
	"slices"
	"testing"
)

func TestTheWorkOfOtherHosts(t *testing.T) {
	const (
		runs     = "Chunk ID: 1f\nWall time: 1.0 seconds\nProcess running with session ID 7\nOutput:\n"
		test     = `{"cmd":"go test ./..."}`
		poll     = `{"session_id":7,"chars":""}`
		clawRuns = "Command still running (session calm-reef, pid 9). Use process."
		clawPoll = `{"action":"poll","sessionId":"calm-reef"}`
	)
	for name, c := range map[string]struct {
		talk *talk
		want string
	}{
		"a command that has not ended has not passed": {
			new(talk).Call("exec_command", test, runs).Call("write_stdin", poll, runs).
				Fail("write_stdin", poll, "write_stdin failed: closed"),
			"",
		},
		"its end counts": {
			new(talk).Call("exec_command", test, runs+"--- FAIL: TestCart (0.01s)").Fail("write_stdin", poll, "Exit code 1"),
			"Last checks: `go test ./...` failed (--- FAIL: TestCart (0.01s))\n",
		},
		"in OpenClaw too": {
			new(talk).Call("exec", `{"command":"make test"}`, clawRuns).Call("process", clawPoll, "one\n\nProcess still running.").
				Call("process", clawPoll, "two\n\nProcess exited with code 0."),
			"Last checks: `make test` passed\n",
		},
		"a rejected call neither ran nor failed": {
			new(talk).Fail("exec_command", `{"cmd":"git push"}`, "exec command rejected by user").
				Fail("run_shell_command", `{"command":"make test"}`, "[Operation Cancelled] Reason: User denied execution.").
				Fail("exec", `{"command":"npm publish"}`, "Exec denied (gateway id=1, user-denied): npm publish"),
			"",
		},
		"nor has one failed that was stopped": {
			new(talk).Fail("exec_command", test, "aborted by user after 7.4s").
				Fail("run_shell_command", `{"command":"make lint"}`, "[Operation Cancelled] Reason: Operation cancelled"),
			"Last checks: `go test ./...` was cut short; `make lint` was cut short\n",
		},
		"with no exit status, only the output counts": {
			new(talk).Call("exec_command", `{"cmd":"rm a && git commit -am Sort && git push"}`, "Exit code unknown\n[main 1a2b3c4] Sort").
				Call("exec_command", `{"cmd":"make lint"}`, "Exit code unknown\nlinting").
				Call("exec_command", `{"cmd":"pytest"}`, "Exit code unknown\n3 passed in 1s"),
			"Commits: 1a2b3c4 Sort\nLast checks: `make lint` ran with its result hidden; `pytest` passed\n",
		},
		"a pass in one folder clears no failure in another": {
			new(talk).Call("run_shell_command", `{"command":"rm a.js","dir_path":"web/"}`, "").
				Call("shell", `{"command":["apply_patch","*** Begin Patch\n*** Add File: b.js\n"],"workdir":"api"}`, "Success.").
				Fail("exec_command", `{"cmd":"npm test","workdir":"/shop/web"}`, "Exit code 1\n2 failing").
				Call("exec_command", `{"cmd":"npm test","workdir":"/shop/api"}`, "9 passing"),
			"Files created: api/b.js\nFiles deleted: web/a.js\n" +
				"Last checks: `npm test` in web failed (2 failing); `npm test` in api passed\n",
		},
		"a module of Python's behind another program": {
			new(talk).Call("exec_command", `{"cmd":"conda run -n shop env A=1 python -m unittest"}`, "OK"),
			"Last checks: `conda run -n shop env A=1 python -m unittest` passed\n",
		},
		"a patch through the shell, and none in a script": {
			new(talk).Call("shell", `{"command":["apply_patch","*** Begin Patch\n*** Add File: a.rs\n+x\n*** End Patch"]}`, "Success.").
				Call("exec", `{"input":"if (0) patch('*** Begin Patch\n*** Add File: b.rs\n')"}`, "Script completed"),
			"Files created: a.rs\n",
		},
	} {
		if got := Of(c.talk.Passages).Render(1000); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheAnswersAndRejectionsOfOtherHosts(t *testing.T) {
	const form = `{"questions":[{"id":"db","question":"Which store?"}]}`
	talk := new(talk).
		Call("request_user_input", form, `{"answers":{"db":{"answers":["Other","user_note: Use files."]}}}`).
		Call("ask_user", form, `{"status":"answered","answers":{"answers":{"db":["SQLite"]}}}`).
		Call("ask_user", `{"questions":[{"question":"Which port?"}]}`, `{"answers":{"0":"8443"}}`).
		Call("exit_plan_mode", `{}`, "Plan rejected. User feedback: Keep the cache.\n\nThe plan is stored at: plan.md")
	var got []string
	for _, s := range Of(talk.Passages).Statements {
		got = append(got, s.About+" "+s.Text)
	}
	want := []string{"Which store? Other; Use files.", "Which store? SQLite", "Which port? 8443", "exit_plan_mode Keep the cache."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOpenClawsClockIsNotTheUsersWords(t *testing.T) {
	const ask, now = "[cron:7 mail] Check the mail.", "\nCurrent time: Monday, March 2nd, 2026 — 8:00 AM (Europe/Oslo)"
	for text, want := range map[string]string{
		ask + now + "\nReturn your summary as plain text; it is sent.": ask,
		"It says:" + now + "\nWhy?":                                    "It says:" + now + "\nWhy?",
	} {
		if got := Of(new(talk).User(text).Passages).Statements[0].Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
