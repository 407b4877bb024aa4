package summarize

import (
	_ "embed"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// class orders terms by how hard they are to guess once they are lost.
type class uint8

const (
	shortWord class = iota
	word
	name        // capitalized inside a sentence, or hyphenated
	shortNumber // up to three digits, a duration or a timestamp
	identifier  // a path, URL, address or name from code
	value       // anything else with a digit: a port, version, id, amount or date
)

// term is a word, a value, or two characters of a script without spaces.
type term struct {
	text  string
	hash  uint64
	class class
}

const (
	stemLetters = 6
	hashStart   = 14695981039346656037
	connectors  = `-_./:@#=+%~\$€£¥?&'’`
)

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func isUnspaced(r rune) bool { return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unspacedScripts...)) }

func isAlphanumeric(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.Is(unicode.Mc, r) || r < 0xFE00 && unicode.Is(unicode.Mn, r)
}

// terms yields the terms of a sentence. It scans by hand because all of history passes through.
func terms(sentence string) iter.Seq[term] {
	return func(yield func(term) bool) {
		start, end := -1, 0 // the term being read, without trailing connectors
		previous := -1      // where the character before began, if it was unspaced
		flush := func() bool {
			from := start
			start = -1
			return from < 0 || yield(classify(sentence[from:end], from == 0 || followsSpeaker(sentence, from, end)))
		}
		for i, size := 0, 0; i < len(sentence); i += size {
			before := previous
			previous = -1
			if start < 0 {
				if t := plainWord(sentence[i:]); t.text != "" {
					if size = len(t.text) + 1; !yield(t) {
						return
					}
					continue
				}
			}
			var r rune
			switch r, size = utf8.DecodeRuneInString(sentence[i:]); {
			case isUnspaced(r):
				previous = i
				if !flush() {
					return
				}
				if before >= 0 {
					pair := sentence[before : i+size]
					if !yield(term{pair, hashOf(pair, 2), word}) {
						return
					}
				}
			case isAlphanumeric(r):
				if start < 0 {
					start = i
				}
				end = i + size
			case r != ' ' && strings.ContainsRune(connectors, r):
			case !flush():
				return
			}
		}
		flush()
	}
}

// plainWord is a short cut for most terms: it reads small ASCII letters that a space follows, or nothing.
func plainWord(text string) term {
	hash := uint64(hashStart)
	for i, b := range []byte(text) {
		switch {
		case b == ' ' && i > 3:
			return term{text[:i], hash, word}
		case b == ' ':
			return term{text[:i], hash, shortWord}
		case b < 'a' || b > 'z':
			return term{}
		case i < stemLetters:
			hash = mix(hash, uint64(b))
		}
	}
	return term{}
}

// followsSpeaker finds the "Yes" of "Ann: Yes, soon", but not the "Ann" of "Owner: Ann".
func followsSpeaker(sentence string, start, end int) bool {
	return start > 2 && strings.IndexByte(sentence, ' ') == start-1 && sentence[start-2] == ':' && end < len(sentence) && sentence[end:] != "."
}

func classify(text string, startsSentence bool) term {
	var letters, digits, capitals int
	var joined, hyphenated bool
	for _, r := range text {
		switch {
		case 'a' <= r && r <= 'z':
			letters++
		case unicode.IsDigit(r):
			digits++
		case r == '-':
			hyphenated = true
		case r == '\'' || r == '’':
		case !isAlphanumeric(r):
			joined = true
		default:
			letters++
			if unicode.IsUpper(r) {
				capitals++
			}
		}
	}
	first, _ := utf8.DecodeRuneInString(text)
	t := term{text: text}
	switch {
	case digits > 0 && digits+letters <= 3 && !joined:
		t.class = shortNumber
	case digits > 0 && isReading(text):
		t.class = shortNumber
	case digits > 0:
		t.class = value
	case joined && letters > 3, capitals > 0 && capitals < letters && (capitals > 1 || !unicode.IsUpper(first)):
		t.class = identifier
	case hyphenated, capitals > 0 && letters > 2 && !startsSentence && !strings.ContainsAny(text, "'’"):
		t.class = name
	case letters > 3:
		t.class = word
	}
	if t.class >= shortNumber || hyphenated {
		t.hash = hashOf(text, len(text))
	} else {
		t.hash = hashOf(text, stemLetters)
	}
	return t
}

// isReading recognizes what programs print by the thousand: 0.91s, dur=895ms, 2026-03-02T08:18:10Z.
func isReading(text string) bool {
	if len(text) > 16 && text[10] == 'T' && text[13] == ':' {
		return true
	}
	number := strings.TrimSuffix(strings.TrimSuffix(text, "s"), "m")
	return number != text && isDigit(number[len(number)-1]) && strings.HasSuffix(text, "s") || strings.HasPrefix(text, "status=")
}

// pattern tells a port from a version or a path: "9", "a9.9.9", "/".
func (t term) pattern() string {
	if i := strings.IndexAny(t.text, "/@"); i >= 0 {
		return t.text[max(i-1, 0) : i+1][strings.IndexAny(t.text[max(i-1, 0):], ":/@"):]
	}
	var pattern []rune
	for _, r := range t.text {
		if unicode.IsDigit(r) {
			r = '9'
		} else if unicode.IsLetter(r) {
			r = 'a'
		}
		if len(pattern) == 0 || pattern[len(pattern)-1] != r {
			pattern = append(pattern, r)
		}
	}
	return string(pattern)
}

// hashOf is FNV-1a over the first n code points, ignoring case.
func hashOf(text string, n int) uint64 {
	hash := uint64(hashStart)
	for _, r := range text {
		if n--; n < 0 {
			break
		}
		switch {
		case 'a' <= r && r <= 'z':
		case r == '’':
			r = '\''
		default:
			r = unicode.ToLower(r)
		}
		hash = mix(hash, uint64(r))
	}
	return hash
}

func mix(hash, next uint64) uint64 { return (hash ^ next) * 1099511628211 }

// cue is a set of reasons to keep a sentence.
type cue uint8

const (
	decisionCue cue = 1 << iota
	ruleCue
	taskCue
	errorCue
)

//go:embed cues.txt
var cueList string

var cues = func() map[uint64]cue {
	sections := map[string]cue{"[decision]": decisionCue, "[rule]": ruleCue, "[task]": taskCue, "[error]": errorCue}
	byHash := map[uint64]cue{}
	var section cue
	for line := range strings.Lines(cueList) {
		if next, ok := sections[strings.TrimSpace(line)]; ok {
			section = next
		} else if !strings.HasPrefix(line, "#") {
			for t := range terms(line) {
				byHash[t.hash] |= section
			}
		}
	}
	return byHash
}()
