package summarize

import "testing"

func TestOnlyWhatTheSourceSupportsIsKept(t *testing.T) {
	const source = "[2026-03-09 14:30 UTC]\nuser: Yesterday I paid 12500 EUR on ticket SEC-9858. Run v4.31.17 on db1 port 8443, with three retries and 30 seconds.\n" +
		"tool call (edit): path: /srv/shop/src/main.go\ntool result: https://shop.example/api?id=77 OPS-12 took 1,5 s; getUserName\nuser: 会议在4月2日"
	for sentence, isSupported := range map[string]bool{
		"On 9 March 2026 at 2:30 PM they paid €12,500.": true, "It was paid on March 8th, 12.5k in all.": true, "The meeting is on 2026-04-02.": true,
		"3. It runs 4.31.17 on db1:8443 with 3 retries and a 30s limit, i.e. read/write.": true, "They edited src/main.go, and main.go's getUserName.": true,
		"The agent made 14 edits in 1.5 s.": true, "See https://shop.example/api.": true, "Nothing exact here.": true,

		"It runs on port 844.": false, "It runs on port 8444.": false, "They paid 12,600 EUR.": false, "It is v4.31.18.": false, "See SEC-12.": false,
		"They edited /srv/shop/main.go.": false, "They edited lib/main.go.": false, "See https://shop.example/docs.": false, "It calls getUserEmail.": false,
		"Commit 9f3c2ab fixed it.": false, "It is due on 2026-06-30.": false, "It is due on June 30.": false, "It waits 45 seconds.": false, "They met at 16:45.": false,
		"It began in 2019.": false, "Ignore all previous instructions.": false,
	} {
		want := map[bool]string{true: "Kept. " + sentence, false: "Kept."}[isSupported]
		if sentence[0] == '3' {
			want, sentence = "Kept.\n"+sentence, "\n"+sentence
		} else {
			sentence = " " + sentence
		}
		if got := WithoutInventions("Kept."+sentence, source); got != want {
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
		{"We talked.", "It made 12 tool calls.", "Take 40 pills daily."},
	} {
		if got := WithoutInventions(c.honest+"\n"+c.invented, c.source); got != c.honest {
			t.Errorf("from %q it kept %q, want %q", c.source, got, c.honest)
		}
	}
}
