package gitdir

import "testing"

func TestOneRemoteHasOneAddress(t *testing.T) {
	for want, spellings := range map[string][]string{
		"example.com:team/app": {
			"https://me:word@Example.com/team/app.git", "git@example.com:team/app.git", "ssh://git@example.com:2222/team/app/",
		},
		":srv/a:b": {"/srv/a:b", "file:///srv/a:b/.git"},
	} {
		for _, spelling := range spellings {
			if got := plainAddress(spelling); got != want {
				t.Errorf("%s: got %s, want %s", spelling, got, want)
			}
		}
	}
}

func FuzzOriginDoesNotPanic(f *testing.F) {
	f.Add("url = \"a\\\n b\"\n")
	f.Add("url = a\\\r\n b\\")
	f.Add("url = a\n[b \"c\\d\"]\n")
	f.Fuzz(func(_ *testing.T, rest string) { originIn("[remote \"origin\"]\n" + rest) })
}
