package memoryfile

import (
	"fmt"
	"strings"
	"testing"
)

// A day's work that is history by any measure, so that each file has something to move.
const oldDiary = "## 2024-02-03\n- Swept the yard\n\n"

const (
	archive = "memory/MEMORY-archive.md"
	pointer = pointerStart + archive + pointerEnd + "\n"
)

// tonight are the circumstances of a file within its limit, in which "hunter2" is a secret.
func tonight() Circumstances {
	return Circumstances{
		Now: today, Limit: Limit{Units: 20_000}, Archive: archive,
		IsSecret: func(line string) bool { return strings.Contains(line, "hunter2") },
		Note:     func(string) string { return "" },
	}
}

func limitedTo(limit Limit) Circumstances {
	c := tonight()
	c.Limit = limit
	return c
}

func withoutPointer(content []byte) string {
	text := strings.Replace(string(content), pointer+"\n", "", 1)
	return strings.Replace(text, pointer, "", 1)
}

func afterMove(t *testing.T, content string) string {
	t.Helper()
	c := limitedTo(Limit{Units: 1})
	c.Now = today.AddDate(0, 0, 14)
	p, ok := ProposeArchive([]byte(oldDiary+content), c)
	if !ok || strings.Contains(string(p.Content), "Swept") {
		t.Fatalf("the diary did not move from before\n%s", content)
	}
	return withoutPointer(p.Content)
}

// Today is 15 September 2026 in these.
func TestAMoveLeavesWhatIsStillInForce(t *testing.T) {
	for _, content := range []string{
		"## Never restore any other way (2025-02-01)\n1. Stop the queue\n2. Copy the dump\n",
		"## 2025-02-01: always do this on arrival\n- Lights on\n- Till open\n\n### Details\n- The switch is on the left\n",
		"## 2025-02-01\n### IMPORTANT\n- Left valve first\n#### Then\n- Right valve\n",
		"## 2025-02-01\n**Never skip these:**\n- Left valve\n- Right valve\n",
		"## Mandatory\n### 2025-02-01\n- Left valve\n- Right valve\n",
		"## How to bleed the boiler (1 March 2025)\n- Left valve\n- Right valve\n",
		"## Julkaisu (2025-02-01)\n1. Avaa haara\n2. Pyydä katselmointi\n\nSitten kahville.\n",
		"## TÄRKEÄÄ 2025-02-01\n- Ovi lukkoon\n",
		"## Πρόσεχε! 2025-02-01\n- Κλείδωσε την πόρτα\n",
		"## 发布（2025年2月1日）\n1、建分支\n2、找人看\n",
		"## Udgivelse 01.02.2025\n### 1. Gren\nLav en gren.\n### 2. Test\nKør alt.\n",
		"## 2025-02-01\nFor the boiler.\n1. Drain it\n\n```sh\ndrain\n```\n\nA pause helps.\n\n" +
			"2. Never refill it hot\n\n```sh\nfill\n```\n",
		"## 2025-02-01\n- Step 1: drain it\n- Step 2: never refill it hot\n- Step 3: light it\n",
		"## 2025-02-01\nFor the boiler:\n- Left valve\n- Never the red one\n- Right valve\n",
		"## Boiler (2025-02-01)\n- Turn it off\n- Never touch the red valve\n- Open the left one\n",
		"## Wedding 2027-05-08\n- Bus at noon\n", "## 2026-09-15\n- Bus at noon\n", "## Fair, 16.09.2026\n- Bus at noon\n",
		"## Fair, Oct 2nd, 2026\n- Bus at noon\n", "## September 2026\n- Bus at noon\n", "## 旅行 2026年10月1日\n- 中午的车\n",
		"## Tour 2026-09-01 to 2026-09-20\n- Bus at noon\n", "## Tour 2026-09-01 to 09-20\n- Bus at noon\n",
		"## Booked 2026-01-04\n- We leave on 3 October 2026\n- Bus at noon\n",
		"## Booked 2026-01-04\n- Départ le 3 août 2027\n", "## Booked 2026-01-04\n| Day | Bus |\n|---|---|\n| 2026/11/02 | noon |\n",
		"## Tour 2027-05-08\n### Booked 2026-01-04\n- Bus at noon\n",
	} {
		if got := afterMove(t, content); got != content {
			t.Errorf("%s\nbecame\n%s", content, got)
		}
	}
}

func TestAMoveStillTakesHistory(t *testing.T) {
	for content, want := range map[string]string{
		"## 2026-09-13\n- Fixed the gate\n":                                        "",
		"## August 2026\n- Fixed the gate on 2026-08-30\n":                         "",
		"## Monday, 3 March 2025\n1. Fixed the gate\n2. Oiled it\n":                "",
		"## Gate DONE (2025-03-03)\n1. Fixed it\n2. Oiled it\n":                    "",
		"## Journal 2026\n### 2026-03-03\n- Fixed the gate\n":                      "## Journal 2026\n",
		"## 2025-03-03\n- Fixed the gate\n### Never force it\n- Lift\n":            "## 2025-03-03\n### Never force it\n- Lift\n",
		"## 2025-03-03\n### Gate\n- Fixed\n### Permit\n- Runs out on 2030-01-01\n": "## 2025-03-03\n### Permit\n- Runs out on 2030-01-01\n",
	} {
		if got := afterMove(t, content); got != want {
			t.Errorf("%s\nbecame\n%s", content, got)
		}
	}
}

func TestAMoveMeetsBothOfClaudeCodesLimits(t *testing.T) {
	var file string
	for day := range 150 {
		file += fmt.Sprintf("## %s\n- Swept\n", today.AddDate(-2, 0, day).Format("2006-01-02"))
		if day == 0 {
			file += "- " + strings.Repeat("😀", 25_000) + "\n"
		}
	}
	p, ok := ProposeArchive([]byte(file), limitedTo(ClaudeCode))
	if load := ClaudeCode.Measure(p.Content); !ok || load.Size != 180+2 || load.Unit != "lines" {
		t.Errorf("it leaves %d %s", load.Size, load.Unit)
	}
}
