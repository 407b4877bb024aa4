package config

import (
	"maps"
	"os"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

func TestUninstallLeavesTheUsersOwnLines(t *testing.T) {
	const own = "# mine\nexport LCMD_IDLE_AFTER=2h # long\n\nLCM_FRESH_TAIL_COUNT='3'\nPATH=/opt/bin\nLCMD_MEMORY_FILES=notes.md\n"
	for name, c := range map[string]struct {
		before string
		env    given
		// edit is what the user replaces after the first installation, and with what.
		edit [2]string
		want string
	}{
		"no file":            {env: given{"OPENAI_API_KEY": "hush"}},
		"overruled lines":    {before: own, env: given{"OPENAI_API_KEY": "hush", "LCM_FRESH_TAIL_COUNT": "7"}, want: own},
		"CRLF and a BOM":     {before: "\uFEFF" + strings.ReplaceAll(own, "\n", "\r\n"), want: own},
		"a line added since": {edit: [2]string{"PATH=", "MINE='x'\nPATH="}, want: "MINE='x'\n"},
		"a saved line edited": {
			before: "LCMD_IDLE_AFTER=1h\n", env: given{"LCMD_IDLE_AFTER": "2h"}, edit: [2]string{"'2h'", "'3h'"},
			want: "# LCMD_IDLE_AFTER=1h\nLCMD_IDLE_AFTER='3h'\n",
		},
		"a saved exclusion": {env: given{"LCM_IGNORE_SESSION_PATTERNS": "cc:a:**"}, want: "LCM_IGNORE_SESSION_PATTERNS='cc:a:**'\n"},
		"two exclusions": {
			before: "LCM_IGNORE_SESSION_PATTERNS=a\n", env: given{"LCM_IGNORE_SESSION_PATTERNS": "b"},
			want: "LCM_IGNORE_SESSION_PATTERNS=a\nLCM_IGNORE_SESSION_PATTERNS='a,b'\n",
		},
		"the first release's file": {before: savedHeader + "\nMINE='x'\nPATH='/usr/bin'\n", want: "MINE='x'\n"},
	} {
		t.Run(name, func(t *testing.T) {
			all := given{envFile: c.before, "PATH": "/bin"}
			maps.Copy(all, c.env)
			inHome(t, all, func(string) {
				var cfg Config
				install := func(edit [2]string) string {
					var err error
					cfg, err = Load()
					testkit.Must(t, err)
					saved, _, err := cfg.Saved()
					testkit.Must(t, err)
					content, _, err := cfg.Installed()
					testkit.Must(t, err)
					for line := range strings.Lines(saved) {
						if isAssignment(line) && !strings.Contains(content, "\n"+line) {
							t.Errorf("the installed file lacks %q", line)
						}
					}
					testkit.Must(t, os.WriteFile(cfg.EnvFile, []byte(strings.Replace(content, edit[0], edit[1], 1)), 0o600))
					return content
				}
				first := install(c.edit)
				if c.edit[0] == "" && install(c.edit) != first {
					t.Error("a second installation changed the file")
				}
				left, err := cfg.Uninstalled()
				testkit.Must(t, err)
				if !left.IsInstalled || left.Content != c.want {
					t.Errorf("left %q, want %q", left.Content, c.want)
				}
			})
		})
	}
}
