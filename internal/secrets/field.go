package secrets

import (
	"iter"
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/literals"
)

// longFields yields the stretches without a space that are long enough to give a secret away by themselves.
func longFields(text string) iter.Seq[Span] {
	const shortest = 14
	return func(yield func(Span) bool) {
		for start := 0; start+shortest <= len(text); {
			// Looking from the far end passes over most words unread.
			space := start + shortest - 1
			for space >= start && text[space] > ' ' {
				space--
			}
			if space >= start {
				start = space + 1
				continue
			}
			end := start + shortest
			for end < len(text) && text[end] > ' ' {
				end++
			}
			if !yield(Span{start, end}) {
				return
			}
			start = end + 1
		}
	}
}

func (s *scanner) readField(field Span) {
	text := s.at(field)
	s.readTokens(field)
	if !strings.Contains(text, ":") {
		return
	}
	for at := range literals.Occurrences(text, "://") {
		s.readAddress(field.Start + at + len("://"))
	}
	if len(text) <= reach && !strings.Contains(text, "://") && (strings.ContainsAny(text, "@$") || strings.Count(text, ":") >= 4) {
		s.readRecord(field)
	}
}

// readAddress reads the address whose host, or user, starts at at.
func (s *scanner) readAddress(at int) {
	const longestAddress = 1000
	address := s.text[at:min(at+longestAddress, len(s.text))]
	if end := strings.IndexAny(address, " \t\r\n\"'`"); end >= 0 {
		address = address[:end]
	}
	s.readUserInfo(at, address)
	host, path, _ := strings.Cut(address, "/")
	path, query, _ := strings.Cut(path, "?")
	s.readQuery(Span{at + len(address) - len(query), at + len(address)}, strings.Contains(host+path, "api"))
	if path == "" {
		return
	}
	// Whoever knows the address of a hook can use it.
	isHook := slices.ContainsFunc(hookHosts, func(part string) bool { return strings.Contains(host, part) })
	start := at + len(host) + 1
	for segment := range runs(s.text, Span{start, start + len(path)}, isInToken) {
		text := s.at(segment)
		if isHook && (value{text: text}).isOpaque() {
			s.add(segment)
		}
		isHook = (isHook || hookSegments.has(text)) && text != "commit" && text != "blob" && text != "tree"
	}
}

var (
	hookHosts    = []string{"hook", "hc-ping.", "infura.io", "alchemy.com", "quiknode."}
	hookSegments = newWordSet("hook hooks webhook webhooks incomingwebhook key push ping ical")
)

// readQuery takes an OAuth code and, since an API may call its key anything, any opaque value that is not named as something else.
func (s *scanner) readQuery(query Span, isAPI bool) {
	for parameter := range runs(s.text, query, func(r rune) bool { return r != '&' }) {
		name, _, hasValue := strings.Cut(s.at(parameter), "=")
		isOther := labels.isIn(name) || otherQualifiers.isIn(name) || searchParameters.has(name)
		if !hasValue || isOther || !isAPI && name != "code" {
			continue
		}
		v := s.valueAt(parameter.Start + len(name) + 1)
		if v.isOpaque() && consistsOf(v.text, isAlphanumeric) {
			s.add(v.Span)
		}
	}
}

var searchParameters = newWordSet("q query search filter v state after before since until from to")

func (s *scanner) readUserInfo(at int, address string) {
	authority, _, _ := strings.Cut(address, "/")
	end := strings.LastIndexByte(authority, '@')
	user, afterColon, hasColon := strings.Cut(authority, ":")
	if end < 0 && hasColon && afterColon != "" && !isDigit(rune(afterColon[0])) && !strings.HasPrefix(user, "[") {
		// What follows the colon is no port, so it may be a password with a slash in it.
		end = strings.IndexByte(address, '@')
	}
	if end < 0 {
		return
	}
	user, password, _ := strings.Cut(address[:end], ":")
	if (value{text: user}).isOpaque() {
		s.add(Span{at, at + len(user)})
	} else if isPlacedPassword(password) {
		s.add(Span{at + end - len(password), at + end})
	}
	if (value{text: password}).isOpaque() {
		s.add(Span{at + end - len(password), at + end})
	}
}

// isPlacedPassword judges a value that stands where only a password can.
func isPlacedPassword(text string) bool {
	shape := shapeOf(text)
	return shape >= number || shape != harmless && !isNamedSecret(text)
}

// record matches the lines and words in which a password has a fixed place.
var record = lazy.Compile(`^["'\x60]?(?:` +
	`[\w.*-]+:(?:\d{4,5}|\*):[A-Za-z_*][\w-]*:[A-Za-z_*][\w.@-]*:([^"'\x60]+)|` + // .pgpass
	`(?:\w+=["']?)?\w+:(\S+)@(?:tcp|unix)\(.*|` + // MySQL for Go
	`.*oracle:thin:\w+/([^@]+)@.*|` +
	`[\w.-]+:(\$(?:2[aby]|apr1|[156y]|argon2id?)\$[^:"']{20,}).*` + // htpasswd and shadow
	`)["'\x60]?$`)

// These have the form of other things too.
var looseRecord = lazy.Compile(`^(?:[\w.+-]+@[\w.-]+\.[a-z]+:([^/]+)|[\w.-]+:([^@/]+)@[\w.-]+(?:[:/].*)?)$`)

func (s *scanner) readRecord(field Span) {
	isIPv6 := strings.Trim(s.at(field), "0123456789abcdefABCDEF:") == ""
	if isIPv6 {
		return
	}
	for _, password := range s.groups(record, field) {
		if isPlacedPassword(s.at(password)) {
			s.add(password)
		}
	}
	for _, password := range s.groups(looseRecord, field) {
		password.End = password.Start + len(withoutPunctuation(s.at(password)))
		if (value{text: s.at(password)}).mayBePassword() {
			s.add(password)
		}
	}
}

// groups returns the places of pattern's groups in part, for each match.
func (s *scanner) groups(pattern lazy.Regexp, part Span) []Span {
	var found []Span
	for _, m := range pattern().FindAllStringSubmatchIndex(s.at(part), -1) {
		for group := range slices.Chunk(m[2:], 2) {
			if group[0] >= 0 {
				found = append(found, Span{part.Start + group[0], part.Start + group[1]})
			}
		}
	}
	return found
}
