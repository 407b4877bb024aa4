package prose

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestJoinersStandOnlyInsideAWord(t *testing.T) {
	for _, c := range []struct{ text, joiners, want string }{
		{"Don't stop, db-07.", "", "Don t stop db 07"},
		{"Don't stop, db-07.", "'-.", "Don't stop db-07"},
		{"-a--b- 'c'", "-'", "a--b c"},
		{"用Redis缓存", "-", "用 Redis 缓 存"},
		{"cafe\u0301 ⚠️ \xff", "", "cafe\u0301"},
	} {
		var got []string
		for start, end := range Words(c.text, c.joiners) {
			got = append(got, c.text[start:end])
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q with %q has the words %q, want %q", c.text, c.joiners, got, c.want)
		}
	}
	if got := LowerWords("Don’t 'EVER' 用Redis缓存。好"); !slices.Equal(got, []string{"don't", "ever", "用redis缓存", "好"}) {
		t.Errorf("got %q", got)
	}
}

func TestAListMatchesWholeWords(t *testing.T) {
	list := ReadList("# Lists.\n\n[first]\nnever, do not\nログ, 禁止, ⚠\n\n[second]\nalways\n", "first")
	for _, c := range []struct {
		text           string
		is, starts, in bool
	}{
		{"Never!", true, true, true},
		{"do NOT push", false, true, true},
		{"We do not", false, false, true},
		{"禁止", true, true, true},
		{"请禁止它", false, false, true},
		{"⚠ hot", false, true, true},
		{"nevertheless, do", false, false, false},
		{"ブログ", false, false, false},
		{"always", false, false, false},
		{"", false, false, false},
	} {
		if list.Is(c.text) != c.is || list.Starts(c.text) != c.starts || list.In(c.text) != c.in {
			t.Errorf("%q: is %t, starts %t, in %t", c.text, list.Is(c.text), list.Starts(c.text), list.In(c.text))
		}
	}
	if got := list.Strip("Do not do it 禁止"); !slices.Equal(got, []string{"do", "it"}) {
		t.Errorf("got %q", got)
	}
}

func TestListMarkers(t *testing.T) {
	for _, c := range []struct{ line, marker, withoutBullet string }{
		{"  - milk\n", "-", "milk"},
		{"•\tmilk", "•", "milk"},
		{"*", "*", ""},
		{"12) milk", "12)", "12) milk"},
		{"+ 40 EUR", "+", "+ 40 EUR"},
		{"**milk**", "", "**milk**"},
		{"1.5 litres", "", "1.5 litres"},
		{"-5 degrees", "", "-5 degrees"},
	} {
		marker, _ := CutListMarker(c.line)
		if marker != c.marker || WithoutBullet(c.line) != c.withoutBullet {
			t.Errorf("%q has the marker %q, and is %q without a bullet", c.line, marker, WithoutBullet(c.line))
		}
	}
}

func TestDatesAreCertainOrOnlyPossible(t *testing.T) {
	distinct := func(dates []Date) string {
		var texts []string
		for _, d := range dates {
			texts = append(texts, d.String())
		}
		slices.Sort(texts)
		return strings.Join(slices.Compact(texts), " ")
	}
	for _, c := range []struct{ text, certain, possible string }{
		{"at 2026-03-08T10:00", "2026-03-08", "2026-03-08"},
		{"2026年3月8日", "2026-03-08", "0000-03-08 2026-03-08"},
		{"on March 8th, 2026", "2026-03-08", "0000-03-08 2026-03-08"},
		{"8 Mar. 2026", "2026-03-08", "0000-03-08 2026-03-08"},
		{"in May 2026", "2026-05-00", ""},
		{"8.3.2026", "2026-03-08", "2026-03-08 2026-08-03"},
		{"3/4/2026", "", "2026-03-04 2026-04-03"},
		{"am 12. März, 7 мая", "", "0000-03-12 0000-05-07"},
		{"2026-13-01, version 2.14", "", ""},
	} {
		certain, possible := distinct(Dates(c.text)), distinct(PossibleDays(c.text))
		if certain != c.certain || possible != c.possible {
			t.Errorf("%q has the dates %q and the possible days %q", c.text, certain, possible)
		}
	}
}

func TestATimestampHasSecondsAndAPeriodNeedNot(t *testing.T) {
	zone := time.FixedZone("", 3600)
	for _, c := range []struct {
		text, utc   string
		isTimestamp bool
	}{
		{"2026-03-02T08:30:05.5Z", "2026-03-02 08:30:05", true},
		{" 2026-03-02 08:30:05 +0200", "2026-03-02 06:30:05", true},
		{"2026-03-02t08:30:05", "2026-03-02 07:30:05", true},
		{"2026-03-02 08:30", "2026-03-02 07:30:00", false},
		{"2026-03", "2026-02-28 23:00:00", false},
		{"soon", "0001-01-01 00:00:00", false},
	} {
		start, _ := ParsePeriod(c.text, zone)
		_, isTimestamp := ParseTimestamp(c.text, zone)
		if start.UTC().Format(time.DateTime) != c.utc || isTimestamp != c.isTimestamp {
			t.Errorf("%q starts at %v, and is a timestamp: %t", c.text, start.UTC(), isTimestamp)
		}
	}
}

func TestAFullStopAfterAnAbbreviationEndsNoSentence(t *testing.T) {
	got := slices.Collect(Sentences("Ask Dr. Lee, e.g. am 3. März. It is approx. 40 on v1.2! 好。Why? "))
	want := []string{"Ask Dr. Lee, e.g. am 3. März.", "It is approx. 40 on v1.2!", "好。", "Why?"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
