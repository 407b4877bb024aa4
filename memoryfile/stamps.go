package memoryfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

var timeOfDay = lazy.Compile(`(?i)T?(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?(?:Z|[+-]\d\d:?\d\d)?`)

// stamp is a line that holds a moment and a few words, such as "Last run: 2026-05-01 04:00".
type stamp struct {
	*node
	// name is its text without the moment, which compares as text.
	name, moment, minute string
}

func stampOf(n *node) (stamp, bool) {
	const longest = 80
	if len(n.text) > longest || n.frozen || n.isPromoted() || !strings.Contains(n.text, "20") {
		return stamp{}, false
	}
	dates := prose.Dates(n.text)
	if len(dates) != 1 || dates[0].Day == 0 {
		return stamp{}, false
	}
	rest := withoutDates(n.text)
	s := stamp{node: n, name: timeOfDay().ReplaceAllString(rest, ""), moment: dates[0].String()}
	if clock := timeOfDay().FindStringSubmatch(rest); clock != nil {
		s.minute = clock[2]
		s.moment += hourOf(clock) + s.minute
	}
	return s, true
}

// hourOf returns two digits on the 24-hour clock.
func hourOf(clock []string) string {
	hour, _ := strconv.Atoi(clock[1])
	switch written := strings.ToLower(clock[0]); {
	case strings.Contains(written, "am"):
		hour %= 12
	case strings.Contains(written, "pm"):
		hour = hour%12 + 12
	}
	return fmt.Sprintf("%02d", hour)
}

// oldStamps finds the blocks that a job has appended again and again, alike but for their stamps. The newest stays.
func (m *mover) oldStamps() (parcels []parcel) {
	type series struct {
		section *node
		kind    kind
		name    string
	}
	var order []series
	stamps := map[series][]stamp{}
	for _, n := range m.nodes {
		s, isStamp := stampOf(n)
		if !isStamp || n.parent.kind == item {
			continue
		}
		key := series{n.section(), n.kind, s.name}
		if stamps[key] == nil {
			order = append(order, key)
		}
		stamps[key] = append(stamps[key], s)
	}
	end := 0
	for _, key := range order {
		if series := stamps[key]; series[0].start >= end {
			older := m.olderBlocks(series)
			if older != nil {
				end = series[len(series)-1].end
			}
			parcels = append(parcels, older...)
		}
	}
	return parcels
}

func (m *mover) olderBlocks(stamps []stamp) (parcels []parcel) {
	const fewest = 3
	if len(stamps) < fewest || !isJobs(stamps) {
		return nil
	}
	first := m.bodyOf(stamps, 0)
	newest := slices.MaxFunc(stamps, func(a, b stamp) int { return strings.Compare(a.moment, b.moment) })
	for i, s := range stamps {
		body := m.bodyOf(stamps, i)
		if s.node == newest.node && i == len(stamps)-1 {
			// Nothing ends the last block, and other notes may follow it.
			body = body[:min(len(body), len(first))]
		}
		blocks := m.blocksIn(s.node, body)
		if !m.sameLines(first, body) || !m.isJobsBlock(s, blocks, body) {
			return nil
		}
		if s.node != newest.node {
			parcels = append(parcels, parcel{blocks: blocks, reason: OldStamp, survivor: newest.node})
		}
	}
	return parcels
}

// isJobs tells a job's stamps from a log of things that happened: they say "last", or a timer wrote them at one minute.
func isJobs(stamps []stamp) bool {
	first := stamps[0]
	isTimed := first.minute != "" && all(stamps, func(s stamp) bool { return s.minute == first.minute })
	if first.inLog {
		return latestWords.In(first.name) && jobWords.In(first.name)
	}
	mayBeDeed := !first.isPair() || eventStarts.Starts(first.name) || eventWords.In(first.name) || first.under(sequenceHeadings)
	return latestWords.In(first.name) || isTimed && (!mayBeDeed || jobWords.In(first.name+" "+first.section().text))
}

// bodyOf returns the lines with text from a stamp to the next.
func (m *mover) bodyOf(stamps []stamp, i int) []int {
	s := stamps[i]
	var lines []int
	switch {
	case s.kind == section:
		lines = m.textLines(s.ownEnd, s.end)
	case i+1 < len(stamps):
		lines = m.textLines(s.ownEnd, stamps[i+1].start)
	default:
		lines = m.textLines(s.ownEnd, s.section().end)
	}
	return slices.DeleteFunc(lines, func(line int) bool { return strings.Trim(m.lines[line], "-*_ \r\n") == "" })
}

// blocksIn returns a stamp and the nodes of its body, with no regard to the labels that run on from one block to the next.
func (m *mover) blocksIn(stamp *node, body []int) (blocks []*node) {
	last := stamp.first
	if len(body) > 0 {
		last = body[len(body)-1]
	}
	at, _ := slices.BinarySearchFunc(m.nodes, stamp.start, func(n *node, start int) int { return n.start - start })
	for _, n := range m.nodes[at:] {
		if n.first > last && n.kind != divider {
			break
		}
		blocks = append(blocks, n)
	}
	return blocks
}

func (m *mover) isJobsBlock(s stamp, blocks []*node, body []int) bool {
	isKept := func(n *node) bool {
		addsUp := dose().MatchString(n.text) || money().MatchString(n.text)
		return m.managed[n.first] || m.holdsSecret(n.first, n.ownEnd) || m.Protected[n.id()] || addsUp
	}
	saysSomething := len(body) > 0 || latestWords.In(s.name)
	// Somewhere it is tomorrow already.
	isPlanned := !m.isPast(dateIn(s.text), -2)
	return saysSomething && !isPlanned && !slices.ContainsFunc(blocks, isKept)
}

// isTimestampedEntry reports whether a section says at which minute of which day it was written. Two that are equal are one event.
func isTimestampedEntry(entry *node) bool {
	if entry.kind != section {
		return false
	}
	hasDay := dateIn(entry.text) != "" || entry.headingDate() != ""
	if hasDay && timeOfDay().MatchString(entry.text) {
		return true
	}
	return slices.ContainsFunc(entry.children, func(line *node) bool {
		_, value, isPair := keyValue(line.text)
		return isPair && line.level == 0 && startsWithTime(value) && dateIn(value) != "" && timeOfDay().MatchString(value)
	})
}
