package gitfile

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

const maxIncludeDepth = 10 // as in git

// config holds the last value of each key. Sections and names are in lower case.
type config map[string]string

func (c config) enabled(key string, fallback bool) bool {
	if value, set := c[key]; set {
		return isTrue(value)
	}
	return fallback
}

func isTrue(value string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
}

func (c config) hasRemote() bool {
	for key, value := range c {
		if isKey(key, "remote", "url") || isKey(key, "remote", "pushurl") ||
			(isKey(key, "branch", "remote") || isKey(key, "branch", "pushremote")) && value != "." {
			return true
		}
	}
	return false
}

// isKey matches section.name with any subsection.
func isKey(key, section, name string) bool {
	return strings.HasPrefix(key, section+".") && strings.HasSuffix(key, "."+name)
}

// configReader follows includes, which go-git does not.
type configReader struct {
	repo   *repository
	branch string
	values config
	urls   []string
}

func (r *repository) readConfig(branch string) (config, error) {
	var files []string
	if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		files = append(files, cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if global, set := os.LookupEnv("GIT_CONFIG_GLOBAL"); set {
		files = append(files, global)
	} else {
		files = append(files, userFile("config"), expandHome("~/.gitconfig"))
	}
	files = append(files, filepath.Join(r.common, "config"))

	reader := configReader{repo: r, branch: strings.TrimPrefix(branch, "refs/heads/")}
	// Twice, since an include can depend on a remote that a later file names.
	for range 2 {
		reader.values = config{}
		for _, file := range files {
			if err := reader.read(file, 0); err != nil {
				return nil, err
			}
		}
	}
	if reader.values.enabled("extensions.worktreeconfig", false) {
		return reader.values, reader.read(filepath.Join(r.gitDir, "config.worktree"), 0)
	}
	return reader.values, nil
}

func (c *configReader) read(file string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: includes nest too deeply", file)
	}
	text, err := readOptional(file)
	if err != nil {
		return err
	}
	settings, ok := parseConfig(string(text))
	if !ok {
		return fmt.Errorf("%s is not a valid git configuration", file)
	}
	for _, s := range settings {
		c.values[s.key] = s.value
		if isKey(s.key, "remote", "url") {
			c.urls = append(c.urls, s.value)
		}
		condition := strings.TrimSuffix(strings.TrimPrefix(s.key, "includeif."), ".path")
		if s.key != "include.path" && (!isKey(s.key, "includeif", "path") || !c.holds(condition, file)) {
			continue
		}
		if strings.HasPrefix(s.value, "%(") {
			return fmt.Errorf("%s includes %s, which only git can find", file, s.value)
		}
		included := expandHome(s.value)
		if !filepath.IsAbs(included) {
			included = file[:strings.LastIndex(file, "/")+1] + included
		}
		if err := c.read(included, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// holds evaluates the condition of an includeIf section in file.
func (c *configReader) holds(condition, file string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	if kind != "hasconfig" && strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	switch kind {
	case "onbranch":
		return matchGlob(pattern, c.branch, false)
	case "hasconfig":
		pattern, ok := strings.CutPrefix(pattern, "remote.*.url:")
		return ok && slices.ContainsFunc(c.urls, func(url string) bool { return matchGlob(pattern, url, false) })
	case "gitdir", "gitdir/i":
		switch pattern = expandHome(pattern); {
		case strings.HasPrefix(pattern, "./"):
			pattern = filepath.Dir(resolve(".", file)) + pattern[1:]
		case !filepath.IsAbs(pattern):
			pattern = "**/" + pattern
		}
		// We know only the real path, and the pattern may lead there by a symlink.
		literal := strings.LastIndex(pattern[:strings.IndexAny(pattern+"*", `*?[\`)], "/")
		fold := kind == "gitdir/i"
		return matchGlob(pattern, c.repo.gitDir, fold) ||
			literal > 0 && matchGlob(resolve("/", pattern[:literal])+pattern[literal:], c.repo.gitDir, fold)
	}
	return false
}

// userFile returns the path of one of git's files under XDG_CONFIG_HOME.
func userFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandHome("~/.config")), "git", name)
}

func expandHome(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, rest, _ := strings.Cut(path[1:], "/")
	if home := os.Getenv("HOME"); name == "" && home != "" {
		return strings.TrimRight(home, "/") + "/" + rest
	}
	// A service may run without HOME, yet the user's settings still apply.
	account, err := user.Current()
	if name != "" {
		account, err = user.Lookup(name)
	}
	if err != nil {
		return path
	}
	return strings.TrimRight(account.HomeDir, "/") + "/" + rest
}
