package tables

import "strings"

const (
	fileIDPrefix = "file_"
	fileIDLength = len(fileIDPrefix) + 16
)

// FileIDs collects the ids of externalized files, each once, in the order first seen.
type FileIDs struct {
	list []string
	seen map[string]bool
}

// List returns the ids.
func (ids *FileIDs) List() []string { return ids.list }

// Scan adds the ids that text names, in lower case. It scans by hand because all of history passes through.
func (ids *FileIDs) Scan(text string) {
	for at := 0; ; {
		underscore := strings.IndexByte(text[at:], '_')
		if underscore < 0 {
			return
		}
		at += underscore + 1
		start := at - len(fileIDPrefix)
		end := start + fileIDLength
		if start >= 0 && end <= len(text) && isFileID(text[start:end]) && isWholeWord(text, start, end) {
			ids.Add(strings.ToLower(text[start:end]))
		}
	}
}

func isFileID(word string) bool {
	prefix, digits := word[:len(fileIDPrefix)], word[len(fileIDPrefix):]
	return strings.EqualFold(prefix, fileIDPrefix) && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}

func isWholeWord(text string, start, end int) bool {
	return (start == 0 || !isWordByte(text[start-1])) && (end == len(text) || !isWordByte(text[end]))
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

// Add adds one id as it is.
func (ids *FileIDs) Add(id string) {
	if ids.seen == nil {
		ids.seen = map[string]bool{}
	}
	if !ids.seen[id] {
		id = strings.Clone(id)
		ids.list = append(ids.list, id)
		ids.seen[id] = true
	}
}
