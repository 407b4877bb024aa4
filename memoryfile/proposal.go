package memoryfile

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Proposal is an edit that waits for the user's word.
type Proposal struct {
	Result
	// Archive is the text to add to the archive, if this is a move.
	Archive string
	// Protects are the ids to protect if it is rejected.
	Protects []string
}

// ID names a proposal for the file at path. It stays the same while the file changes around its lines.
func (p Proposal) ID(path string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(path+" "+strings.Join(p.Protects, " "))))[:8]
}

// Propose makes a proposal of changes to content that could not be written.
func Propose(content []byte, result Result) Proposal {
	return Proposal{Result: result, Protects: Lost(content, result.Content)}
}

// Doubts returns a proposal for each finding that still applies and is not absurd.
func Doubts(content []byte, findings []Finding, protected Protected) (proposals []Proposal) {
	const most = 50
	if len(findings) == 0 {
		return nil
	}
	d, seen := parse(content), map[string]bool{}
	for _, f := range findings {
		needless, survivor := d.locate(f)
		if needless == nil || seen[f.Remove] || needless.inLog || !areRelated(needless, survivor) || len(proposals) == most {
			continue
		}
		if e := d.newEdit(protected); e.remove(needless, survivor, f.Reason) && e.apply() != nil {
			proposals, seen[f.Remove] = append(proposals, Proposal{Result: Result{e.result(), e.changes}, Protects: []string{f.Remove}}), true
		}
	}
	return proposals
}
