package store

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
		if start < 0 || end > len(text) || !strings.EqualFold(text[start:at], fileIDPrefix) ||
			strings.Trim(text[at:end], "0123456789abcdefABCDEF") != "" ||
			start > 0 && isWordByte(text[start-1]) || end < len(text) && isWordByte(text[end]) {
			continue
		}
		ids.add(strings.ToLower(text[start:end]))
	}
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

func (ids *FileIDs) add(id string) {
	if ids.seen == nil {
		ids.seen = map[string]bool{}
	}
	if !ids.seen[id] {
		id = strings.Clone(id)
		ids.list, ids.seen[id] = append(ids.list, id), true
	}
}
