package gitfile

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// ruleFile is an ignore file or an attributes file.
type ruleFile struct {
	base  string // the folder that it governs: empty, or ending in a slash
	lines []string
}

func newRuleFile(base string, text []byte) ruleFile {
	lines := strings.Split(plainLines(string(text)+"\n"), "\n")
	for i := range lines {
		lines[i], _, _ = strings.Cut(lines[i], "\x00") // git reads no further
	}
	return ruleFile{base, lines}
}

// matches applies one of the file's patterns to a name from the root.
func (f ruleFile) matches(pattern, name string, isDir, foldCase bool) bool {
	name, inside := strings.CutPrefix(name, f.base)
	pattern, onlyDirs := strings.CutSuffix(pattern, "/")
	if !inside || onlyDirs && !isDir {
		return false
	}
	if !strings.Contains(pattern, "/") {
		name = path.Base(name)
	}
	return matchGlob(strings.TrimPrefix(pattern, "/"), name, foldCase)
}

// outerRules reads files that govern the whole work tree.
func (v *view) outerRules(paths ...string) ([]ruleFile, error) {
	var files []ruleFile
	for _, p := range paths {
		if p == "" {
			continue
		}
		text, err := readOptional(resolve(v.root, expandHome(p)))
		if err != nil {
			return nil, err
		}
		files = append(files, newRuleFile("", text))
	}
	return files, nil
}

// userRulesPath returns the file that key names, or else git's default for it.
func (v *view) userRulesPath(key, name string) string {
	if p, set := v.config[key]; set {
		return p
	}
	return userFile(name)
}

// innerRules reads the files called kind in the folders above name, outermost first.
func (v *view) innerRules(kind, name string) ([]ruleFile, error) {
	var files []ruleFile
	base := ""
	for _, part := range strings.Split(name, "/") {
		p := filepath.Join(v.root, base, kind)
		if _, err := os.Readlink(p); err == nil {
			return nil, fmt.Errorf("%s is a symbolic link, which only some versions of git follow", p)
		}
		text, err := readOptional(p)
		if err == nil && text == nil {
			text, err = v.objects.blob(v.index.version(base + kind).ID)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, newRuleFile(base, text))
		base += part + "/"
	}
	return files, nil
}

// ignored reports whether git would refuse to add an untracked file.
func (v *view) ignored(name string) (bool, error) {
	files, err := v.outerRules(v.userRulesPath("core.excludesfile", "ignore"), filepath.Join(v.common, "info", "exclude"))
	if err != nil {
		return false, err
	}
	inner, err := v.innerRules(".gitignore", name)
	if err != nil {
		return false, err
	}
	files = append(files, inner...)
	foldCase := v.config.enabled("core.ignorecase", false)
	// Nothing can bring back a file in an ignored folder.
	for part := name; part != "."; part = path.Dir(part) {
		ignored := false
		for _, f := range files {
			for _, line := range f.lines {
				pattern, negated := strings.CutPrefix(trimPattern(line), "!")
				if !strings.HasPrefix(line, "#") && f.matches(pattern, part, part != name, foldCase) {
					ignored = !negated
				}
			}
		}
		if ignored {
			return true, nil
		}
	}
	return false, nil
}

// trimPattern drops trailing spaces, but not one that is escaped.
func trimPattern(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}
