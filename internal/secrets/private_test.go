package secrets

import (
	"slices"
	"testing"
)

func TestPrivateTextIsWithheld(t *testing.T) {
	for text, want := range map[string]string{
		"a <private>b</private> c":                             "a [private] c",
		"a <PRIVATE>b</Private > c <private>d</private> e":     "a [private] c [private] e",
		"a <private why=\"health\">b\r\nc</private> d":         "a [private] d",
		"a <private>b <private>c</private> d</private> e":      "a [private] e",
		"a <private>b <private>c</private> d":                  "a [private]",
		"a <private>b\nc":                                      "a [private]",
		"my code is<private>1234":                              "my code is[private]",
		"地址是<private>北京":                                       "地址是[private]",
		"word<private> b </private>c":                          "word[private]c",
		"`<private>b</private>` c":                             "`[private]` c",
		"`a`<private>`b`</private>`c`":                         "`a`[private]`c`",
		"<private>a `</private>` b</private> c":                "[private] c",
		"<private>a PKey<Private> b</private> c":               "[private] c",
		"Use `<private>`: a <private>b</private> c":            "Use `<private>`: a [private] c",
		"PKey<Private> a <private>b</private> c":               "PKey<Private> a [private] c",
		"<private note>b</private> c":                          "[private] c",
		`{"t":"a \u003cprivate\u003eb\u003c/private\u003e c"}`: `{"t":"a [private] c"}`,
		`{"t":"a <private>b<\/private> c"}`:                    `{"t":"a [private] c"}`,
		`{"t":"a\n<private> b"}`:                               `{"t":"a\n[private]`,
		"```\n<private>\nb\n```\nc":                            "```\n[private]\n```\nc",
	} {
		if got := WithoutPrivate(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestAMentionOfTheTagHidesNothing(t *testing.T) {
	for _, text := range []string{
		"Put it between `<private>` and `</private>`, then go on.",
		"Wrap it in <private> tags and go on.", "`strip <private> first` and go on",
		"let key: PKey<Private> = load();", "#include <private/impl.h>\nint x;", "ssh -i <private key> host",
		"<private-key>a</private-key> b",
		"<private/> a", "<private /> a", "a </private> b", "class A : Base<private B> {};",
	} {
		if got := WithoutPrivate(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAPrivateTagReachesOverBlocks(t *testing.T) {
	got := BlocksWithoutPrivate([]string{"a <private>b", "c", "d</private> e", "f"})
	if want := []string{"a [private]", "[private]", "[private] e", "f"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
