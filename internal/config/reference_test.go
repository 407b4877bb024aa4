package config

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	testkit.Must(t, err)
	return string(text)
}

func TestTheReferenceHasEverySettingAndNoOther(t *testing.T) {
	rows := map[string]string{}
	for line := range strings.Lines(readFile(t, testkit.Root(), "docs", "configuration.md")) {
		if cells := strings.Split(line, "|"); len(cells) > 2 {
			for _, name := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(cells[1], -1) {
				rows[name[1]] = line
			}
		}
	}
	for _, name := range knownNames() {
		s := settingNamed(name)
		mentions := slices.Concat([]string{name}, strings.Fields(s.pluginKeys), strings.Split(s.byDefault, ","))
		for _, text := range mentions {
			if text != "" && !strings.Contains(rows[name], "`"+text+"`") {
				t.Errorf("docs/configuration.md has no row for %s with `%s`", name, text)
			}
		}
		delete(rows, name)
	}
	for name := range rows {
		t.Errorf("docs/configuration.md has a row for %s, which is no setting", name)
	}
}

func TestTheManualNamesOnlyRealSettings(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(testkit.Root(), "docs", "*.md"))
	testkit.Must(t, err)
	for _, page := range append(pages, filepath.Join(testkit.Root(), "README.md"), filepath.Join(testkit.Root(), "systemd", "lcmd.env")) {
		for _, name := range regexp.MustCompile(`\bLCMD_\w+`).FindAllString(readFile(t, page), -1) {
			if !slices.Contains(knownNames(), name) {
				t.Errorf("%s names %s, which is no setting", page, name)
			}
		}
	}
}

func TestTheSampleFileWorksWithEveryLineSwitchedOn(t *testing.T) {
	sample := regexp.MustCompile(`(?m)^#(\w+=)`).ReplaceAllString(readFile(t, testkit.Root(), "systemd", "lcmd.env"), "$1")
	c, err := loadWith(t, given{envFile: sample})
	if err != nil || c.Model.Provider != "ollama" || c.Schedule.Words() != "every day at 04:00 UTC" {
		t.Errorf("got %s at %s, %v", c.Model.Provider, c.Schedule.Words(), err)
	}
}
