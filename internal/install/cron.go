package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// crontab is the user's table. Most crons know only the host's zone, so the line
// calls several times an hour, and lcmd runs when its schedule is due.
type crontab struct{ home string }

const (
	cronMark = " # added by lcmd install"
	// longestCronCommand is the limit of Vixie cron and its descendants.
	longestCronCommand = 990
)

var plainWord = regexp.MustCompile(`^[\w/.,:+@-]+$`)

// cronQuote quotes for the shell behind cron. Some crons take the backslash from
// \% and \\ and some do not, so % stands outside the quotes, and no backslash before another.
func cronQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.NewReplacer("'", `'"'"'`, "%", `'\%'`, `\`, `\''`).Replace(word) + "'"
}

func (crontab) files(j job) ([]File, error) {
	var words []string
	for _, variable := range j.variables() {
		name, value, _ := strings.Cut(variable, "=")
		words = append(words, name+"="+cronQuote(value))
	}
	for _, word := range j.checking() {
		words = append(words, cronQuote(word))
	}
	command := fmt.Sprintf("%s%s, to run %.100s", strings.Join(words, " "), cronMark, j.Schedule.Words())
	if len(command) > longestCronCommand {
		return nil, fmt.Errorf("the paths make a command of %d bytes, and cron takes %d; move lcmd to a shorter path",
			len(command), longestCronCommand)
	}
	return []File{{"crontab", minuteList(j.Schedule.CheckMinutes()) + " * * * * " + command + "\n"}}, nil
}

func minuteList(minutes []int) string {
	if len(minutes) == 60 {
		return "*"
	}
	var list []string
	for _, minute := range minutes {
		list = append(list, strconv.Itoa(minute))
	}
	return strings.Join(list, ",")
}

// read returns the table without our line, and our line. It must not take a table
// that it cannot read for an empty one, which would then replace the user's.
func (c crontab) read(ctx context.Context) (others string, ours []string, err error) {
	table, err := call(ctx, "", "crontab", "-l")
	if errors.Is(err, errNoCommand) || err != nil && !noTable.MatchString(err.Error()) {
		return "", nil, err
	}
	for line := range strings.Lines(table) {
		line = strings.TrimSuffix(line, "\n")
		if strings.Contains(line, cronMark) && strings.Contains(line, " HOME="+cronQuote(c.home)+" ") {
			ours = append(ours, line)
		} else {
			others += line + "\n"
		}
	}
	return others, ours, nil
}

// noTable is how Vixie's crontab and BusyBox's say that the user has none, or a status of 1 with no complaint.
var noTable = regexp.MustCompile(`(?i)no crontab|can't open '[^/]*': No such file|\(exit status 1\)$`)

func (c crontab) check(ctx context.Context) error {
	_, _, err := c.read(ctx)
	return err
}

func (c crontab) add(ctx context.Context, files []File) error {
	others, _, err := c.read(ctx)
	if err == nil {
		_, err = call(ctx, others+files[0].Content, "crontab", "-")
	}
	return err
}

func (c crontab) remove(ctx context.Context) ([]string, error) {
	// A table that cannot be read must not stand in the way of the other methods.
	others, ours, _ := c.read(ctx)
	if ours == nil {
		return nil, nil
	}
	if _, err := call(ctx, others, "crontab", "-"); err != nil {
		return nil, err
	}
	return []string{"lcmd's line in the crontab"}, nil
}

func (c crontab) isActive(ctx context.Context) bool {
	_, ours, _ := c.read(ctx)
	return slices.ContainsFunc(ours, func(line string) bool { return !strings.HasPrefix(strings.TrimSpace(line), "#") })
}

// advice covers containers and WSL, which often have the command but not the daemon.
func (crontab) advice() []string {
	notes := []string{"cron knows only this machine's zone, so it calls lcmd several times an hour, " +
		"and --if-due does nothing until the time has come."}
	if !exists("/proc/1/comm") {
		return notes
	}
	processes, _ := filepath.Glob("/proc/[0-9]*/comm")
	for _, process := range processes {
		if name, _ := os.ReadFile(process); strings.Contains(string(name), "cron") {
			return notes
		}
	}
	return append(notes, "No cron daemon seems to be running. Start it, as with `sudo service cron start`, or nothing will run.")
}
