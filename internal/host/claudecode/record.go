package claudecode

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

type kind string

const (
	repository kind = "repository"
	folder     kind = "folder"
	// replaced is a project of which nothing is known but that something else now has its path.
	replaced kind = "replaced"

	// mostRemembered bounds the earlier paths and stamps in a record.
	mostRemembered = 4
)

// record is what was last seen of a project. Each of its conversations has it as its title: the root, a space and the rest as JSON.
// So it is in every backup, and needs no state folder. A title that is only a path has no Kind.
type record struct {
	root string
	Kind kind `json:"kind"`
	// Stamps and EarlierRoots have the newest first.
	Stamps       []string  `json:"stamps,omitempty"`
	EarlierRoots []string  `json:"earlier,omitempty"`
	Since        time.Time `json:"since,omitzero"`

	Made   time.Time `json:"made,omitzero"`
	Tip    string    `json:"tip,omitempty"`
	Own    string    `json:"own,omitempty"`
	Origin string    `json:"origin,omitempty"`
}

// recordIn has no root for the conversations of other importers, which record no path.
func recordIn(title string) record {
	if !IsAbsolute(title) {
		return record{}
	}
	end := strings.LastIndex(title, ` {"kind":`)
	r := record{root: title[:max(end, 0)]}
	if end < 0 || json.Unmarshal([]byte(title[end:]), &r) != nil {
		return record{root: title}
	}
	return r
}

func (r record) title() string {
	if r.Kind == "" {
		return r.root
	}
	rest, err := json.Marshal(r)
	if err != nil {
		return r.root // a file's time is beyond the year 9999
	}
	return r.root + " " + string(rest)
}

func (r record) hasStamp(stamp string) bool { return slices.Contains(r.Stamps, stamp) }

func (r record) wasAt(root string) bool {
	return r.root == root || slices.Contains(r.EarlierRoots, root)
}

// seenAt returns the record of a project that is now at a place.
func (r record) seenAt(p *place) record {
	if p.kind == "" {
		r.root = cmp.Or(r.root, p.root)
		return r
	}
	now := record{
		root: p.root, Kind: p.kind, Stamps: remember(p.stamp, r.Stamps), EarlierRoots: r.EarlierRoots, Since: p.since().UTC(),
		Made: p.Made.UTC(), Tip: p.Tip, Own: cmp.Or(p.Own, r.Own), Origin: p.Origin,
	}
	if r.root != p.root {
		now.EarlierRoots = remember(r.root, r.EarlierRoots)
	}
	if !r.Since.IsZero() && r.Since.Before(now.Since) {
		now.Since = r.Since
	}
	return now
}

func remember(newest string, earlier []string) []string {
	if newest == "" || slices.Contains(earlier, newest) {
		return earlier
	}
	return append([]string{newest}, earlier[:min(len(earlier), mostRemembered-1)]...)
}
