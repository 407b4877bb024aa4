package secrets

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/lazy"
)

// shape is what a value looks like by itself.
type shape int

const (
	// harmless is a reference, a placeholder, a path, an address, a date or a technical term.
	harmless shape = iota
	// oneWord has only letters, as in "sunflower".
	oneWord
	// severalWords are joined as in a name: "reset-flow-v2", "getUser".
	severalWords
	number
	// mixed has letters with digits or signs among them, as people's passwords do.
	mixed
	// hexadecimal is long, and may as well be a hash or an id.
	hexadecimal
	random
)

const (
	shortestValue  = 4
	shortestRandom = 16
)

func shapeOf(value string) shape {
	switch {
	case utf8.RuneCountInString(value) < shortestValue, isReference(value), isBlanked(value), isPattern(value):
		return harmless
	case consistsOf(value, isDigit):
		return number
	case isHexadecimal(value):
		return hexadecimal
	case isLocation(value):
		return harmless
	case isRandom(value):
		return random
	case isTerm(value), isPlaceholder(value), !strings.ContainsFunc(value, isCased):
		return harmless
	case consistsOf(value, unicode.IsLetter) && pieceEnd(value) == len(value):
		return oneWord
	case isJoinedWords(value):
		return severalWords
	}
	return mixed
}

func isHexadecimal(value string) bool {
	digits := strings.TrimPrefix(value, "0x")
	isHex := func(r rune) bool { return isDigit(r) || strings.ContainsRune("abcdefABCDEF-", r) }
	return len(digits) >= shortestRandom && consistsOf(digits, isHex) && strings.ContainsFunc(digits, isCased)
}

// isRandom reports whether a long value has more than a name's share of characters that make no word.
func isRandom(value string) bool {
	if len(value) < shortestRandom || strings.Contains(value, " ") {
		return false
	}
	all, odd := 0, 0
	for part := range runs(value, Span{0, len(value)}, isAlphanumeric) {
		segment := value[part.Start:part.End]
		all += len(segment)
		if isShortOrNumber(segment) {
			continue
		}
		odd += oddCharacters(segment)
	}
	return odd >= 10 && odd*2 > all
}

// oddCharacters counts those that make no word. Among many numbers or short pieces, what looks like a word is chance.
func oddCharacters(segment string) int {
	const mostNumbers, usualPiece = 2, 3
	odd, count, numbers := 0, 0, 0
	for piece := range pieces(segment) {
		count++
		if isDigit(rune(piece[0])) {
			numbers++
		}
		if !isPronounceable(piece) {
			odd += len(piece)
		}
	}
	if numbers > mostNumbers || len(segment) < usualPiece*count {
		return len(segment)
	}
	return odd
}

// isShortOrNumber recognizes the parts of a name like "gpt-4o-2024-v2" that are no words.
func isShortOrNumber(segment string) bool { return len(segment) <= 3 || consistsOf(segment, isDigit) }

func isPronounceable(piece string) bool {
	const mostConsonants, fewestLetters, longPiece = 4, 3, 8
	vowels, consonants, rare := 0, 0, 0
	for _, r := range piece {
		switch lowerASCII(r) {
		case 'j', 'k', 'q', 'v', 'w', 'x', 'z':
			rare++
			consonants++
		case 'b', 'c', 'd', 'f', 'g', 'h', 'l', 'm', 'n', 'p', 'r', 's', 't':
			consonants++
		default: // a vowel, or a letter of another alphabet, which gets the benefit of the doubt
			vowels++
			consonants = 0
		}
		if isDigit(r) || consonants > mostConsonants {
			return false
		}
	}
	hasTooManyRare := len(piece) >= longPiece && rare*4 > len(piece)
	return len(piece) >= fewestLetters && vowels*5 >= len(piece) && !hasTooManyRare
}

// isJoinedWords reports whether value is words and numbers with nothing but separators between them.
func isJoinedWords(value string) bool {
	segments := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("-_./: '’", r) })
	for _, segment := range segments {
		isPlain := consistsOf(segment, func(r rune) bool { return unicode.IsLetter(r) || isDigit(r) })
		isNumberedWord := len(segments) > 1 && consistsOf(strings.TrimRightFunc(segment, isDigit), unicode.IsLower)
		if !isPlain || !isShortOrNumber(segment) && !isNumberedWord && !isCamelCase(segment) && !isTerm(segment) {
			return false
		}
	}
	return true
}

// isCamelCase allows a number between words, as in TestOAuth2Flow, but not in Tr0ub4dor or Summer24.
func isCamelCase(segment string) bool {
	inWords, followsNumber := 0, false
	for piece := range pieces(segment) {
		if followsNumber && !isUpper(rune(piece[0])) {
			return false
		}
		followsNumber = isDigit(rune(piece[0]))
		if followsNumber && len(piece) > 1 && !wordSizes[piece] {
			return false
		}
		if isPronounceable(piece) || piece == segment {
			inWords += len(piece)
		}
	}
	isChance := len(segment) >= shortestRandom && oddCharacters(segment) == len(segment)
	return !followsNumber && inWords*3 >= len(segment)*2 && !isChance
}

var wordSizes = newWordSet("16 32 64 128 256 512")

var (
	variable = lazy.Compile(`^(?:\$(?:[A-Z_][A-Z\d_]*|[a-z_]+(?:[A-Z][a-z]+)*|env:\w+)|%\w+%|%\(\w+\)s|[A-Z]+\d?(?:_[A-Z]+\d?)+)$`)
	// A store of secrets is named in front, or a template has a hole.
	referenceStarts = strings.Fields(`$( #{ %{ %s %v @{ arn: vault: env: file: ssm: keychain: secretref:
		ENC[ !Ref !Sub !secret !vault !env`)
	brackets = []string{"<>", "[]", "{}", "()"}
)

// isReference recognizes what stands for a secret that is kept elsewhere.
func isReference(value string) bool {
	for _, pair := range brackets {
		if value[0] == pair[0] && (value[len(value)-1] == pair[1] || consistsOf(value[1:], unicode.IsLetter)) {
			return true
		}
	}
	if startsWithAny(value, referenceStarts...) || strings.Contains(value, "${") || strings.Contains(value, "{{") {
		return true
	}
	if strings.Contains(value, Masked) || strings.Contains(value, Withheld) {
		return true
	}
	return strings.ContainsAny(value, "$%_") && !isLower(rune(value[0])) && variable().MatchString(value)
}

// isBlanked recognizes a value of which someone has struck out or left out a part.
func isBlanked(value string) bool {
	for _, blank := range []string{"xxxxx", "XXXXX", "***", "...", "…", "••", "00000000"} {
		if strings.Contains(value, blank) {
			return true
		}
	}
	return strings.HasSuffix(value, "xxx") || strings.HasSuffix(value, "XXX")
}

var placeholderWords = newWordSet(`your yourpassword example placeholder redacted changeme change replace replaceme insert dummy fake
	sample mock todo tbd fixme here`)

func isPlaceholder(value string) bool { return placeholderWords.isIn(value) && isJoinedWords(value) }

var (
	pathStart = lazy.Compile(`^(?:~/|\.\.?[/\\]|[A-Za-z]:\\|/[a-zUVLA][a-z_.-]+(?:/|$)|[a-z][a-z\d+]*://|\$[A-Z_]+/)`)
	// A file or a host ends in a few small letters, and perhaps a line or a port.
	dottedName = lazy.Compile(`^[\w./@+-]*\w\.[a-z]{2,8}(?::\d+)*$`)
)

// isLocation recognizes a path, a file, a host or an address.
func isLocation(value string) bool {
	if !strings.ContainsAny(value, `./\`) {
		return false
	}
	if pathStart().MatchString(value) {
		return true
	}
	return dottedName().MatchString(value) || isWordyPath(value)
}

// isWordyPath recognizes a relative path, or a package with its version.
func isWordyPath(value string) bool {
	isVersioned := strings.Contains(value, "/") && strings.Contains(value, "@")
	return (isVersioned || strings.Count(value, "/") > 1) && isJoinedWords(strings.ReplaceAll(value, "@", "/"))
}

// term matches what has digits and is no password: an algorithm, a type, a product, a version, an amount, a ticket, a time.
var term = lazy.Compile(`^(?:(?i:(?:sha|md|aes|rsa|[hrep]s|ed|x|base|utf|u?int|float|argon|pbkdf|blake|chacha|oauth|auth|fido|pkcs|` +
	`ipv|tls|http|wpa|rfc|iso|python|java|node|win|windows|ios|iphone|ubuntu|arm|amd|sqlite|log|gpt|v)\d+(?:[a-z]{1,2})?|1password|` +
	`\d+(?:[.,]\d+)?(?:[kmgt]i?b?|m?s|h|d|px|st|nd|rd|th|bits?|bytes?|chars?|min|hours?|days?)|v?\d+(?:\.\d+)+(?:-\w+)?)|` +
	`-?0x[\da-fA-F]{1,8}|[A-Z]{2,10}[-#]\d{1,6}|#\d+|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?)$`)

func isTerm(value string) bool {
	const longestTerm = 32
	return len(value) <= longestTerm && hasDigit(value) && term().MatchString(value)
}

// isStrong reports whether a mixed value is unlike the name of a host or a user: it has a sign, or both cases and a digit.
func isStrong(value string) bool {
	const shortest = 8
	if len(value) < shortest {
		return false
	}
	hasBothCases := strings.ContainsFunc(value, unicode.IsUpper) && strings.ContainsFunc(value, unicode.IsLower)
	hasSign := strings.ContainsAny(value, "!@#$%^&*?+")
	if hasDigit(value) {
		return hasBothCases || hasSign
	}
	return hasBothCases && hasSign && isScrambled(value)
}

// isScrambled reports whether a short value changes between letters and digits, or between cases, too often for a name.
func isScrambled(value string) bool {
	const fewestPieces = 4
	count := 0
	for range pieces(value) {
		count++
	}
	return count >= fewestPieces && len(value) < 4*count
}
