package install

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lcmd/internal/env"
	"lcmd/internal/testkit"
)

type values = map[string]string

func settingsFileOf(t *testing.T, content string) settingsFile {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lcmd.env")
	testkit.Must(t, os.WriteFile(path, []byte(content), 0o600))
	f, err := readSettingsFile(path)
	testkit.Must(t, err)
	return f
}

func valuesIn(f settingsFile) values {
	all := values{}
	for name, value := range env.FromLines(f.lines, "") {
		all[name] = value.Text
	}
	return all
}

func TestAnInstallationKeepsTheLinesThatStillHold(t *testing.T) {
	f := settingsFileOf(t, "# mine\nKEPT=2h # long\nCHANGED=3\nDROPPED=x\n")
	got := f.with(values{"KEPT": "2h", "CHANGED": "7", "B": "it's", "A": ""})
	want := installedHeader + `
# mine
KEPT=2h # long
` + setAsideMark + `CHANGED=3
` + setAsideMark + `DROPPED=x
CHANGED='7'
A=''
B="it's"
` + addedMark
	if !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestUninstallLeavesTheUsersOwnLines(t *testing.T) {
	const own = "# mine\nexport LCMD_IDLE_AFTER=2h # long\n\nLCM_FRESH_TAIL_COUNT='3'\nPATH=/opt/bin\nLCMD_MEMORY_FILES=notes.md\n"
	const ignore = "LCM_IGNORE_SESSION_PATTERNS"
	for name, c := range map[string]struct {
		before string
		// given are the values in force that are not the file's.
		given values
		// edit is what the user replaces after the first installation, and with what.
		edit [2]string
		want string
	}{
		"no file":            {given: values{"OPENAI_API_KEY": "hush"}},
		"overruled lines":    {before: own, given: values{"OPENAI_API_KEY": "hush", "LCM_FRESH_TAIL_COUNT": "7"}, want: own},
		"CRLF and a BOM":     {before: "\uFEFF" + strings.ReplaceAll(own, "\n", "\r\n"), want: own},
		"a line added since": {edit: [2]string{"PATH=", "MINE='x'\nPATH="}, want: "MINE='x'\n"},
		"a saved line edited": {
			before: "LCMD_IDLE_AFTER=1h\n", given: values{"LCMD_IDLE_AFTER": "2h"}, edit: [2]string{"'2h'", "'3h'"},
			want: "# LCMD_IDLE_AFTER=1h\nLCMD_IDLE_AFTER='3h'\n",
		},
		"a saved exclusion":        {given: values{ignore: "cc:a:**"}, want: ignore + "='cc:a:**'\n"},
		"two exclusions":           {before: ignore + "=a\n", given: values{ignore: "b"}, want: ignore + "=a\n" + ignore + "='a,b'\n"},
		"the first release's file": {before: firstReleaseHeader + "\nMINE='x'\nPATH='/usr/bin'\n", want: "MINE='x'\n"},
	} {
		t.Run(name, func(t *testing.T) {
			f := settingsFileOf(t, c.before)
			inForce := valuesIn(f)
			inForce["PATH"] = "/bin"
			maps.Copy(inForce, c.given)
			content := f.with(inForce)
			installed := settingsFileOf(t, content)
			if got := valuesIn(installed); !maps.Equal(got, inForce) {
				t.Errorf("the installed file sets %q", got)
			}
			if installed.with(inForce) != content {
				t.Error("a second installation changed the file")
			}
			edited := settingsFileOf(t, strings.Replace(content, c.edit[0], c.edit[1], 1))
			if left := edited.leftover(); !edited.isInstalled || left.content != c.want {
				t.Errorf("left %q, want %q", left.content, c.want)
			}
		})
	}
}
