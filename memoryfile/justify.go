package memoryfile

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"lcmd/internal/text/lazy"
)

// Justify applies the findings that code can prove, up to a number of lines of
// which some may have been spent earlier in the night.
func Justify(content []byte, findings []Finding, protected Protected, mostLines, spent int, now time.Time) Result {
	result := Result{Content: content}
	if len(findings) == 0 {
		return result
	}
	d := parse(content)
	room := min(mostLines, d.mostLinesInOneNight()) - spent
	survivors := map[string]bool{}
	for _, f := range d.entriesFirst(findings) {
		needless, survivor := d.locate(f)
		if needless == nil || survivors[f.Remove] {
			continue
		}
		e := d.newEdit(protected)
		e.applyFinding(needless, survivor, now)
		if len(e.changes) == 0 || len(result.Changes)+len(e.changes) > room {
			continue
		}
		after := e.apply()
		if after == nil {
			continue
		}
		d = after
		survivors[f.Keep] = true
		result = result.Then(Result{Content: d.with(d.lines), Changes: e.changes})
	}
	return result
}

// mostLinesInOneNight is a quarter of the file, however high the setting.
func (d *document) mostLinesInOneNight() int {
	const smallestCap = 4
	facts := 0
	for _, n := range d.nodes {
		if n.isFact() {
			facts++
		}
	}
	return max(facts/4, smallestCap)
}

// entriesFirst puts overtaken changelog entries first, so that they go while the newest is still there to prove it.
func (d *document) entriesFirst(findings []Finding) []Finding {
	var entries, others []Finding
	for _, f := range findings {
		needless, _ := d.locate(f)
		switch {
		case needless == nil:
		case changeVerb().MatchString(needless.text):
			entries = append(entries, f)
		default:
			others = append(others, f)
		}
	}
	return append(entries, others...)
}

func (e *edit) applyFinding(needless, survivor *node, now time.Time) {
	e.update(needless, survivor, now)
	if len(e.changes) == 0 && e.saysNoMore(needless, survivor) {
		e.remove(needless, survivor, SaidAgain)
	}
}

// locate returns the lines of a finding, or nil if one is gone, is not the only
// one with its id, or is of a kind that no model may remove.
func (d *document) locate(f Finding) (needless, survivor *node) {
	remove, keep := d.nodesWith(f.Remove), d.nodesWith(f.Keep)
	if len(remove) != 1 || len(keep) == 0 {
		return nil, nil
	}
	needless, survivor = remove[0], keep[0]
	if !needless.isAddressable() || !survivor.isAddressable() || len(needless.children) > 0 || needless.leads || needless.isRule() {
		return nil, nil
	}
	return needless, survivor
}

// Words that carry no detail. "Was" and "will" do.
var filler = []string{"the", "is", "are"}

// details returns the words of a statement in order. Only the first letter loses its case.
func details(text string) (words []string) {
	fields := strings.Fields(text)
	for i, word := range fields {
		if runes := []rune(word); i == 0 && !strings.ContainsFunc(string(runes[1:]), unicode.IsUpper) {
			word = strings.ToLower(word)
		}
		isPassive := strings.HasPrefix(word, "get") && i+1 < len(fields) && strings.HasSuffix(fields[i+1], "ed")
		if !slices.Contains(filler, word) && !isPassive {
			words = append(words, word)
		}
	}
	return words
}

// What may follow a statement without narrowing it: a companion or a version.
var addition = lazy.Compile(`^(?: with | v?\d[\d.]*(?: on |, |$))`)

// saysNoMore reports whether survivor, on the same subject, starts with all the details of needless.
func (d *document) saysNoMore(needless, survivor *node) bool {
	if !saysAllOf(survivor, needless) || !d.isStandingFact(needless) || survivor.isEvent() {
		return false
	}
	if needless.isPromoted() {
		return isPromotedCopy(needless, survivor)
	}
	return d.isInOneRecord(needless, survivor)
}

// saysAllOf reports whether long starts with all the details of short, and adds nothing that could narrow them.
func saysAllOf(long, short *node) bool {
	const fewestDetails = 3
	words := details(short.statement())
	rest, startsAlike := strings.CutPrefix(strings.Join(details(long.statement()), " "), strings.Join(words, " "))
	if !startsAlike || len(words) < fewestDetails || strings.Contains(short.text+long.text, "~~") || differInCase(long, short) {
		return false
	}
	if rest == "" {
		return true
	}
	endsInNumber := strings.ContainsFunc(words[len(words)-1], unicode.IsDigit)
	lengthensNumber := endsInNumber && strings.ContainsFunc(rest[:min(len(rest), 2)], unicode.IsDigit)
	qualifies := strings.ContainsAny(rest, `?"“`) || hedges.In(rest) || oldValueWords.In(rest) || changeVerb().MatchString(rest)
	return addition().MatchString(rest) && !lengthensNumber && !qualifies
}

// differInCase reports whether two lines start with one word in two spellings, which may be two names.
func differInCase(a, b *node) bool {
	x, _, _ := strings.Cut(a.statement(), " ")
	y, _, _ := strings.Cut(b.statement(), " ")
	return x != y && strings.EqualFold(x, y) && !isDeterminer(x)
}

func (d *document) isStandingFact(n *node) bool {
	text := n.statement()
	mayRecur := n.isEvent() || n.isImperative() || eventStarts.Starts(text) || d.mayCount(n)
	return !mayRecur && !backReferences.Starts(text) && isStatement(n)
}

// A promoted entry has no heading of its own, so its words must give the subject. OpenClaw may evict it, so it is never the survivor.
func isPromotedCopy(needless, survivor *node) bool {
	isOneSubject := needless.project() == survivor.project() && needless.read().subject >= definite
	return isOneSubject && !survivor.isPromoted() && !survivor.under(hedges)
}

func (d *document) isInOneRecord(needless, survivor *node) bool {
	l, i := d.listOf(needless)
	if l == nil {
		return false
	}
	j := slices.Index(l.nodes, survivor)
	lines := stretchOf(needless.start, survivor.start)
	isInOneGroup := j >= 0 && !slices.ContainsFunc(d.lines[lines.first:lines.second], isBlank)
	hasSameSign := d.hasPlusMarker(needless) == d.hasPlusMarker(survivor)
	return isInOneGroup && hasSameSign && !needsNeighbour(needless) && l.isSameFact(i, j)
}

// areRelated is the least that a finding needs to be worth a person's time.
func areRelated(a, b *node) bool {
	if a.isPromoted() && isLabel(a.statement()) {
		return true
	}
	others := roots(b.statement())
	return slices.ContainsFunc(roots(a.statement()), func(root string) bool { return slices.Contains(others, root) })
}
