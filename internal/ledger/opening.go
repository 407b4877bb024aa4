package ledger

import "lcmd/internal/text/prose"

// CanOpen reports whether a statement says enough to stand for a session as its first request. One word, such as a greeting, does not.
func (s Statement) CanOpen() bool {
	return len(prose.LowerWords(s.Text)) > 1 || prose.HasUnspaced(s.Text)
}
