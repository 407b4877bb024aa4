// Package openclaw is what lcmd knows of OpenClaw: its settings, agents and providers,
// and how to edit a memory file without costing it OpenClaw's trust.
//
// OpenClaw records the hash of each memory file that an agent writes. If the file
// has another hash at the agent's next write, it is left out of later sessions.
// This package reads that record, and has OpenClaw make the edit, so that the
// record follows. Its rules are those of OpenClaw 2026.9.6.
package openclaw

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Host is one installation of OpenClaw. Its openclaw command comes from PATH.
type Host struct {
	StateDir, ConfigPath string
	// Workspaces tell this file's records and locks from those of its neighbours.
	Workspaces []Workspace
}

// Trust is what OpenClaw's provenance record says about a file.
type Trust int

// The states of a record.
const (
	NoRecord  Trust = iota // no agent has written the file
	Trusted                // an agent wrote exactly this content
	Stale                  // changed from outside; the agent's next write makes it Untrusted
	Untrusted              // left out of new sessions
	Unsure                 // a record under another path may be this file's, or may not
)

func (t Trust) String() string {
	switch t {
	case NoRecord:
		return "no record"
	case Trusted:
		return "trusted"
	case Stale:
		return "stale"
	case Untrusted:
		return "untrusted"
	case Unsure:
		return "unsure"
	}
	return fmt.Sprintf("Trust(%d)", int(t))
}

// Verdict is what the records say about a file.
type Verdict struct {
	Trust Trust
	// Elsewhere is set if the record is under another path than ours, as that of a gateway in a container is.
	Elsewhere bool
	// Agent is the one whose configured workspace has the record's path, if any.
	Agent string
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Trust is the Trust of Judge's verdict.
func (h Host) Trust(workspace, name string, content []byte) (Trust, error) {
	verdict, err := h.Judge(workspace, name, content)
	return verdict.Trust, err
}

// Judge says what OpenClaw makes of content as the file name, a slash path in
// the folder workspace. It changes nothing. A record of this file that cannot be
// read or understood is an error.
func (h Host) Judge(workspace, name string, content []byte) (Verdict, error) {
	verdict, err := h.judge(workspace, name, digest(string(content)))
	if err != nil {
		return Verdict{Trust: Untrusted}, fmt.Errorf("read OpenClaw's record of %s: %w", name, err)
	}
	return verdict, nil
}

func (h Host) judge(workspace, name, hash string) (Verdict, error) {
	at, err := locate(workspace, name)
	if err != nil {
		return Verdict{}, err
	}
	records, err := h.records(at.name)
	if err != nil || len(records) == 0 {
		return Verdict{}, err
	}
	own := h.folderAt(at.workspace)
	others := h.neighbours(at.workspace, at.name)
	records = slices.DeleteFunc(records, func(r record) bool {
		return !own.hasKey(r.key) && slices.ContainsFunc(others, func(other folder) bool { return other.accountsFor(r, hash) })
	})
	if len(records) == 0 {
		return Verdict{}, nil
	}
	hasTwin := slices.ContainsFunc(others, func(other folder) bool { return other.hash == hash })
	r, isCertain := choose(records, own, hash, hasTwin)
	if !isCertain {
		return Verdict{Trust: Unsure, Elsewhere: true}, nil
	}
	return Verdict{Trust: r.trust(hash), Elsewhere: r.key != own.key, Agent: h.agentOf(r.key)}, r.err
}

// choose finds the record that the gateway goes by, among those that can be this file's.
// hasTwin says that another workspace holds the same text, so that a matching hash proves less.
func choose(records []record, own folder, hash string, hasTwin bool) (r record, isCertain bool) {
	// A folder that has moved into or out of a container has a record under each path, and the newer is in use.
	rank := func(r record) int {
		switch {
		case r.FileHash == hash:
			return 2
		case r.key == own.key:
			return 1
		}
		return 0
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Or(cmp.Compare(b.ObservedAt, a.ObservedAt), rank(b)-rank(a)) })
	i := slices.IndexFunc(records, func(r record) bool { return own.hasKey(r.key) || r.FileHash == hash })
	if i < 0 {
		return record{}, false
	}
	r = records[i]
	if own.hasKey(r.key) {
		return r, true
	}
	isDisputed := slices.ContainsFunc(records, func(other record) bool {
		return (hasTwin || other.FileHash == hash) && other.trust(hash) != r.trust(hash)
	})
	return r, !isDisputed
}
