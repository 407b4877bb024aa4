package prose

import (
	_ "embed"
	"slices"
)

//go:embed stopwords.txt
var stopWordLists string

var (
	linkWords = Entries(stopWordLists, "link")
	stopWords = slices.Sorted(slices.Values(slices.Concat(linkWords, Entries(stopWordLists, "other"))))
)

// IsStopWord reports whether an English word in lower case is too common to tell what a text is about.
func IsStopWord(word string) bool {
	_, found := slices.BinarySearch(stopWords, word)
	return found
}

// IsLinkWord reports whether a word is a stop word that a subject can lose and stay the same: "the", but not "her".
func IsLinkWord(word string) bool { return slices.Contains(linkWords, word) }
