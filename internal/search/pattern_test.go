package search

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/internal/testkit"
	"lcmd/internal/text/prose"
)

func matches(t testing.TB, p Pattern, text string) bool {
	m := p.matcher(t.Context())
	defer func() { testkit.Must(t, m.close()) }()
	return isMatch(m, text)
}

// FuzzRegex holds the prefilter and the automaton to package regexp.
func FuzzRegex(f *testing.F) {
	for _, expr := range []string{
		`abc`, `(?i)straße|K`, `^b+$`, `\bport\b \d{2,5}`, `a\Bb`, `\Aa|c\z`, `(ab){0,2}c`,
		`[^a]\n`, `(?s)a.c`, `\x{FFFD}`, `日本+語`, `$`, `x*`, `(a|ab)(c|bcd)`,
	} {
		for _, text := range []string{"", "abc", "a\nbb\nc", "the port 8080", "STRAßE \u212a", "a\xffb\x00", "日本本語", "c"} {
			f.Add(expr, text)
		}
	}
	f.Fuzz(func(t *testing.T, expr, text string) {
		r, err := ParseRegex(expr, false)
		if err != nil {
			return
		}
		want := regexp.MustCompile("(?m)" + withGoEscapes(expr)).MatchString(text)
		m := r.matcher(t.Context())
		for range 2 { // the second time from its tables
			start, end, strength := m.locate(text)
			if strength > 0 != want || start > end || end > len(text) {
				t.Fatalf("%q in %q: %d to %d, strength %v; want a match: %v", expr, text, start, end, strength, want)
			}
		}
	})
}

// FuzzFullText shows that no pattern is a syntax error to FTS5, and that a scan passes over no text that an index finds.
func FuzzFullText(f *testing.F) {
	for _, query := range []string{`a AND`, `NEAR(a b)`, `"unclosed`, `content:x*`, `-x ^y`, "a\x00b", `缓存 redis`, `缓存，数据。`,
		`eed`, `"" "`, `🎉`, "⚠️warn", "\xff", `किताब`, `café`, `İSTANBUL`, `ΟΔΟΣ`, `"a b c d e f g h i j k"`} {
		f.Add(query, "x "+query+" y")
	}
	db, err := sqlite.Scratch(wordTables)
	testkit.Must(f, err)
	f.Cleanup(func() { _ = db.Close() })
	f.Fuzz(func(t *testing.T, query, text string) {
		pattern, _ := ParseFullText(query)
		q, isFullText := pattern.(*FullText)
		if !isFullText {
			return
		}
		_, err := db.Exec(`REPLACE INTO words (rowid, text) VALUES (1, ?)`, forTokenizer(text))
		testkit.Must(t, err)
		isIndexed := func(q *FullText) bool {
			var phrases []string
			for _, term := range q.terms {
				phrases = append(phrases, term.phrase)
			}
			found, err := sqlite.Column[int](db, `SELECT rowid FROM words WHERE words MATCH ?`, strings.Join(phrases, " AND "))
			testkit.Must(t, err)
			return found != nil
		}
		isWhole := isIndexed(q)
		isInPieces := isIndexed(q.inPieces()) && len(q.inPieces().possibleIn(text)) == len(q.inPieces().terms)
		if isWhole != matches(t, q, text) || isWhole && !isInPieces {
			t.Fatalf("%q in %q: the index says %v, and %v in pieces", query, text, isWhole, isInPieces)
		}
		m := q.matcher(t.Context())
		if start, end, _ := m.locate(text); start > end || end > len(text) || m.close() != nil {
			t.Fatalf("%q in %q: %d to %d", query, text, start, end)
		}
	})
}

func TestAMatchIsLocatedInTheTextAsItIs(t *testing.T) {
	for query, want := range map[string]string{"数据": "数据", "deploy": "Déployed", `"rate limit"`: "rate\x00\xfflimits", "🎉": "🎉"} {
		const text = "→ 我们的数据库\x02 was Déployed🎉 with\r\nrate\x00\xfflimits"
		q, err := ParseFullText(query)
		testkit.Must(t, err)
		m := q.matcher(t.Context())
		if start, end, _ := m.locate(text); text[start:end] != want || m.close() != nil {
			t.Errorf("%s: got %q", query, text[start:end])
		}
	}
}

func TestTheTermsOfAQuestion(t *testing.T) {
	for question, want := range map[string]string{
		"Why didn't the billing-worker's retries retry?": "didn|billing|worker|retries",
		"Is retryCount in api/v2?":                       "retryCount|retry|Count|api v2|api|v2",
		"日志在哪？ Redis":                                    "日志|志在|在哪|Redis",
		"What broke on 2026-03-05?":                      "2026-03-05|broke",
		"Who is she?":                                    "Who|is|she",
	} {
		q, err := ParseQuestion(question, time.Now())
		testkit.Must(t, err)
		var terms []string
		for _, term := range q.terms {
			terms = append(terms, term.text)
		}
		if got := strings.Join(terms, "|"); got != want {
			t.Errorf("%s: got %s", question, got)
		}
	}
}

func TestFullText(t *testing.T) {
	for _, c := range []struct {
		query, text string
		want        bool
	}{
		{"deploying", "We deployed it.", true},
		{"happiness", "HAPPY days", true},
		{"hope", "hoping so", true},
		{"port", "a report", false},
		{"port", "portal", false},
		{"cache redis", "Redis is the cache", true},
		{"cache redis", "Redis", false},
		{`"rate limiter"`, "the rate-limiters", true},
		{`"rate limiter"`, "limiter rate", false},
		{"SEC-6354", "see sec-6354.", true},
		{"cafe", "Café", true},
		{"café", "cafe\u0301", true},
		{"ПРИВЕТ", "привет, мир", true},
		{"缓存", "我们使用Redis缓存数据", true},
		{"redis", "我们使用Redis缓存数据", true},
		{"缓存", "缓，存", false},
		{"캐시", "캐시를 지웠다", true},
		{"キャッシュ", "のキャッシュは", true},
		{"a OR b", "a", false},
		{"a - b", "b a", true},
		{"=>", "x => y", true},
		{"done 🎉", "done🎉", true},
		{"done 🎉", "done", false},
	} {
		q, err := ParseFullText(c.query)
		testkit.Must(t, err)
		if got := matches(t, q, c.text); got != c.want {
			t.Errorf("%q in %q: got %v", c.query, c.text, got)
		}
	}
}

func TestCluesFitTheStemsOfSQLite(t *testing.T) {
	var words []string
	for root := range strings.FieldsSeq("hop relat sens possib feed fre t d fil control roll cond happ sky ax bl e i analo x9 siz fall") {
		for ending := range strings.FieldsSeq(`s es ies sses ed eed ing ping y ly e al ational tional enci ancy
			izer bly ally ently ely ously ization ation ator alism iveness fulness ousness ality ivity ibility gy
			icate ative alize icity ical ful ness ance er ic able ant ement ent sion ou ism ate ous ll`) {
			words = append(words, root+ending, ending)
		}
	}
	db := testkit.NewDB(t, "0.15")
	db.Do(`CREATE VIRTUAL TABLE words USING fts5(text, tokenize = 'porter unicode61');
		CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)`)
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	db.Do(`INSERT INTO words VALUES (?)`, strings.Join(words, " "))
	for i, want := range db.Rows(`SELECT term FROM stems ORDER BY offset`) {
		if stem, clue := prose.Stem(words[i]), clueOf(words[i]); stem != want || !strings.HasPrefix(words[i], clue) {
			t.Errorf("%s: got the stem %s and the clue %s, want the stem %s", words[i], stem, clue, want)
		}
	}
}

func TestAnAutomatonWithTooManyStatesStaysRightAndSmall(t *testing.T) {
	r, err := ParseRegex(`1[01]{16}[23]`, false)
	testkit.Must(t, err)
	// Long gaps let each state serve enough text for the automaton to start afresh.
	for gap, givesUp := range map[int]bool{0: true, 2000: false} {
		var text strings.Builder
		for i := range uint64(400) {
			fmt.Fprintf(&text, "%b%s", i*0x9E3779B97F4A7C15, strings.Repeat(" ", gap))
		}
		m := r.matcher(t.Context()).(*regexMatcher)
		if m.end(text.String()) >= 0 || m.end(text.String()+"100000000000000002") != text.Len()+18 {
			t.Errorf("gaps of %d: a wrong result", gap)
		}
		if m.dfa.givenUp != givesUp || m.dfa.bytes > 2*mostDFABytes {
			t.Errorf("gaps of %d: given up: %v, with %d bytes", gap, m.dfa.givenUp, m.dfa.bytes)
		}
	}
}
