package secrets

import (
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/literals"
)

// command is a program or a statement that takes a password in a place that does not name it.
type command struct {
	hints []string
	// pattern is tried on a line with one of the hints. Its group is the password, perhaps in quotes.
	pattern lazy.Regexp
	// isLoose marks a place in which other things may stand, so that the value must look like a password.
	isLoose bool
}

const (
	argument       = `("[^"]+"|'[^']+'|[^\s"'\x60;|-][^\s"'\x60;|]*)`
	otherArguments = `(?: [^|;]*?)? `
)

func newCommand(hints, pattern string) command {
	return command{hints: list(hints), pattern: lazy.Compile(pattern)}
}

func (c command) loose() command {
	c.isLoose = true
	return c
}

var commands = []command{
	newCommand("mysql mariadb 7z· 7za· rar·", `(?:(?:mysql|mariadb)[\w-]*|\b7za?|rar)`+otherArguments+`-p`+argument),
	newCommand("sshpass mongo ·login·",
		`(?:sshpass|\bmongo\w*|(?:docker|podman|helm registry|oc|az|cf|skopeo) login)`+otherArguments+`-p ?`+argument),
	newCommand("sqlcmd zip· _pub· _sub· ipmitool", `(?:sqlcmd|zip|_[ps]ub|ipmitool)`+otherArguments+`-P ?`+argument),
	newCommand("redis-cli valkey-cli", `(?:redis|valkey)-cli`+otherArguments+`(?:-a|AUTH|auth) `+argument),
	newCommand("ldap add-generic-", `(?:ldap\w+|add-generic-password)`+otherArguments+`-w ?`+argument),
	newCommand("·-u· -user· --auth· http·-a https·-a",
		`(?:(?:curl|https?|^\s*)`+otherArguments+`(?:-u|--(?:proxy-)?user|--auth)|https? -a) ["']?[^\s:]*:([^\s"']+)`),
	newCommand("smbclient lftp", `smbclient`+otherArguments+`-U ?["']?[^\s%]+%([^\s"']+)|lftp`+otherArguments+`-u ["']?[^\s,]+,([^\s"']+)`),
	newCommand("chpasswd", `echo ["']?\w+:([^\s"']+)["']? *\| *(?:sudo )?chpasswd`),
	newCommand("sudo·-s -stdin --with-token", `(?:echo|printf)(?: -n)? `+argument+` *\|.*(?:sudo -S|-stdin|--with-token)`),
	newCommand("htpasswd·- wpa_passphrase· net·user· add_user·",
		`(?:htpasswd -\w*b\w*(?: -\w+)* \S+ \S+|wpa_passphrase \S+|^\s*net user \S+|rabbitmqctl add_user \S+) `+argument),
	newCommand("identified·", `(?i)identified (?:with \w+ )?by ("[^"]+"|'[^']+')`),
	newCommand("identified·", `(?i)\buser \S+ identified by ([\w#$!]+)`).loose(),
	newCommand("·secret·0· ·secret·7· ·password·0· ·password·7·", `(?:username \S+.*|enable) (?:secret|password) [07] (\S+)`),
	newCommand("-securestring", `(?i)ConvertTo-SecureString (?:-String )?("[^"]+"|'[^']+')`),
	newCommand("auth( auth=( credential( credentials(", `(?i)(?:auth=?|credentials?)\(["'][^"']*["'], ?("[^"]+"|'[^']+')`),
	newCommand("xfreerdp ;p:", `xfreerdp.* /p:`+argument+`|WIFI:.*;P:([^;]+)`),
	newCommand("·admin: ·root:", ` (?:admin|root):([^\s:/@"'\x60]+)(?:\s|$)`).loose(),
	newCommand("/user:", `/user:\S+ `+argument).loose(),
	newCommand("·-b·", `curl.* -b ["']?\w+=([^\s"';]+)`).loose(),
	newCommand("connect( connection( begin( client( authenticate(",
		`(?i)(?:connect|connection|begin|client|authenticate)\([^()]*?["'], ?["']([^"' ]*\d[^"' ]*)["']`).loose(),
	newCommand("ssh-keygen openssl·enc", `(?:ssh-keygen|openssl enc)`+otherArguments+`-[NPkK] `+argument),
	newCommand("·-p·", `(?:useradd| -u \S+)`+otherArguments+`-p `+argument).loose(),
	newCommand(".send_keys( .type( .fill(", `(?i)passw.*\.(?:send_keys|type|fill)\(("[^"]+"|'[^']+')\)`),
	newCommand("2fa totp authenticator", `(?i)(?:2fa|totp|authenticator).*(?: is|:) ((?:[a-z2-7]{4} ){3,}[a-z2-7]{4})\s*$`),
	newCommand("sqlplus", `sqlplus(?: -\w+)* \w+/([^\s@]+)`),
}

func commandHints() [][]string {
	groups := make([][]string, len(commands))
	for i, c := range commands {
		groups[i] = c.hints
	}
	return groups
}

// readCommands tries the commands whose hints end at at.
func (s *scanner) readCommands(at int, hinted literals.Groups) {
	after := lineAfter(s.text, at)
	line := Span{at - len(lineBefore(s.text, at)), at + len(after)}
	for i, c := range commands {
		// The try for an earlier hint has seen enough of what follows this one.
		isTried := min(at+reach/2, line.End) <= s.triedUpTo[i]
		if !hinted.Has(i) || isTried {
			continue
		}
		s.triedUpTo[i] = line.End
		for _, password := range s.groups(c.pattern, line) {
			s.readPlaced(c, trimmed(s.text, password, `"' `))
		}
	}
}

func (s *scanner) readPlaced(c command, password Span) {
	if strings.HasSuffix(s.at(password), ".") {
		password.End--
	}
	v := value{text: s.at(password), isQuoted: true}
	if isPlacedPassword(v.text) && (!c.isLoose || v.mayBePassword() || v.isOpaque()) {
		s.add(password)
	}
}
