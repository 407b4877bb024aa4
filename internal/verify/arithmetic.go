package verify

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"lcmd/internal/text/lazy"
)

var (
	amount = lazy.Compile(`\b\d+(?:,\d{3})*(?:\.\d+)?k?\b`)
	// "~2,400" or "about 16k"
	approximation = lazy.Compile(`(?:~|\b(?:about|around|roughly|nearly|almost|over|some|approximately) )[$€£]?(\d+(?:,\d{3})*k?)\b`)
)

func amountsIn(text string) (amounts []float64) {
	for _, written := range amount().FindAllString(text, -1) {
		amounts = append(amounts, amountOf(written))
	}
	return amounts
}

func amountOf(written string) float64 {
	if strings.ContainsAny(written, ",k") {
		written = plainNumber(written)
	}
	n, _ := strconv.ParseFloat(written, 64) // the patterns admit only numbers
	return n
}

// mayHaveRounded reports whether a match of approximation is a round number within a twentieth of one in the source.
func (e *evidence) mayHaveRounded(match []string) bool {
	n := amountOf(match[1])
	return math.Mod(n, 10) == 0 && slices.ContainsFunc(e.amounts(), func(exact float64) bool { return math.Abs(exact-n) <= n/20 })
}

// withoutCalculated blanks the amounts that a sentence presents as worked out, if they follow
// from two others that it gives, or from two that stand side by side in the source.
func (e *evidence) withoutCalculated(sentence string) string {
	if !calculationWords.In(sentence) && !strings.Contains(sentence, "%") {
		return sentence
	}
	given := amountsIn(sentence)
	return blankMatches(sentence, amount, func(match []string) bool {
		n := amountOf(match[0])
		others := slices.DeleteFunc(slices.Clone(given), func(other float64) bool { return other == n })
		isPercentage := strings.Contains(sentence, match[0]+"%")
		return followsFromNeighbours(n, others, isPercentage) || !isPercentage && followsFromNeighbours(n, e.amounts(), false)
	})
}

func followsFromNeighbours(n float64, amounts []float64, isPercentage bool) bool {
	for i := 1; i < len(amounts); i++ {
		low, high := min(amounts[i-1], amounts[i]), max(amounts[i-1], amounts[i])
		results, tolerance := []float64{high + low, high - low}, 0.005
		if isPercentage {
			results, tolerance = []float64{100 * low / high, 100 * (high - low) / high, 100 * (high - low) / low}, 1
		}
		// A mistyped number is often one or two away from the right one.
		isNearMiss := low < 10 && high > 100
		if !isNearMiss && slices.ContainsFunc(results, func(result float64) bool { return math.Abs(result-n) < tolerance }) {
			return true
		}
	}
	return false
}
