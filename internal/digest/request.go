package digest

import (
	"slices"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/text/prose"
)

// standsAlone tells a request from a "yes, go on".
func standsAlone(text string) bool {
	const fewestWords = 6
	count := 0
	for range prose.Words(text, "'’") {
		count++
		if count == fewestWords {
			return true
		}
	}
	return false
}

// OpensWithRequest reports whether a digest says what is wanted before any work is done.
func OpensWithRequest(digest []message.Passage) bool {
	for _, p := range digest {
		switch {
		case p.Kind == message.User && standsAlone(p.Text), p.IsHostSummary():
			return true
		case p.Kind == message.Assistant, p.Kind == message.ToolCall:
			return false
		}
	}
	return false
}

// Request returns the last request among earlier passages, and the short replies after it, as the opening of a digest.
func Request(earlier []message.Passage) []message.Passage {
	const requestTokens = 100
	var request []message.Passage
	for _, s := range slices.Backward(ledger.Of(earlier).Statements) {
		said := message.Passage{Kind: message.User, Name: s.Sender, Text: "(earlier, for context only) " + s.Brief(requestTokens)}
		request = slices.Insert(request, 0, said)
		if standsAlone(s.Text) {
			return request
		}
	}
	return nil
}
