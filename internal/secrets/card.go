package secrets

import (
	"strings"

	"lcmd/internal/text/lazy"
)

// A card's number is written whole, or in groups after the first four digits.
var cardNumber = lazy.Compile(`\b([2-6]\d{3}(?:\d{9,15}|[ -]\d{6}[ -]\d{4,5}|(?:[ .-]\d{4}){3}))\b`)

// Other numbers have a check digit too, or one in ten seems to.
var otherNumbers = newWordSet("order invoice tracking parcel imei iccid reference ref")

// readCards takes the numbers of payment cards on n's line and below it, until two lines in a row have none.
func (s *scanner) readCards(n name) {
	const widestGap = 2
	if n.End < s.cardsUpTo {
		return
	}
	at := n.End + len(lineAfter(s.text, n.End))
	s.readCardsIn(Span{n.Start - len(lineBefore(s.text, n.Start)), at})
	s.cardsUpTo = min(at, n.End+reach/2)
	for gap := 0; gap < widestGap && hasAt(s.text, at, "\r\n"); {
		start := skip(s.text, at, "\r\n")
		at = start + len(lineAfter(s.text, start))
		gap++
		if s.readCardsIn(Span{start, at}) {
			s.cardsUpTo = start
			gap = 0
		}
	}
}

func (s *scanner) readCardsIn(line Span) (found bool) {
	const fewestDigits = 13
	if len(digitsOf(s.at(line))) < fewestDigits {
		return false
	}
	for _, number := range s.groups(cardNumber, line) {
		if hasCheckDigit(s.at(number)) && !isOtherNumber(lineBefore(s.text, number.Start)) {
			s.add(number)
			found = true
		}
	}
	return found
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
