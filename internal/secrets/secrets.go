// Package secrets finds keys, tokens and passwords in text.
package secrets

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/ascii"
	"lcmd/internal/lazy"
	"lcmd/internal/literals"
)

// Masked stands in for a secret.
const Masked = "[secret]"

// pattern's group 1 is a secret. It runs only on lines that hold one of its
// hints, in lower case, since Go's regexp is slow over bulk text.
type pattern struct {
	hints []string
	// ends are hints that count only at the end of a word: "pass", but not "passed".
	ends []string
	re   lazy.Regexp
	// then, if set, matches what must follow one of ends. It fails much sooner than re.
	then lazy.Regexp
	// mayBeWord marks a pattern that also matches prose, as in "password is required".
	mayBeWord bool
	// mayBeProse marks one that takes plain words too, unless they say where the secret is.
	mayBeProse bool
}

// of returns p for a secret that follows its name.
func (p pattern) of(name, then string) pattern {
	p.re, p.then = lazy.Compile(`(?i)(?:`+name+`)`+then), lazy.Compile(`(?i)^`+then)
	return p
}

const (
	passwordNames = `pass(?:word|wd|phrase|code|wort)|\bpwd?\b|kennwort|seed phrase|授权码|mot de passe|contraseña|senha|пароль|密码|密碼|口令|パスワード|비밀번호`
	names         = passwordNames + `|secret|token|api[ _-]?key|(?:access|private|secret|license|auth|app)[ _-]?key|credentials?|密钥`
	// What stands between a name and its value, as in "password for the NAS is".
	leadsTo = `(?:[*_"'\x60\\]*(?: (?:(?:for|of|to|on|at|für|del?|du|для|от) |\()[\pL\d .@-]{1,40}?\)?)?[*\s]*(?:[:：=]|\b(?:is|was|ist|lautet|est|es)\b(?: now)?|是|为|は| changed to)[*_\s]*| )`
)

// The last words of passwordNames, and of names.
var (
	passwordHints = strings.Fields("pass password passwd phrase passcode passwort pw pwd kennwort 授权码 passe contraseña senha пароль 密码 密碼 口令 パスワード 비밀번호")
	nameHints     = append(strings.Fields("secret token key credential credentials 密钥"), passwordHints...)
)

var patterns = []pattern{
	{hints: strings.Fields("sk- sk_ rk_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox xapp- hf_ npm_ pypi- gsk_ xai- tvly- ntn_ whsec_"), re: lazy.Compile(
		`\b((?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|hf_|npm_|pypi-|gsk_|xai-|tvly-|ntn_|whsec_)[\w-]{16,})`)},
	{hints: []string{"akia", "asia", "aiza", "eyj", ":aa", "sg."}, re: lazy.Compile(
		`\b((?:AKIA|ASIA)[0-9A-Z]{16}\b|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|SG\.[\w-]{16,}\.[\w-]{16,}|\d{8,10}:AA[\w-]{30,})`)},
	{hints: []string{"://"}, re: lazy.Compile(`://[^\s/:@]*:([^\s/]+)@`)},
	{hints: []string{"hooks.slack.com", "/api/webhooks/"}, re: lazy.Compile(`(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{20,})`)},
	{hints: []string{"bearer ", "basic "}, re: lazy.Compile(`(?i)(?:bearer|authorization: basic) ([\w.~+/=-]{12,})`), mayBeWord: true},
	pattern{ends: nameHints}.of(names, `[*_"'\x60\\]*\s*(?:[:：=]|\bis\b|是|は)[*_\s\\]*["'\x60“]([^"'\x60”\n]{4,}?)\\*["'\x60”]`),
	{hints: []string{"pass=", "password=", "passwd="}, mayBeProse: true, re: lazy.Compile(`(?:(?:\b|_)PASS|PASSWORD|PASSWD)=([^\s"']{4,})`)},
	{hints: []string{"key=", "key_base="}, mayBeWord: true, re: lazy.Compile(`(?:_KEY|_KEY_BASE|[a-z]Key)=["']?([A-Za-z0-9+/=]{16,})`)},
	{hints: []string{"<pass", "<secret", "<token", "<apikey"}, re: lazy.Compile(`(?i)<(?:pass\w*|secret|token|apikey)>([^<\s]{4,})</`)},
	{hints: []string{"curl ", "redis-cli "}, re: lazy.Compile(`(?:curl .*(?:-u|--user) ?["']?[^\s:]+:|redis-cli .*-a ["']?)([^\s"']{4,})`)},
	{hints: []string{"password is ", "password to "}, mayBeWord: true, re: lazy.Compile(
		`(?i)(?:(?:set|changed?) [^.]{0,40}password to|password is(?: now)?) ([^\s"'\x60“*]{5,}[^\s"'\x60*,;)])`)},
	pattern{ends: []string{"pass"}, mayBeWord: true}.of(`\bpass`, `[*_"'\x60]*\s*[:：=][*_\s]*([^\s"'\x60“*]{6,})[.\s]*$`),
	{ends: []string{"pin"}, re: lazy.Compile(`(?:\bPIN|(?i:\bpin(?: code)?\b[*]*(?::| is)))(?: code)?` + leadsTo + `?(\d{4,8})(?:$|[^\w.-]|\.(?:\s|$))`)},
	pattern{ends: passwordHints, mayBeProse: true}.of(passwordNames, `[*_"'\x60]*\s*[:：=][*_\s]*([^\s"'\x60“*][^\s]{3,}(?: [^\s(（]{3,}){0,23}?)(?:\s*$|\s+[(（]|[,;] |[，。])`),
	{hints: []string{"password is ", "passphrase is "}, re: lazy.Compile(`(?i)(?:password|passphrase) is (?:now )?(\pL{4,})[.\s]*$`), mayBeProse: true},
	{hints: []string{"(was ", "(previously "}, re: lazy.Compile(`(?i)(?:` + passwordNames + `).*\((?:was|previously) (\S{4,})\)`)},
	{hints: []string{"login", "sshpass", "mysql"}, mayBeWord: true, re: lazy.Compile(`(?i)(?:login\W+\S+ / |sshpass -p ?|mysql\b.* -p)['"]?([^\s'"]{6,})`)},
	{hints: []string{"cookie: "}, mayBeWord: true, re: lazy.Compile(`[:;] [\w.-]+=([\w%.+/=-]{16,})`)},
	// A long random value on a line that speaks of a key.
	pattern{ends: []string{"key", "token", "secret", "cookie"}, mayBeWord: true}.of(`(?:\bkey|token|secret|cookie)\b`, `[^\w\n]{1,8}(?:\w+=)?([\w-]{24,})`),
	pattern{ends: passwordHints, mayBeWord: true}.of(passwordNames, leadsTo+`([^\s"'\x60“*&,;，。)]{4,})`),
	// "Token" and "key" also name things whose ports and versions must not be masked.
	pattern{ends: nameHints, mayBeWord: true}.of(names, leadsTo+`([^\s"'\x60“*&,;，。)]{12,})`),
}

// hinted finds the hints of each pattern, and last the words that may announce secrets in a heading.
var hinted = func() literals.Set {
	var groups [][]string
	for _, p := range patterns {
		groups = append(groups, slices.Concat(p.hints, p.ends))
	}
	return literals.New(append(groups, append(slices.Clone(nameHints), "logins"))...)
}()

var privateKey = lazy.Compile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\s*(.+?)\s*(?:-----END|\z)`)

var (
	// A heading or a lead-in that announces secrets, and a value on a line under it.
	secretsHeading = lazy.Compile(`(?i)(?:` + names + `|logins)s?(?: (?:for|of|and|&|/) [^.:]*| ?[(（].*[)）]|\p{Han}{1,4})?[^\pL\d]*$`)
	prose          = lazy.Compile(`^\pL+(?: [^\s:=]+){4}`)
	listedValue    = lazy.Compile(`(?:[:：=|]|^\s*[-*+])[*\s]*["'\x60]?([^\s"'\x60|*]{6,})["'\x60]?[\s|]*$`)
)

// Find returns the values in text that look like secrets, each once.
func Find(text string) []string {
	found := map[string]bool{}
	if strings.Contains(text, "PRIVATE KEY") {
		for _, key := range privateKey().FindAllStringSubmatch(text, -1) {
			for line := range strings.FieldsSeq(key[1]) {
				found[line] = len(line) > 8
			}
		}
	}
	add := func(p pattern, line string) {
		for _, m := range p.re().FindAllStringSubmatch(line, -1) {
			if value := strings.TrimRight(m[1], "."); value != "" && !isReference(value) && (!p.mayBeWord || !isWord(value)) && (!p.mayBeProse || !remark().MatchString(value)) {
				found[value] = true
			}
		}
	}
	announced := false
	for line := range strings.Lines(text) {
		var hints literals.Groups
		for stretch := range stretches(line) {
			here := hinted.In(stretch)
			if hints |= here; here == 0 {
				continue
			}
			for i, start := range mayMatch(stretch) {
				add(patterns[i], stretch[start:])
			}
		}
		switch {
		case hints.Has(len(patterns)) && isHeading(line) && secretsHeading().MatchString(line):
			announced = true
		case !announced:
		case strings.HasPrefix(line, "#"), prose().MatchString(line):
			announced = false
		default:
			add(pattern{re: listedValue, mayBeWord: true}, line)
		}
	}
	maps.DeleteFunc(found, func(_ string, isSecret bool) bool { return !isSecret })
	return slices.Sorted(maps.Keys(found))
}

const longestWhole = 4000

// stretches yields a line whole or, if it is very long, in pieces that overlap by
// more than a name and its value take. So one hint does not put all of it through a pattern.
func stretches(line string) iter.Seq[string] {
	const step, overlap = 600, 300
	breakAfter := func(at int) int {
		if at < len(line) {
			if next := strings.IndexAny(line[at:], " ,;"); next >= 0 {
				return at + next + 1
			}
		}
		return len(line)
	}
	return func(yield func(string) bool) {
		for len(line) > longestWhole {
			next := breakAfter(step)
			if !yield(line[:breakAfter(next+overlap)]) {
				return
			}
			line = line[next:]
		}
		yield(line)
	}
}

// mayMatch yields the patterns whose hints a line has, each with a place before which it cannot match.
func mayMatch(line string) iter.Seq2[int, int] {
	const longestName, spareTries, bytesPerTry = 24, 16, 32
	return func(yield func(int, int) bool) {
		lower := ascii.Lower(line)
		var yielded literals.Groups
		// A try may read far, so a line that is full of names goes to the pattern after all.
		tries := spareTries + len(line)/bytesPerTry
		for end, groups := range hinted.Ends(lower) {
			rest := lower[end:]
			endsName := rest != "" && (rest[0] < 'a' || rest[0] > 'z' || lower[end-1] >= utf8.RuneSelf) && !opensWithProse(rest)
			for i := range patterns {
				isEnd := patterns[i].ends != nil
				if !groups.Has(i) || yielded.Has(i) || isEnd && !endsName {
					continue
				}
				start := 0
				if isEnd && len(lower) == len(line) {
					if tries--; tries >= 0 && patterns[i].then != nil && !patterns[i].then().MatchString(rest[:min(len(rest), longestWhole)]) {
						continue
					}
					start = strings.LastIndexByte(line[:max(end-longestName, 0)], ' ') + 1
				}
				if yielded |= 1 << i; !yield(i, start) {
					return
				}
			}
		}
	}
}

// opensWithProse reports whether plain words fill the stretch in which a name's value could stand.
func opensWithProse(lower string) bool {
	const reach = 96
	stretch, followsName := strings.CutPrefix(lower[:min(len(lower), reach)], " ")
	for word := range strings.SplitSeq(stretch, " ") {
		word = strings.TrimRight(word, ".,\n")
		if len(word) > longestWord || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
			return false
		}
		if followsName && word != "" && !slices.Contains(leadingWords, word) {
			return true
		}
		followsName = false
	}
	return true
}

// leadingWords are those with which leadsTo, or a PIN's name, can go on.
var leadingWords = strings.Fields("for of to on at de del du is was ist lautet est es changed code")

func isHeading(line string) bool {
	line = strings.TrimRight(line, "* \t\r\n")
	return strings.HasPrefix(line, "#") || strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")
}

// Masker returns a function that replaces the secrets of texts wherever they
// occur, so that a line can be quoted without the context that gave them away.
func Masker(texts ...string) func(string) string {
	values := Find(strings.Join(texts, "\n#\n"))
	if len(values) == 0 {
		return func(text string) string { return text }
	}
	slices.SortStableFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs, words []string
	for _, value := range values {
		if plainWord().MatchString(value) {
			words = append(words, value)
		} else {
			pairs = append(pairs, value, Masked)
		}
	}
	replacer := strings.NewReplacer(pairs...)
	if words == nil {
		return replacer.Replace
	}
	// The password "postgres" must not take the host postgres.internal with it.
	return func(text string) string {
		return token().ReplaceAllStringFunc(replacer.Replace(text), func(found string) string {
			// A number may follow its flag with no space, as in -p123456.
			for _, value := range []string{found, strings.TrimLeftFunc(found, unicode.IsLetter)} {
				if slices.Contains(words, value) {
					return strings.TrimSuffix(found, value) + Masked
				}
			}
			return found
		})
	}
}

var (
	plainWord = lazy.Compile(`^(?:[A-Za-z]{1,19}|\d{1,8})$`)
	token     = lazy.Compile(`[A-Za-z0-9]+(?:[./_-][A-Za-z0-9]+)*`)
)

var remark = lazy.Compile(`(?i)^(?:required|needed|stored|saved|kept|hidden|unknown|unchanged|changed|wrong|incorrect|invalid|expired|correct|valid|missing|empty|reset|rotated|none|string|same|ask|see|use|from|true|false|null)(?:$|\W*$| (?:in|as|at|on|by|the|for|every|me)\b)|[(){};]$`)

// isReference recognizes where a secret is kept, as opposed to the secret.
func isReference(value string) bool {
	return slices.ContainsFunc([]string{"${", "~/", "/", "./", "<", "op://", "http", Masked},
		func(prefix string) bool { return strings.HasPrefix(value, prefix) }) || variableName().MatchString(value)
}

var variableName = lazy.Compile(`^(?:\$[A-Z_]+|[A-Z]+(?:_[A-Z]+)+|\d{4}-\d\d-\d\d|v?\d+(?:\.\d+)+)$`)

const longestWord = 19

func isWord(value string) bool {
	isPlain := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("-':", r) })
	return isPlain && len([]rune(value)) <= longestWord
}
