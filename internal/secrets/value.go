package secrets

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// value is what may be a secret.
type value struct {
	Span
	text string
	// isQuoted is set where a value cannot be code or the start of a sentence, as in quotes.
	isQuoted bool
	// next is where the text goes on, after any closing quote.
	next int
}

const (
	longestValue = 32 << 10
	longestWord  = 4 << 10
)

var closingQuotes = map[rune]string{'"': `"`, '\'': "'", '`': "`", '“': "”", '„': "“", '‘': "’", '«': "»", '「': "」", '『': "』"}

// valueAt reads the quoted text or the word that starts at at.
func (s *scanner) valueAt(at int) value {
	rest := s.text[at:min(at+longestValue, len(s.text))]
	opening, size := utf8.DecodeRuneInString(rest)
	if closing, isQuote := closingQuotes[opening]; isQuote {
		inside, _, isClosed := strings.Cut(rest[size:], closing)
		if isClosed && !strings.Contains(inside, "\n") {
			end := at + size + len(inside)
			span := trimmed(s.text, Span{at + size, end}, " ")
			isInlineCode := opening == '`' && isCode(s.at(span))
			return value{span, s.at(span), !isInlineCode, end + len(closing)}
		}
		at, rest = at+size, rest[size:]
	}
	word := rest[:wordEnd(rest)]
	if len(word) > longestWord {
		s.overlongUpTo = at + longestWord - reach
	}
	text := withoutPunctuation(word)
	return value{Span{at, at + len(text)}, text, false, at + len(text)}
}

// wordEnd returns where an unquoted value ends: at a space, a quote, a closing tag, another script or the next parameter.
func wordEnd(text string) int {
	for i, r := range text {
		switch {
		case r <= ' ', r == '"', r == '`', i > longestWord:
			return i
		case r >= utf8.RuneSelf && !isCased(r) && !strings.ContainsRune("…•€£§", r):
			return i
		case r == '<' && strings.HasPrefix(text[i:], "</"), r == ']' && strings.HasPrefix(text[i:], "]]>"):
			return i
		case (r == '&' || r == ';' || r == ',') && startsParameter(text[i+1:]):
			return i
		}
	}
	return len(text)
}

func startsParameter(text string) bool {
	const longestName = 32
	name, _, isAssigned := strings.Cut(text[:min(len(text), longestName)], "=")
	isInName := func(r rune) bool { return isAlphanumeric(r) || strings.ContainsRune("_- ", r) }
	return isAssigned && consistsOf(name, isInName) && name[0] != ' '
}

// withoutPunctuation takes off what belongs to the sentence or the code around a word.
func withoutPunctuation(word string) string {
	if strings.HasSuffix(word, "...") {
		return word
	}
	for {
		shorter := strings.TrimSuffix(strings.TrimRight(word, ".,;:'\\|"), "**")
		for _, pair := range brackets {
			if !strings.Contains(shorter, pair[:1]) {
				shorter = strings.TrimRight(shorter, pair[1:])
			}
		}
		if shorter == word || strings.HasSuffix(word, "***") {
			return word
		}
		word = shorter
	}
}

// shape takes code for harmless, unless it is in quotes.
func (v value) shape() shape {
	if !v.isQuoted && isCode(v.text) {
		return harmless
	}
	// An exclamation or a question mark may be the password's, but makes none of a word.
	if plain := strings.TrimRight(v.text, "!?"); !v.isQuoted && consistsOf(plain, unicode.IsLower) {
		return shapeOf(plain)
	}
	return shapeOf(v.text)
}

// isMachineMade reports whether v can be a token, given that a name says so.
func (v value) isMachineMade() bool {
	const shortest = 8
	shape := v.shape()
	isBase32 := len(v.text) >= shortestRandom && strings.Trim(v.text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
	if isBase32 {
		return shape != harmless && (hasDigit(v.text) || !isPronounceable(v.text))
	}
	isOneLongWord := len(v.text) >= shortest && !strings.Contains(v.text, " ")
	return v.isSalt() || shape >= hexadecimal || shape == mixed && isOneLongWord && (hasDigit(v.text) || isScrambled(v.text))
}

// isSalt recognizes a long string drawn from all the printable characters, the space among them.
func (v value) isSalt() bool {
	const shortest = 32
	if !v.isQuoted || len(v.text) < shortest || isPattern(v.text) || isReference(v.text) || strings.Count(v.text, " ") >= len(v.text)/10 {
		return false
	}
	return strings.ContainsAny(v.text, "!#^*|<>") && isRandom(strings.ReplaceAll(v.text, " ", ""))
}

// isOpaque reports whether v is long, and has no word in it that would make it a name.
func (v value) isOpaque() bool {
	if len(v.text) < shortestRandom || !consistsOf(v.text, isInEncoding) {
		return false
	}
	shape := v.shape()
	if shape == mixed {
		return consistsOf(v.text, isAlphanumeric) && isScrambled(v.text) && countWords(v.text) == 0
	}
	return shape == hexadecimal || shape == random && !isPrefixedID(v.text)
}

func isInEncoding(r rune) bool { return isInLongToken(r) || strings.ContainsRune("=%:~|", r) }

// isPrefixedID recognizes the ids that services give their objects, and labelled hashes.
func isPrefixedID(text string) bool {
	end := strings.IndexAny(text, "_-:")
	return end > 0 && idPrefixes.has(text[:end]) || strings.HasPrefix(text, "AAAA")
}

var idPrefixes = newWordSet(`pk req msg toolu srvtoolu call chatcmpl resp run thread asst file org proj user usr cus sub pi pm ch in
	evt acct price prod txn sum id sha1 sha256 sha384 sha512 md5 h1`)

// mayBePassword reports whether v looks like a password even where no more than a sentence says so.
func (v value) mayBePassword() bool {
	shape := v.shape()
	return shape == mixed && isStrong(v.text) && !strings.Contains(v.text, " ") || shape == random && !isPrefixedID(v.text)
}

// mayBeToken reports whether v looks like a token where a sentence or a list says so.
func (v value) mayBeToken() bool {
	return v.isMachineMade() && (isStrong(v.text) || isScrambled(v.text))
}

// bareValues returns the words of text, to be judged with no name. An address counts as none.
func bareValues(text string) []value {
	isInValue := func(r rune) bool { return r > ' ' && r < utf8.RuneSelf && !strings.ContainsRune("\"'`=:()[]\\", r) }
	var values []value
	for word := range runs(text, Span{0, len(text)}, isInValue) {
		word = trimmed(text, word, "*.,;")
		if written := text[word.Start:word.End]; !strings.HasPrefix(written, "//") {
			values = append(values, value{Span: word, text: written, next: word.End})
		}
	}
	return values
}
