package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// The comments by which the settings file tells the lines of `lcmd install` from the user's.
const (
	installedHeader = "# Saved by `lcmd install`. You may edit it; install again if you change LCMD_SCHEDULE. " +
		"`lcmd uninstall` keeps your own lines."
	// The checksums of the added lines follow this, so a line that the user has edited becomes the user's.
	addedMark = "# Checksums of the lines that `lcmd install` added:"
	// A line of the user's follows this, while a saved value stands in its place.
	setAsideMark = "# Set aside until `lcmd uninstall`: "
)

// exclusions outlast an installation, whoever wrote them: without them the hooks would store what the user has shut out.
var exclusions = []string{"LCM_IGNORE_SESSION_PATTERNS", "LCM_STATELESS_SESSION_PATTERNS"}

// settingsFile is the settings file without the header and the checksums.
type settingsFile struct {
	lines       []fileLine
	added       []string
	isInstalled bool
}

func readSettingsFile(path string) (f settingsFile, err error) {
	lines, err := readEnvFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	for _, line := range lines {
		text := strings.TrimSpace(line.text)
		sums, isSums := strings.CutPrefix(text, addedMark)
		switch {
		case isSums:
			f.added = append(f.added, strings.Fields(sums)...)
		case text == installedHeader, text == savedHeader:
			f.isInstalled = true
		default:
			f.lines = append(f.lines, line)
		}
	}
	// The first release kept no checksums. Of its lines, only PATH is sure to be of its making.
	if path, ok := valuesOf(f.lines)["PATH"]; ok && f.isInstalled && f.added == nil {
		f.added = []string{checksum(assign("PATH", path))}
	}
	f.isInstalled = f.isInstalled || f.added != nil
	return f, nil
}

func checksum(line string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(line)))
	return hex.EncodeToString(sum[:4])
}

func (f settingsFile) isAdded(line fileLine) bool {
	return line.name != "" && slices.Contains(f.added, checksum(line.text))
}

// Installed returns what Saved does, in a form from which Uninstalled can get the user's own lines back.
func (c Config) Installed() (content, shown string, err error) {
	saved, shown, err := c.Saved()
	if err != nil {
		return "", "", err
	}
	f, err := readSettingsFile(c.EnvFile)
	if err != nil {
		return "", "", err
	}
	wanted := strings.Split(saved, "\n")
	lines, sums := []string{installedHeader}, []string{addedMark}
	for _, line := range f.lines {
		switch {
		case f.isAdded(line):
		case slices.Contains(wanted, line.text):
			lines = append(lines, line.text)
		default:
			lines = append(lines, setAsideMark+line.text)
		}
	}
	for _, text := range wanted {
		if isAssignment(text) && !slices.Contains(lines, text) {
			lines, sums = append(lines, text), append(sums, checksum(text))
		}
	}
	return strings.Join(append(lines, strings.Join(sums, " "), ""), "\n"), shown, nil
}

func isAssignment(text string) bool { return fileAssignment.MatchString(strings.TrimSpace(text)) }

// Leftover is the settings file without what `lcmd install` added to it.
type Leftover struct {
	// IsInstalled is unset if install has not written the file, which is then to be left as it is.
	IsInstalled bool
	Content     string
	// Kept and Dropped are the names of settings.
	Kept, Dropped []string
}

// Uninstalled works out what is to stay of the settings file.
func (p Places) Uninstalled() (Leftover, error) {
	f, err := readSettingsFile(p.EnvFile)
	left := Leftover{IsInstalled: f.isInstalled}
	lines := f.ownLines()
	for _, line := range f.lines {
		if f.isAdded(line) && isExclusion(line) {
			lines = append(lines, joinExclusions(valuesOf(lines)[line.name], line))
		}
	}
	for _, line := range lines {
		left.Content += line.text + "\n"
		if line.name != "" && !slices.Contains(left.Kept, line.name) {
			left.Kept = append(left.Kept, line.name)
		}
	}
	for _, line := range f.lines {
		if f.isAdded(line) && !slices.Contains(left.Kept, line.name) {
			left.Dropped = append(left.Dropped, line.name)
		}
	}
	return left, err
}

func isExclusion(line fileLine) bool {
	return slices.Contains(exclusions, line.name) && !isBlank(line.value)
}

// joinExclusions adds the patterns of the user's own line to those of a saved one, which comes later and so wins.
func joinExclusions(own string, saved fileLine) fileLine {
	if isBlank(own) {
		return saved
	}
	value := own + "," + saved.value
	return fileLine{assign(saved.name, value), saved.name, value}
}

// ownLines returns the user's lines. One that was set aside is back, or is a comment if the user has set that name since.
func (f settingsFile) ownLines() []fileLine {
	lines := slices.DeleteFunc(slices.Clone(f.lines), f.isAdded)
	setSince := valuesOf(lines)
	for i, line := range lines {
		text, isSetAside := strings.CutPrefix(line.text, setAsideMark)
		if !isSetAside {
			continue
		}
		lines[i] = fileLine{text: text}
		isSound := lines[i].parse(strings.TrimSpace(text))
		if _, isOverruled := setSince[lines[i].name]; isOverruled || !isSound {
			lines[i] = fileLine{text: "# " + text}
		}
	}
	return lines
}
