package memoryfile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Proposal is an edit that waits for the user's word.
type Proposal struct {
	Result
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

// doubt is a removal that code cannot prove right.
type doubt struct {
	line, survivor *node
	reason         Reason
}

// Doubts returns a proposal for each finding that still applies and is not absurd,
// and for each removal that the rules could not prove.
func Doubts(content []byte, findings []Finding, protected Protected) (proposals []Proposal) {
	// Each proposal is parsed and held as a whole file, so a large file gets few at a time.
	const most, mostBytes = 50, 1 << 20
	room := min(most, 1+mostBytes/(len(content)+1))
	d := parse(content)
	offered := map[string]bool{}
	for _, group := range slices.Concat(d.doubtedFindings(findings), d.doubtedByRules(protected)) {
		e := d.newEdit(protected)
		var ids []string
		for _, doubt := range group {
			if offered[doubt.line.id()] {
				continue
			}
			removed := e.remove(doubt.line, doubt.survivor, doubt.reason)
			if removed {
				ids = append(ids, doubt.line.id())
			}
		}
		if ids == nil {
			continue
		}
		slices.Sort(ids)
		for _, id := range ids {
			offered[id] = true
		}
		if e.apply() != nil {
			proposals = append(proposals, Proposal{Result: Result{Content: e.result(), Changes: e.changes}, Protects: slices.Compact(ids)})
		}
		room--
		if room == 0 {
			break
		}
	}
	return proposals
}

func (d *document) doubtedFindings(findings []Finding) (groups [][]doubt) {
	for _, f := range findings {
		needless, survivor := d.locate(f)
		if needless != nil && !needless.inLog && areRelated(needless, survivor) {
			groups = append(groups, []doubt{{needless, survivor, f.Reason}})
		}
	}
	return groups
}

// doubtedByRules groups the copies of one line, which share an id, and the lines of a repeated run.
func (d *document) doubtedByRules(protected Protected) (groups [][]doubt) {
	e := d.newEdit(protected)
	e.applyRules()
	doubts := slices.DeleteFunc(e.doubts, func(x doubt) bool { return e.isDropped(x.line) || protected.covers(x.line) })
	slices.SortStableFunc(doubts, func(a, b doubt) int { return a.line.start - b.line.start })
	doubts = slices.CompactFunc(doubts, func(a, b doubt) bool { return a.line == b.line })
	groupOf := map[uint64]int{}
	originalOf := map[*node]*node{}
	for i, x := range doubts {
		group, isKnown := groupOf[x.line.identity]
		switch {
		case isKnown:
		case i > 0 && d.isNext(doubts[i-1].line, x.line) && d.isNext(doubts[i-1].survivor, x.survivor):
			group = groupOf[doubts[i-1].line.identity]
		default:
			group = len(groups)
			groups = append(groups, nil)
		}
		x.survivor = cmp.Or(originalOf[x.survivor], x.survivor)
		groupOf[x.line.identity] = group
		originalOf[x.line] = x.survivor
		groups[group] = append(groups[group], x)
	}
	return groups
}

// isNext reports whether only blank lines lie between two blocks.
func (d *document) isNext(a, b *node) bool {
	return a.end <= b.start && all(d.lines[a.end:b.start], isBlank)
}
