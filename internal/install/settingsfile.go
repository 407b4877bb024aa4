package install

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"lcmd/internal/env"
)

// The comments by which the settings file tells the lines of `lcmd install` from the user's.
const (
	installedHeader = "# Saved by `lcmd install`. You may edit it; install again if you change LCMD_SCHEDULE. " +
		"`lcmd uninstall` keeps your own lines."
	// firstReleaseHeader starts a file that has no checksums.
	firstReleaseHeader = "# Saved by `lcmd install`, and removed by `lcmd uninstall`. " +
		"You may edit it; install again if you change LCMD_SCHEDULE."
	// The checksums of the added lines follow this, so a line that the user has edited becomes the user's.
	addedMark = "# Checksums of the lines that `lcmd install` added:"
	// A line of the user's follows this, while a saved value stands in its place.
	setAsideMark = "# Set aside until `lcmd uninstall`: "
)

// exclusions outlast an installation, whoever wrote them: without them the hooks would store what the user has shut out.
var exclusions = []string{"LCM_IGNORE_SESSION_PATTERNS", "LCM_STATELESS_SESSION_PATTERNS"}

// settingsFile is the settings file without the header and the checksums.
type settingsFile struct {
	lines       []env.Line
	added       []string
	isInstalled bool
}

func readSettingsFile(path string) (f settingsFile, err error) {
	lines, err := env.Own.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	for _, line := range lines {
		text := strings.TrimSpace(line.Text)
		sums, isSums := strings.CutPrefix(text, addedMark)
		switch {
		case isSums:
			f.added = append(f.added, strings.Fields(sums)...)
		case text == installedHeader, text == firstReleaseHeader:
			f.isInstalled = true
		default:
			f.lines = append(f.lines, line)
		}
	}
	// The first release kept no checksums. Of its lines, only PATH is sure to be of its making.
	if saved, ok := env.FromLines(f.lines, path)["PATH"]; ok && f.isInstalled && f.added == nil {
		f.added = []string{checksum(env.Assign("PATH", saved.Text).Text)}
	}
	f.isInstalled = f.isInstalled || f.added != nil
	return f, nil
}

func checksum(line string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(line)))
	return hex.EncodeToString(sum[:4])
}

func (f settingsFile) isAdded(line env.Line) bool {
	return line.Name != "" && slices.Contains(f.added, checksum(line.Text))
}

// with returns the file's content once it sets these values and no others. The user's own lines can be had back from it.
func (f settingsFile) with(values map[string]string) string {
	texts := []string{installedHeader}
	unwritten := maps.Clone(values)
	var names []string
	for _, line := range f.lines {
		names = append(names, line.Name)
		value, isWanted := values[line.Name]
		switch {
		case f.isAdded(line):
		case line.Name == "", isWanted && value == line.Value:
			texts = append(texts, line.Text)
			delete(unwritten, line.Name)
		default:
			texts = append(texts, setAsideMark+line.Text)
		}
	}
	sums := []string{addedMark}
	for _, name := range append(names, slices.Sorted(maps.Keys(values))...) {
		if value, isUnwritten := unwritten[name]; isUnwritten {
			text := env.Assign(name, value).Text
			texts = append(texts, text)
			sums = append(sums, checksum(text))
			delete(unwritten, name)
		}
	}
	texts = append(texts, strings.Join(sums, " "))
	return strings.Join(texts, "\n") + "\n"
}

// leftover is the settings file without what `lcmd install` added to it.
type leftover struct {
	content string
	// kept and dropped are the names of settings.
	kept, dropped []string
}

// leftover works out what is to stay of the file.
func (f settingsFile) leftover() (left leftover) {
	lines := f.ownLines()
	for _, line := range f.lines {
		if f.isAdded(line) && isExclusion(line) {
			own := env.FromLines(lines, "")[line.Name].Text
			lines = append(lines, joinExclusions(own, line))
		}
	}
	for _, line := range lines {
		left.content += line.Text + "\n"
		if line.Name != "" && !slices.Contains(left.kept, line.Name) {
			left.kept = append(left.kept, line.Name)
		}
	}
	for _, line := range f.lines {
		if f.isAdded(line) && !slices.Contains(left.kept, line.Name) {
			left.dropped = append(left.dropped, line.Name)
		}
	}
	return left
}

func isExclusion(line env.Line) bool {
	return slices.Contains(exclusions, line.Name) && strings.TrimSpace(line.Value) != ""
}

// joinExclusions adds the patterns of the user's own line to those of a saved one, which comes later and so wins.
func joinExclusions(own string, saved env.Line) env.Line {
	if strings.TrimSpace(own) == "" {
		return saved
	}
	return env.Assign(saved.Name, own+","+saved.Value)
}

// ownLines returns the user's lines. One that was set aside is back, or is a comment if the user has set that name since.
func (f settingsFile) ownLines() []env.Line {
	lines := slices.DeleteFunc(slices.Clone(f.lines), f.isAdded)
	setSince := env.FromLines(lines, "")
	for i, line := range lines {
		text, isSetAside := strings.CutPrefix(line.Text, setAsideMark)
		if !isSetAside {
			continue
		}
		restored, isValid := env.Own.FirstLine(text)
		if _, isOverruled := setSince[restored.Name]; isOverruled || !isValid {
			restored = env.Line{Text: "# " + text}
		}
		lines[i] = restored
	}
	return lines
}
