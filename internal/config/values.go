package config

import (
	"errors"
	"log/slog"
	"math"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"lcmd/internal/sessionkey"
	"lcmd/scheduler"
)

// The kinds of value. envconfig's own read 010 as 8 and word their errors for programmers.
type (
	text      string
	filePath  string
	hostPort  string
	secretURL string
	boolean   bool
	integer   int
	count     int
	optional  int
	positive  int
	slots     int
	window    int
	fraction  float64
	duration  time.Duration
	timeout   time.Duration
	level     slog.Level
	list      []string
	filePaths []string
	patterns  []sessionkey.Pattern
	schedule  struct{ scheduler.Schedule }
)

// parse sets *into from a value that is not blank, or says what it must be.
func parse[T any](into *T, value, must string, read func(string) (T, bool)) error {
	if isBlank(value) {
		return nil
	}
	parsed, ok := read(strings.TrimSpace(value))
	if !ok {
		return errors.New("must be " + must)
	}
	*into = parsed
	return nil
}

func parseInt[T ~int](into *T, value string, least, most int, must string) error {
	return parse(into, value, must, func(s string) (T, bool) {
		n, err := strconv.Atoi(s)
		return T(n), err == nil && least <= n && n <= most
	})
}

func parseDuration[T ~int64](into *T, value string, least time.Duration, must string) error {
	return parse(into, value, must, func(s string) (T, bool) {
		unit := time.Duration(1)
		if days, ok := strings.CutSuffix(s, "d"); ok && len(days) <= 4 {
			s = days + "h"
			unit = 24
		}
		d, err := time.ParseDuration(s)
		return T(d * unit), err == nil && d >= least
	})
}

func (t *text) Decode(value string) error {
	*t = text(strings.TrimSpace(value))
	return nil
}

func (p *filePath) Decode(value string) error { return (*text)(p).Decode(value) }

func (p *filePaths) Decode(value string) error { return (*list)(p).Decode(value) }

// Decode checks the port, since Ollama's client would use 11434 in place of a bad one.
func (h *hostPort) Decode(value string) error {
	return parse(h, value, "an address such as 127.0.0.1:11434 or http://box:11434", func(s string) (hostPort, bool) {
		return hostPort(s), validAddress(strings.Trim(s, `"'`))
	})
}

func validAddress(address string) bool {
	if _, err := netip.ParseAddr(address); err == nil {
		return true
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return false
	}
	_, err = strconv.ParseUint("0"+u.Port(), 10, 16)
	return err == nil
}

func (a *secretURL) Decode(value string) error {
	return parse(a, value, "an http or https URL", func(s string) (secretURL, bool) {
		u, err := url.Parse(s)
		return secretURL(s), err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
	})
}

func (b *boolean) Decode(value string) error {
	return parse(b, value, "true or false", func(s string) (boolean, bool) {
		is, err := strconv.ParseBool(strings.ToLower(s))
		return boolean(is), err == nil
	})
}

func (n *integer) Decode(value string) error {
	return parseInt(n, value, math.MinInt32, math.MaxInt32, "a whole number")
}

func (n *count) Decode(value string) error {
	return parseInt(n, value, 0, math.MaxInt32, "a whole number, 0 or more")
}

// Decode keeps a limit of 0 apart from no limit by storing the tightest one that is not 0.
func (n *optional) Decode(value string) error {
	err := (*count)(n).Decode(value)
	if !isBlank(value) {
		*n = max(*n, 1)
	}
	return err
}

func (n *positive) Decode(value string) error {
	return parseInt(n, value, 1, math.MaxInt32, "a whole number, 1 or more")
}

func (n *slots) Decode(value string) error {
	return parseInt(n, value, 1, 1024, "a whole number from 1 to 1024")
}

func (n *window) Decode(value string) error {
	return parseInt(n, value, 2048, math.MaxInt32, "a number of tokens, 2048 or more")
}

func (f *fraction) Decode(value string) error {
	return parse(f, value, "a number from 0 to 1", func(s string) (fraction, bool) {
		x, err := strconv.ParseFloat(s, 64)
		return fraction(x), err == nil && 0 <= x && x <= 1
	})
}

func (d *duration) Decode(value string) error {
	return parseDuration(d, value, 0, "a time such as 45m, 2h or 1d")
}

func (d *timeout) Decode(value string) error {
	return parseDuration(d, value, time.Nanosecond, "a time above zero, such as 90s, 45m or 2h")
}

func (l *level) Decode(value string) error {
	return parse(l, value, "debug, info, warn or error", func(s string) (level, bool) {
		var parsed slog.Level
		err := parsed.UnmarshalText([]byte(s))
		return level(parsed), err == nil
	})
}

func (s *schedule) Decode(value string) (err error) {
	if !isBlank(value) {
		s.Schedule, err = scheduler.Parse(value)
	}
	return err
}

func (l *list) Decode(value string) error {
	*l = splitList(value)
	return nil
}

func (p *patterns) Decode(value string) error {
	*p = nil
	for _, entry := range splitList(value) {
		pattern, err := sessionkey.ParsePattern(entry)
		if err != nil {
			return err
		}
		*p = append(*p, pattern)
	}
	return nil
}

func splitList(value string) (entries []string) {
	for entry := range strings.SplitSeq(value, ",") {
		if !isBlank(entry) {
			entries = append(entries, strings.TrimSpace(entry))
		}
	}
	return entries
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }
