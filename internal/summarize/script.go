package summarize

// IsUnspaced reports whether r belongs to a script in which a space does not end every word.
func IsUnspaced(r rune) bool { return isUnspaced(r) }
