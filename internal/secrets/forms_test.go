package secrets

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const (
	digits    = "0123456789"
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var (
	alphabets = map[string]string{
		"num": digits, "hex": digits + "abcdef", "HEX": digits + "ABCDEF", "low": lowerCase, "let": lowerCase + upperCase,
		"b32": upperCase + "234567", "b62": digits + lowerCase + upperCase, "b64": digits + lowerCase + upperCase + "+/",
	}
	madeUpValue  = regexp.MustCompile(`‹(\w+):?(\d*)›`)
	markedSecret = regexp.MustCompile(`«(.*?)»`)
)

func makeUp(random *rand.Rand, kind string, length int) string {
	some := func(kind string, length int) string { return makeUp(random, kind, length) }
	word := []string{"Otter", "Maple", "Quartz", "Violin"}[random.IntN(4)]
	switch kind {
	case "pw":
		return []string{word + some("num", 4), word + some("num", 2) + some("low", 3), "k7" + some("b62", 9) + "Q"}[random.IntN(3)]
	case "sym":
		generated := "q4#" + some("b62", 5) + "$Z*" + some("b62", 3)
		return []string{word + some("num", 2) + "!", generated, word + "@" + some("num", 3)}[random.IntN(3)]
	case "uuid":
		return strings.Join([]string{some("hex", 8), some("hex", 4), some("hex", 4), some("hex", 4), some("hex", 12)}, "-")
	}
	value := make([]byte, length)
	for i := range value {
		value[i] = alphabets[kind][random.IntN(len(alphabets[kind]))]
	}
	return string(value)
}

// eachForm passes on each form of a file with several sets of values, and reports the first fault that check finds in it.
func eachForm(t *testing.T, path string, check func(text string, secrets []string) error) {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for form := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n") {
		if strings.HasPrefix(form, "// ") {
			continue
		}
		for seed := range uint64(12) {
			random := rand.New(rand.NewPCG(seed, uint64(len(form))))
			text := madeUpValue.ReplaceAllStringFunc(form, func(wanted string) string {
				m := madeUpValue.FindStringSubmatch(wanted)
				length, _ := strconv.Atoi(m[2])
				return makeUp(random, m[1], length)
			})
			text = strings.NewReplacer("¦", "", "⏎", []string{"\n", "\r\n"}[seed%2]).Replace(text)
			var secrets []string
			for _, m := range markedSecret.FindAllStringSubmatch(text, -1) {
				secrets = append(secrets, m[1])
			}
			if err := check(markedSecret.ReplaceAllString(text, "$1"), secrets); err != nil {
				t.Error(err)
				break
			}
		}
	}
}

func TestEachFormOfSecretIsMaskedWhole(t *testing.T) {
	eachForm(t, "testdata/secrets.txt", func(text string, secrets []string) error {
		masked := new(Known).Hide(text)
		for _, secret := range secrets {
			end := min(len(secret), 6)
			if strings.Contains(masked, secret[:end]) || strings.Contains(masked, secret[len(secret)-end:]) {
				return fmt.Errorf("%q became %q", text, masked)
			}
			if again := Masker(text)("again " + secret + " here"); strings.Contains(again, secret) && !strings.Contains(text, "0x") {
				return fmt.Errorf("after %q, which has %q, it shows in %q", text, Find(text), again)
			}
		}
		if Suspect(text) == nil {
			return fmt.Errorf("no line of %q is suspect", text)
		}
		return nil
	})
}

func TestLookAlikesAreLeftAlone(t *testing.T) {
	eachForm(t, "testdata/harmless.txt", func(text string, _ []string) error {
		if found := Find(text); found != nil {
			return fmt.Errorf("found %q in %q", found, text)
		}
		return nil
	})
}
