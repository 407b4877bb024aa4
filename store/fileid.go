package store

import (
	"slices"
	"strings"
)

const (
	fileIDPrefix = "file_"
	fileIDLength = len(fileIDPrefix) + 16
)

// AppendFileIDs adds to ids each id of an externalized file that text names and
// ids lacks, in lower case. It scans by hand because all of history passes through.
func AppendFileIDs(ids []string, text string) []string {
	for at := 0; ; {
		underscore := strings.IndexByte(text[at:], '_')
		if underscore < 0 {
			return ids
		}
		at += underscore + 1
		start := at - len(fileIDPrefix)
		end := start + fileIDLength
		if start < 0 || end > len(text) || !strings.EqualFold(text[start:at], fileIDPrefix) ||
			strings.Trim(text[at:end], "0123456789abcdefABCDEF") != "" ||
			start > 0 && isWordByte(text[start-1]) || end < len(text) && isWordByte(text[end]) {
			continue
		}
		ids = appendNew(ids, strings.ToLower(text[start:end]))
	}
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

func appendNew(ids []string, id string) []string {
	if slices.Contains(ids, id) {
		return ids
	}
	return append(ids, strings.Clone(id))
}
