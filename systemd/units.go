// Package systemd holds the system units, and derives a user's own from them.
package systemd

import (
	_ "embed"
	"regexp"
	"strings"
)

// The names of the units.
const (
	Service      = "lcmd.service"
	Timer        = "lcmd.timer"
	ServeService = "lcmd-serve.service"
)

var (
	//go:embed lcmd.service
	service string
	//go:embed lcmd.timer
	timer string
)

const header = "# Written by `lcmd install`, which replaces it. Make changes with `systemctl --user edit`.\n\n"

// IsGenerated reports whether a unit's text is of this package's making.
func IsGenerated(unit string) bool { return strings.Contains(unit, strings.TrimSpace(header)) }

// UserService returns a service that runs command with the NAME=value pairs of env.
// It leaves out what needs privileges, for lack of which a user's unit would not start.
func UserService(command, env []string) string {
	_, text, _ := strings.Cut(service, "\n\n") // after the opening comment
	text, _, _ = strings.Cut(text, "\n# For the system's manager only.")
	text = replaceSetting(replaceSetting(text, "Wants"), "After")
	// systemd refuses these characters in a program's path, but not in an argument.
	if strings.ContainsAny(command[0], `"'\$`) {
		command = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, command...)
	}
	var lines, words []string
	for _, variable := range env {
		lines = append(lines, "Environment="+quote(variable))
	}
	for _, word := range command {
		words = append(words, quote(strings.ReplaceAll(word, "$", "$$")))
	}
	return header + replaceSetting(text, "ExecStart", append(lines, "ExecStart="+strings.Join(words, " "))...)
}

// UserTimer returns a timer that fires on each of the calendar events.
func UserTimer(events []string) string {
	var lines []string
	for _, event := range events {
		lines = append(lines, "OnCalendar="+event)
	}
	return header + replaceSetting(timer, "OnCalendar", lines...)
}

func replaceSetting(unit, name string, lines ...string) string {
	return regexp.MustCompile(`(?m)^`+name+`=.*\n`).ReplaceAllLiteralString(unit, strings.Join(append(lines, ""), "\n"))
}

func quote(word string) string {
	if !strings.ContainsAny(word, ` "'\%;`) {
		return word
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(word) + `"`
}
