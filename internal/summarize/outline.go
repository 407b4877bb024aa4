package summarize

import (
	"strings"
	"unicode"

	"lcmd/internal/text/term"
)

// outline is what makes sentences alike, whatever their values.
type outline struct {
	// shape is a hash of the sentence's plain words.
	shape uint64
	frame frame
	topic topic
}

// frame is the terms on either side of a sentence's best value.
type frame struct {
	hasValue      bool
	before, after *feature
}

// topic is shared by sentences that give one subject the same kind of value. It is zero for the rest.
type topic struct {
	subject *feature
	pattern string
}

// occurrence is a feature as one sentence has it.
type occurrence struct {
	term.Term
	feature *feature
}

func outlineOf(terms []occurrence) outline {
	const fnvPrime = 1099511628211
	var o outline
	var subject *feature
	best := -1
	for i, t := range terms {
		switch {
		case t.Class <= term.Word:
			o.shape = (o.shape ^ t.feature.number) * fnvPrime
		case t.Class == term.Name && subject == nil:
			subject = t.feature
		case t.IsExact() && (best < 0 || t.Class > terms[best].Class):
			best = i
		}
	}
	if best < 0 {
		return o
	}
	o.frame = frameAround(terms, best)
	if subject != nil && terms[best].Class == term.Value {
		o.topic = topic{subject, patternOf(terms[best].Text)}
	}
	return o
}

func frameAround(terms []occurrence, at int) frame {
	f := frame{hasValue: true}
	if at > 0 {
		f.before = terms[at-1].feature
	}
	if at+1 < len(terms) {
		f.after = terms[at+1].feature
	}
	return f
}

// patternOf tells a port from a version, a path, a URL or an address: "9", "a9.9.9", "/", ":/", "@".
func patternOf(value string) string {
	if at := strings.IndexAny(value, "/@"); at >= 0 {
		if strings.HasSuffix(value[:at], ":") {
			return value[at-1 : at+1]
		}
		return value[at : at+1]
	}
	var pattern []rune
	for _, r := range value {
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
