package scheduler

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"
)

func mustParse(t rapid.TB, text string) Schedule {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

const layout = "2006-01-02 15:04"

func utc(text string) time.Time {
	at, err := time.Parse(layout, text)
	if err != nil {
		panic(err)
	}
	return at
}

func inUTC(times []time.Time) string {
	var texts []string
	for _, at := range times {
		texts = append(texts, at.UTC().Format("01-02 15:04"))
	}
	return strings.Join(texts, ", ")
}

func nextTimes(s Schedule, at time.Time, n int) (times []time.Time) {
	for range n {
		at = s.Next(at)
		times = append(times, at)
	}
	return times
}

func TestNext(t *testing.T) {
	kolkata, err := time.LoadLocation("Asia/Kolkata")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ why, schedule, from, want string }{
		{"UTC in any zone", "0 4 * * *", "2027-01-01 04:00", "01-02 04:00, 01-03 04:00, 01-04 04:00"},
		{"a descriptor in UTC", "@Daily", "2027-01-01 04:00", "01-02 00:00, 01-03 00:00, 01-04 00:00"},
		{"an interval", "@every\t90m", "2027-01-01 04:00", "01-01 05:30, 01-01 07:00, 01-01 08:30"},
		{"an interval in days", "@every 2d", "2027-01-01 04:00", "01-03 04:00, 01-05 04:00, 01-07 04:00"},
		{"quotes from an env file", `"0 4 * * *"` + "\r", "2027-01-01 00:00", "01-01 04:00, 01-02 04:00, 01-03 04:00"},
		{"Sunday as 7", "0 4 * * 7", "2027-01-01 00:00", "01-03 04:00, 01-10 04:00, 01-17 04:00"},
		{"a range to Sunday", "0 4 * * Sat-Sun", "2027-01-01 00:00", "01-02 04:00, 01-03 04:00, 01-09 04:00"},
		{"a skipped time", "CRON_TZ=Europe/Berlin 30 2 * * *", "2027-03-27 00:00", "03-27 01:30, 03-28 01:00, 03-29 00:30"},
		{"two skipped times", "TZ=Europe/Berlin 15,45 2 * * *", "2027-03-28 00:00", "03-28 01:00, 03-29 00:15, 03-29 00:45"},
		{"a repeated time", "TZ=America/New_York 30 1 * * *", "2027-11-06 00:00", "11-06 05:30, 11-07 05:30, 11-08 06:30"},
		{"from within the repeat", "TZ=America/New_York 30 1 * * *", "2027-11-07 06:10", "11-08 06:30, 11-09 06:30, 11-10 06:30"},
		{"a skipped midnight", "TZ=America/Santiago @daily", "2027-09-04 00:00", "09-04 04:00, 09-05 04:00, 09-06 03:00"},
		{"hourly through a repeat", "TZ=America/New_York @hourly", "2027-11-07 04:30", "11-07 05:00, 11-07 06:00, 11-07 07:00"},
		{"the end of a leap year", "TZ=Europe/Berlin 0 4 * * *", "2040-12-30 12:00", "12-31 03:00, 01-01 03:00, 01-02 03:00"},
	} {
		if got := inUTC(nextTimes(mustParse(t, c.schedule), utc(c.from).In(kolkata), 3)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}

func TestADailyTimeFiresOnceOnEveryDayOfAYear(t *testing.T) {
	zones := []string{"Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana",
		"Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Chatham"}
	rapid.Check(t, func(t *rapid.T) {
		s := mustParse(t, fmt.Sprintf("TZ=%s %d %d * * *",
			rapid.SampledFrom(zones).Draw(t, "zone"), rapid.IntRange(0, 59).Draw(t, "minute"), rapid.IntRange(0, 3).Draw(t, "hour")))
		for day, at := range nextTimes(s, time.Date(2026, 12, 31, 12, 0, 0, 0, s.zone), 365) {
			if at.YearDay() != day+1 {
				t.Fatalf("run %d is at %s", day+1, at)
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	for says, texts := range map[string][]string{
		"must be a schedule": {"", "nightly", "0 4 * *", "0 0 4 * * *", "61 4 * * *",
			"0 4 * * 8", "@reboot", "@every", "@every soon", "TZ=UTC", "CRON_TZ=UTC\t"},
		"never comes":      {"0 4 30 2 *", ", 4 * * *", "TZ=Europe/Berlin 0 * 31 4 *"},
		"above zero":       {"@every -1h", "@every 0s"},
		"must name a zone": {"CRON_TZ=Mars/Olympus 0 4 * * *", "TZ= 0 4 * * *"},
	} {
		for _, text := range texts {
			if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("%q: got %v, want %q", text, err, says)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0 4 * * *", "CRON_TZ=Europe/Berlin */5 1-3 29 feb 5-7",
		"@every 1h", "TZ=UTC TZ=UTC", "*/9223372036854775807 * * * *"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		now := utc("2027-01-01 00:00")
		if s, err := Parse(text); err == nil && (!s.Next(now).After(now) || s.Words() == "") {
			t.Errorf("%q fires at %s, %q", text, s.Next(now), s.Words())
		}
	})
}

var forms = []struct{ schedule, words, calendar, checks string }{
	{"0 4 * * *", "every day at 04:00 UTC", "*-*-* 04:00:00 UTC", "[0 15 30 45]"},
	{"TZ=Europe/Berlin 40 3,4 * * 1-2", "on Mon and Tue at 03:40 and 04:40 Europe/Berlin",
		"Mon,Tue *-*-* 03,04:40:00 Europe/Berlin", "[10 25 40 55]"},
	{"0 4 1,15 feb fri", "on Fri and on day 1 and 15 of the month in Feb at 04:00 UTC",
		"*-02-01,15 04:00:00 UTC; Fri *-02-* 04:00:00 UTC", "[0 15 30 45]"},
	{"0 4 1 * 0-6", "every day at 04:00 UTC", "*-*-* 04:00:00 UTC", "[0 15 30 45]"},
	{"@hourly", "every day at minute 0 of every hour, UTC", "*-*-* *:00:00 UTC", "[0 15 30 45]"},
	{"@weekly", "on Sun at 00:00 UTC", "Sun *-*-* 00:00:00 UTC", "[0 15 30 45]"},
	{"TZ=Europe/Berlin 30 2 * * *", "every day at 02:30 Europe/Berlin", "", "[0 15 30 45]"},
	{"@every 6h", "every 6h", "", "[0 15 30 45]"},
	{"@every 10s", "every 10s", "", "[]"},
}

func TestOtherForms(t *testing.T) {
	for _, c := range forms {
		s := mustParse(t, c.schedule)
		words, calendar, checks := s.Words(), strings.Join(s.Calendar(utc("2027-01-01 00:00")), "; "), fmt.Sprint(s.CheckMinutes())
		if words != c.words || calendar != c.calendar || checks != c.checks {
			t.Errorf("%s: got %q, %q, %s", c.schedule, words, calendar, checks)
		}
	}
}

func TestSystemdReadsACalendarAsWeDo(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip(err)
	}
	from := utc("2027-03-20 00:00")
	for _, c := range forms {
		s := mustParse(t, c.schedule)
		events := s.Calendar(from)
		if events == nil {
			continue
		}
		cmd := exec.Command("systemd-analyze",
			append([]string{"calendar", "--iterations=20", "--base-time=2027-03-20 00:00:00 UTC"}, events...)...)
		cmd.Env = []string{"TZ=UTC"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", events, err, out)
		}
		last := from
		theirs := regexp.MustCompile(`\w{3} (\d{4}-\d\d-\d\d \d\d:\d\d):00 UTC`).FindAllStringSubmatch(string(out), -1)
		for _, ours := range nextTimes(s, from, 20) {
			var first time.Time
			for _, match := range theirs {
				if at := utc(match[1]); at.After(last) && (first.IsZero() || at.Before(first)) {
					first = at
				}
			}
			last = ours
			if !first.Equal(ours) {
				t.Fatalf("%s: systemd fires at %s, and we at %s", c.schedule, first, ours)
			}
		}
	}
}

func TestAZoneThatIsAFileHasNoCalendar(t *testing.T) {
	s := mustParse(t, "CRON_TZ=Local 0 4 * * *")
	// Go names the local zone so under TZ=:/usr/share/zoneinfo/Asia/Tokyo.
	s.zone = time.FixedZone("/usr/share/zoneinfo/Asia/Tokyo", 9*60*60)
	if events := s.Calendar(utc("2027-01-01 00:00")); events != nil {
		t.Errorf("systemd would refuse %q", events)
	}
}
