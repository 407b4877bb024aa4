package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

func TestTheTokenCeilingCountsRetriesAndTheNextRunGoesOn(t *testing.T) {
	for _, ceiling := range []int{1, 6_000, 12_000} {
		m := backlog(t, 4)
		server := testkit.NewOllama(t, 32_768, func(c testkit.Call) testkit.Answer {
			if c.N == 1 {
				return testkit.Answer{Text: "I'm sorry, but I can't help with that."}
			}
			return testkit.Sound(c)
		})
		m.useModel(server.URL, "small")
		before := m.History()
		m.env = append(m.env, fmt.Sprint("LCMD_MAX_TOKENS=", ceiling))
		report, sent := m.run(exitOK), 0
		for _, c := range server.Calls() {
			sent += c.Tokens()
		}
		if report.PromptTokens != sent || sent+report.ReplyTokens > ceiling ||
			(sent == 0) != (ceiling == 1) || !strings.Contains(report.Stopped, "LCMD_MAX_TOKENS") {
			t.Errorf("under %d it sent %d tokens, and reports %+v and %q", ceiling, sent, report.Usage, report.Stopped)
		}
		m.env = append(m.env, "LCMD_MAX_TOKENS=0")
		if next := m.run(exitOK); next.Stopped != "" || next.TokensAfter >= next.TokensBefore {
			t.Errorf("the next run went from %d to %d tokens, and stopped with %q", next.TokensBefore, next.TokensAfter, next.Stopped)
		}
		m.Check(before)
	}
}

func TestTheChecksForACutPromptCountAsCalls(t *testing.T) {
	m := backlog(t, 4)
	m.env = append(m.env, "LCM_LEAF_CHUNK_TOKENS=20000")
	server := testkit.NewOllama(t, 32_768, func(c testkit.Call) testkit.Answer {
		answer := testkit.Sound(c)
		answer.CutAt = 1000
		return answer
	})
	m.useModel(server.URL, "small")
	report := m.run(exitOK)
	calls := server.Calls()
	isCheck := func(c testkit.Call) bool { return strings.Contains(c.Prompt(), "only a check of length") }
	if !slices.ContainsFunc(calls, isCheck) {
		t.Fatal("no prompt was checked")
	}
	if report.Calls != len(calls) {
		t.Errorf("the server had %d calls, and the report has %d", len(calls), report.Calls)
	}
}

func TestAProgramTakesOverFromAServerAndItsArgumentsStayPrivate(t *testing.T) {
	m := backlog(t, 1)
	m.useModel(testkit.NewOllama(t, 32_768, func(testkit.Call) testkit.Answer {
		return testkit.Answer{Status: http.StatusUnauthorized, Text: `{"error": "unauthorized"}`}
	}).URL, "small")
	const program = `sh -c 'cat >/dev/null; echo The owner and the agent went through the services ` +
		`one after another and settled on a plan for each.' private-word`
	for _, env := range [][]string{
		{"LCM_FALLBACK_PROVIDERS=command/" + program},
		{"LCM_SUMMARY_PROVIDER=command", "LCM_SUMMARY_MODEL=" + program},
	} {
		m := m.clone()
		m.env = append(m.env, env...)
		p := m.start()
		if p.finish(exitOK).Calls == 0 || m.Int(`SELECT count(*) FROM summaries WHERE model NOT IN ('sh', 'verbatim', 'ledger')`) > 0 {
			t.Errorf("with %q the program did not write the summaries:\n%s", env, &p.stdout)
		}
		if output := p.stdout.String() + p.stderr.String(); strings.Contains(output, "private-word") {
			t.Errorf("with %q the arguments are shown:\n%s", env, output)
		}
	}
}

func TestBuiltinIsAFallbackWhenTheOwnerListsIt(t *testing.T) {
	for _, program := range []string{"false", "no-such-program"} {
		m := backlog(t, 1)
		m.env = append(m.env, "LCM_SUMMARY_PROVIDER=command", "LCM_SUMMARY_MODEL="+program, "LCM_FALLBACK_PROVIDERS=builtin")
		if report := m.run(exitOK); m.Int(`SELECT count(*) FROM summaries WHERE model = 'builtin'`) == 0 ||
			!strings.Contains(fmt.Sprint(report.Notes), program) {
			t.Errorf("with %s, builtin wrote nothing or the notes do not say why: %q", program, report.Notes)
		}
	}
}
