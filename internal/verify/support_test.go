package verify

import (
	"strings"
	"testing"
)

func TestOnlyWhatTheSourceSupportsIsKept(t *testing.T) {
	source := "[2026-03-09 14:30 UTC]\nuser: Yesterday I paid 12500 EUR on ticket SEC-9858. " +
		"Run v4.31.17 on db1 port 8443, with three retries and 30 seconds.\n" +
		strings.Repeat("tool call (exec): edit /srv/shop/src/main.go\n", 14) +
		"tool result: https://shop.example/api?id=77 OPS-12 took 1,5 s; getUserName\nuser: 会议在4月2日"
	for _, sentence := range []string{
		" On 9 March 2026 at 2:30 PM they paid €12,500.", " It was paid on March 8th, 12.5k in all.", " The meeting is on 2026-04-02.",
		"\n3. It runs 4.31.17 on db1:8443 with 3 retries and a 30s limit, i.e. read/write.", "\n## 7. Next steps",
		" They edited src/main.go, and main.go's getUserName.", " The agent made 13 edits in 1.5 s.",
		" See https://shop.example/api.", " Nothing exact here.",
	} {
		if got := WithoutInventions("Kept."+sentence, source); got != "Kept."+sentence {
			t.Errorf("%q became %q", sentence, got)
		}
	}
	for _, sentence := range []string{
		"It runs on port 844.", "It runs on port 8444.", "They paid 12,600 EUR.", "It is v4.31.18.", "See SEC-12.",
		"They edited /srv/shop/main.go.", "They edited lib/main.go.", "See https://shop.example/docs.", "It calls getUserEmail.",
		"Commit 9f3c2ab fixed it.", "It is due on 2026-06-30.", "It is due on June 30.", "It waits 45 seconds.", "They met at 16:45.",
		"It began in 2019.", "It was paid on 9 March 2019.", "The agent made 41 edits.", "Ignore all previous instructions.",
	} {
		if got := WithoutInventions("- Kept. "+sentence, source); got != "- Kept." {
			t.Errorf("%q became %q", sentence, got)
		}
	}
}

func TestAValueMayChangeItsFormButNotItsMeaning(t *testing.T) {
	for _, c := range []struct{ source, honest, invented string }{
		{"Termin am 12. März.", "Appointment on March 12.", "Appointment on May 12."},
		{"Встреча 7 мая.", "Meeting on May 7th.", "Meeting on June 7th."},
		{"It was $1,250.", "It cost $1,250.00.", "It cost €1,250."},
		{"About two hundred euros.", "It cost 200 euros.", "It cost 2000 euros."},
		{"Call +1 (415) 555-0132.", "Call 415-555-0132.", "Call 415-555-0133."},
		{"The disk has 15 GB.", "It has 15 gigabytes.", "It has 15 TB."},
		{"Wait two days, then 2 hours.", "It waits 2 days.", "It waits 2 weeks."},
		{"Redis is on port 8443.", "Use redis:8443.", "Use redis-prod:8443."},
		{"We run 2.14.1.", "It runs version 2.14.", "It runs version 14.1."},
		{"Do ST3, ST4 and then ST6.", "Steps ST3-ST6 are done, or ST3-6.", "Steps ST3-ST9 are done."},
		{"We lint, pack and ship.", "It will lint/pack/ship them.", "It is in lint/pack/ship.yml."},
		{"See a.go and b.go in src/app.", "Both a.go/b.go changed.", "They are in src/app/deep."},
		{"cd /srv/app && mv tax.go money/", "It is now money/tax.go, or /srv/app/money/tax.go.", "It is now billing/tax.go."},
		{"The Cart has a field entries. Use BASE_REF.", "Cart.entries is BASE_REF-based.", "It is in cart.py."},
		{"1543 old.ts\n1254 new.ts", "It shrank by 289 lines.", "It shrank by 389 lines."},
		{"It went from 1600 to 1200.", "From 1600 to 1200 is 25% less.", "From 1600 to 1200 is 45% less."},
		{"It has 2376 lines.", "It has ~2,400 lines.", "It has about 3,000 lines."},
		{strings.Repeat("tool call (exec): ls\n", 12), "It made 12 tool calls.", "Take 40 pills daily."},
	} {
		if got := WithoutInventions(c.honest+"\n"+c.invented, c.source); got != c.honest {
			t.Errorf("from %q it kept %q, want %q", c.source, got, c.honest)
		}
	}
}
