package prose

import (
	_ "embed"
	"slices"
)

//go:embed stopwords.txt
var stopWordLists string

var (
	linkWords = Entries(stopWordLists, "link")
	stopWords = ReadList(stopWordLists, "link", "other")
)

// IsStopWord reports whether an English word in lower case is too common to tell what a text is about.
func IsStopWord(word string) bool { return stopWords.EntryAt([]string{word}) > 0 }

// IsLinkWord reports whether a word is a stop word that a subject can lose and stay the same: "the", but not "her".
func IsLinkWord(word string) bool { return slices.Contains(linkWords, word) }
