package secrets

import (
	"strings"

	"lcmd/internal/text/lazy"
)

// A card's number is written whole, or in groups after the first four digits.
var cardNumber = lazy.Compile(`\b([2-6]\d{3}(?:\d{9,15}|[ -]\d{6}[ -]\d{4,5}|(?:[ .-]\d{4}){3}))\b`)

// Other numbers have a check digit too, or one in ten seems to.
var otherNumbers = newWordSet("order invoice tracking parcel imei iccid reference ref")

// readCards takes the numbers of payment cards on n's line and the two below it.
func (s *scanner) readCards(n name) {
	const linesBelow, fewestDigits = 2, 13
	lines := strings.SplitAfterN(s.text[n.End:min(n.End+reach, len(s.text))], "\n", linesBelow+2)
	after := strings.Join(lines[:min(len(lines), linesBelow+1)], "")
	near := Span{n.Start - len(lineBefore(s.text, n.Start)), n.End + len(after)}
	if len(digitsOf(s.at(near))) < fewestDigits {
		return
	}
	for _, number := range s.groups(cardNumber, near) {
		if hasCheckDigit(s.at(number)) && !isOtherNumber(lineBefore(s.text, number.Start)) {
			s.add(number)
		}
	}
}

// isOtherNumber reports whether the words before a number say that it is no card's.
func isOtherNumber(before string) bool {
	words := wordsOf(before)
	for len(words) > 0 && numberWords[words[len(words)-1]] {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return false
	}
	label := words[len(words)-1]
	return otherNumbers[label] || labels[label]
}

var numberWords = newWordSet("number no nr is")

// hasCheckDigit applies Luhn's rule.
func hasCheckDigit(number string) bool {
	sum := 0
	digits := digitsOf(number)
	for i, r := range digits {
		digit := int(r - '0')
		if (len(digits)-i)%2 == 0 {
			digit *= 2
		}
		sum += digit/10 + digit%10
	}
	return sum%10 == 0
}

func digitsOf(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !isDigit(r) }), "")
}

// cardSpellings returns the ways to write value, if it is the number of a card.
func cardSpellings(value string) []string {
	if !hasAt(value, 0, "23456") || cardNumber().FindString(value) != value {
		return nil
	}
	var groups []string
	digits := digitsOf(value)
	for at := 0; at < len(digits); at += 4 {
		groups = append(groups, digits[at:min(at+4, len(digits))])
	}
	return []string{digits, strings.Join(groups, " "), strings.Join(groups, "-")}
}
