package secrets

import (
	"strings"

	"lcmd/internal/lazy"
)

// pattern's group 1 is a secret. It runs only on lines that hold one of its
// hints, in lower case, since Go's regexp is slow over bulk text.
type pattern struct {
	hints []string
	// ends are hints that count only at the end of a word: "pass", but not "passed".
	ends []string
	re   lazy.Regexp
	// then, if set, matches what must follow one of ends. It fails much sooner than re.
	then lazy.Regexp
	// closing ends the value. It may be too far away for then to see.
	closing string
	// mayBeWord marks a pattern that also matches prose, as in "password is required".
	mayBeWord bool
	// mayBeProse marks one that takes plain words too, unless they say where the secret is.
	mayBeProse bool
}

// of returns p for a secret that follows its name.
func (p pattern) of(name, then string) pattern {
	p.re, p.then = lazy.Compile(`(?i)(?:`+name+`)`+then+p.closing), lazy.Compile(`(?i)^`+then)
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
	pattern{ends: nameHints, closing: `\\*["'\x60”]`}.of(names, `[*_"'\x60\\]*\s*(?:[:：=]|\bis\b|是|は)[*_\s\\]*["'\x60“]([^"'\x60”\n]{4,}?)`),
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
