package secrets

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
)

// tokenPrefixes are what services put in front of their tokens.
var tokenPrefixes = strings.Fields(`
	sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glcbt- gloas- GR1348941
	xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxp- xoxr- xoxs- xapp- hf_ api_org_ npm_ pypi- rubygems_ gsk_ xai- pplx- tvly- r8_ nvapi- csk- fw_
	ntn_ secret_ lin_api_ lin_oauth_ figd_ dop_v1_ doo_v1_ dor_v1_ dckr_pat_ shpat_ shpca_ shppa_ shpss_ sq0atp- sq0csp- SG. key- re_
	xkeysib- xsmtpsib- AIza GOCSPX- ya29. hvs. hvb. hvr. dp.pt. dp.st. dp.ct. dp.sa. pscale_pw_ pscale_tkn_ pscale_oauth_ PMAK- pul-
	glc_ glsa_ NRAK- NRII- sntrys_ sntryu_ sbp_ sb_secret_ tskey- AGE-SECRET-KEY- ops_ey ATATT ATBB ATCTT dapi fo1_ fm2_ nfp_ rnd_ vcp_
	lsv2_ pcsk_ phx_ sgp_ sqp_ squ_ sqa_ CFPAT- CLOJARS_ bkua_ dt0c01. pat-na1- pat-eu1- HRKU- LTAI AKID AKCp cmVmdGtu EAA
	sl.u. sl.B xprv tfp_ wandb_v1_ napi_ npg_ AVNS_ ABSK`)

// tokenFormat matches the tokens that more than a prefix tells:
// AWS's, JWTs, Discord's, Mailchimp's, Twilio's, Airtable's, Google's, Terraform's.
var tokenFormat = lazy.Compile(`^(?:A[KS]IA[A-Z\d]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w.-]*|[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}|` +
	`[a-f\d]{32}-us\d\d?|SK[a-f\d]{32}|pat\w{14}\.[a-f\d]{64}|1//0[\w-]{60,}|\w{14}\.atlasv1\.[\w-]{40,})$`)

var tellingPrefixes = newWordSet("sk pat api key secret token tok live")

func isInToken(r rune) bool { return isAlphanumeric(r) || r == '_' || r == '-' }

func isInLongToken(r rune) bool { return isInToken(r) || r == '.' || r == '+' || r == '/' }

// readTokens finds the secrets in a field that need no name.
func (s *scanner) readTokens(field Span) {
	for run := range runs(s.text, field, isInLongToken) {
		if run.End-run.Start < shortestRandom || !hasDigitOrBothCases(s.at(run)) {
			continue
		}
		run = trimmed(s.text, run, ".")
		if s.readToken(run) || s.readBotToken(run) || s.readBareToken(run) || !strings.Contains(s.at(run), "/") {
			continue
		}
		for segment := range runs(s.text, run, func(r rune) bool { return r != '/' }) {
			s.readToken(segment)
		}
	}
}

// hasDigitOrBothCases passes over most paths and identifiers, which have few capitals if any.
func hasDigitOrBothCases(text string) bool {
	const fewestCapitals = 5
	capitals := 0
	for i := range len(text) {
		if isDigit(rune(text[i])) {
			return true
		}
		if isUpper(rune(text[i])) {
			capitals++
		}
	}
	return capitals >= fewestCapitals
}

func (s *scanner) readToken(run Span) bool {
	if run.End-run.Start < shortestRandom || !isToken(s.at(run)) {
		return false
	}
	run.End += len(startAmong(s.text[run.End:], []string{"==", "="}))
	s.add(run)
	return true
}

func isToken(text string) bool {
	const shortestBody = 12
	if startsWithAny(text, "eyJ", "AKIA", "ASIA") {
		return !isBlanked(text) && tokenFormat().MatchString(text)
	}
	if !hasLongRun(text) || !isRandom(text) && !hasDenseRun(text) || isBlanked(text) {
		return false
	}
	if prefix := startAmong(text, tokenPrefixes); prefix != "" {
		return len(text)-len(prefix) >= shortestBody && !isLocation(text)
	}
	return hasTellingPrefix(text) || tokenFormat().MatchString(text)
}

// hasTellingPrefix recognizes the token of an unknown service, such as acme_api_….
func hasTellingPrefix(text string) bool {
	const shortestBody, mostWords = 24, 3
	at := strings.LastIndexAny(text, "_-")
	body := text[at+1:]
	if at <= 0 || len(body) < shortestBody || isHexadecimal(body) || isPrefixedID(text) || strings.ContainsAny(text, "/.") {
		return false
	}
	words := wordsOf(text[:at])
	return len(words) <= mostWords && slices.ContainsFunc(words, tellingPrefixes.has) && !slices.ContainsFunc(words, otherQualifiers.has)
}

// hasLongRun passes over the names that are short words with separators, which are most of those with a digit.
func hasLongRun(text string) bool {
	const shortest = 8
	length := 0
	for i := 0; i < len(text) && length < shortest; i++ {
		length++
		if !isAlphanumeric(rune(text[i])) {
			length = 0
		}
	}
	return length == shortest
}

// hasDenseRun reports whether text has a long stretch of letters and digits that is no identifier.
func hasDenseRun(text string) bool {
	const longName = 30
	for run := range runs(text, Span{0, len(text)}, isAlphanumeric) {
		part := text[run.Start:run.End]
		if len(part) >= shortestRandom && (!isCamelCase(part) || len(part) >= longName && isScrambled(part)) {
			return true
		}
	}
	return false
}

// readBotToken takes a Telegram token, which is the bot's number, a colon and run.
func (s *scanner) readBotToken(run Span) bool {
	const shortest, fewestDigits = 32, 8
	before, followsColon := strings.CutSuffix(s.text[:run.Start], ":")
	if !followsColon || !strings.HasPrefix(s.at(run), "AA") {
		return false
	}
	start := len(strings.TrimRightFunc(before, isDigit))
	end := run.End - len(strings.TrimLeftFunc(s.at(run), isInToken))
	if len(before)-start < fewestDigits || end-run.Start < shortest {
		return false
	}
	s.add(Span{start, end})
	return true
}

// readBareToken takes a random value with no name, if it is a variable's, has a line to itself or follows the id of an AWS key.
func (s *scanner) readBareToken(run Span) bool {
	const shortest = 24
	if run.End-run.Start < shortest || !s.isUnlabelledVariable(run) && !s.isLoneToken(run) {
		return false
	}
	s.add(Span{run.Start, skip(s.text, run.End, "=")})
	return true
}

// isLoneToken looks at the place first, which rules out most values for less than judging them would cost.
func (s *scanner) isLoneToken(run Span) bool {
	const longest, awsLength = 100, 40
	text := s.at(run)
	isAWS := len(text) == awsLength && strings.Contains(s.text[max(run.Start-reach, 0):run.Start], "AKIA")
	if len(text) > longest || !isAWS && !s.fillsLine(run) {
		return false
	}
	hasBothCases := strings.ContainsFunc(text, isUpper) && strings.ContainsFunc(text, isLower)
	if !hasBothCases || !isRandom(text) || shapeOf(text) != random || isPrefixedID(text) {
		return false
	}
	return isAWS || s.standsAlone(run)
}

func (s *scanner) fillsLine(run Span) bool {
	const margin = " \t`="
	return strings.Trim(lineAfter(s.text, run.End), margin) == "" && strings.Trim(lineBefore(s.text, run.Start), margin) == ""
}

// isUnlabelledVariable reports whether run is the opaque value of an environment variable that is not named as an id or a hash.
func (s *scanner) isUnlabelledVariable(run Span) bool {
	const commitLength = 40
	before, isAssigned := strings.CutSuffix(strings.TrimRight(s.text[:run.Start], `"'`), "=")
	if !isAssigned {
		return false
	}
	name := before[len(strings.TrimRightFunc(before, func(r rune) bool { return isUpper(r) || isDigit(r) || r == '_' })):]
	v := value{text: s.at(run)}
	isID := v.shape() == hexadecimal && (len(v.text) == commitLength || strings.Contains(v.text, "-") || strings.HasPrefix(v.text, "0x"))
	isLabelled := labels.isIn(name) || otherQualifiers.isIn(name) || strings.HasSuffix(name, "ID")
	return len(name) >= shortestValue && !isLabelled && !isID && v.isOpaque() && !strings.Contains(v.text, ".")
}

// standsAlone reports whether run is no part of a block of data, and has no label above it.
func (s *scanner) standsAlone(run Span) bool {
	above := strings.TrimRight(s.text[:run.Start], " \t\r\n`")
	above = lineBefore(above, len(above))
	below := lineAfter(s.text, skip(s.text, run.End, " \t\r\n`="))
	isData := func(line string) bool { return strings.HasPrefix(line, "-----") || isRandom(strings.TrimSpace(line)) }
	return !isData(above) && !isData(below) && !labels.isIn(above)
}

var privateKeyStarts = []string{"private key-----", "private key block-----", "private-lines:", "openvpn static key v1-----"}

// readPrivateKey takes each line of the key whose header ends at at, as any of them may be quoted alone.
func (s *scanner) readPrivateKey(at int) {
	const longestKey, shortestLine = 16 << 10, 20
	if strings.Contains(s.text[max(at-len("-----END ENCRYPTED PRIVATE KEY BLOCK-----"), 0):at], "-----END") {
		return
	}
	body, _, isClosed := strings.Cut(s.text[at:min(at+longestKey, len(s.text))], "-----END")
	isBase64 := func(r rune) bool { return isAlphanumeric(r) || r == '+' || r == '/' || r == '=' }
	last, hasLine := at, false
	for run := range runs(s.text, Span{at, at + len(body)}, isBase64) {
		// With no quotes around it, an escaped line end is still in the text.
		if s.text[run.Start-1] == '\\' && s.text[run.Start] == 'n' {
			run.Start++
		}
		text := s.at(run)
		isLine := len(text) >= shortestLine && !isJoinedWords(text)
		isLastLine := hasLine && isClosed && len(text) >= shortestValue && strings.Trim(s.text[run.End:at+len(body)], " \r\n\\n") == ""
		switch {
		case run.Start-last > reach/2:
			return
		case isLine, isLastLine:
			s.add(run)
			last = run.End
			hasLine = true
		}
	}
}
