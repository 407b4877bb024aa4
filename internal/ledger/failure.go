package ledger

import "lcmd/internal/message"

// Failure reports whether a call failed, by its status or by what it printed, and returns the line that says why, if one does.
func Failure(result message.Passage) (why string, failed bool) {
	if !hasFailed(result) && lineWhere(result.Text, isFailureLine) == "" {
		return "", false
	}
	return failureIn(result.Text), true
}
