package env

import (
	"cmp"
	"fmt"
	"os/user"
	"path/filepath"
	"strings"
)

// FileVariable names lcmd's settings file.
const FileVariable = "LCMD_ENV_FILE"

// Places are the user's own folders, which no file can move.
type Places struct {
	Home, ConfigHome, DataHome string
	// EnvFile is lcmd's settings file, which need not exist.
	EnvFile string
	// EnvFileNamed is set if FileVariable gave that path, as it does in a timer.
	EnvFileNamed bool
}

// Places finds the user's folders.
func (v Vars) Places() (Places, error) {
	home := v["HOME"].Text
	// A system unit runs with no HOME.
	if home == "" {
		account, err := user.Current()
		if err != nil {
			return Places{}, fmt.Errorf("HOME is not set: %w", err)
		}
		home = account.HomeDir
	}
	named := v.Get(FileVariable)
	configHome := v.BaseDir("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	file, err := filepath.Abs(ExpandHome(cmp.Or(named, filepath.Join(configHome, "lcmd", "lcmd.env")), home))
	return Places{
		Home:         home,
		ConfigHome:   configHome,
		DataHome:     v.BaseDir("XDG_DATA_HOME", filepath.Join(home, ".local", "share")),
		EnvFile:      file,
		EnvFileNamed: named != "",
	}, err
}

// BaseDir reads one of the XDG variables, in which a relative path does not count.
func (v Vars) BaseDir(name, usual string) string {
	if dir := v[name].Text; filepath.IsAbs(dir) {
		return dir
	}
	return usual
}

// ExpandHome puts home in the place of a leading ~.
func ExpandHome(path, home string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	return path
}
