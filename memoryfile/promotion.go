package memoryfile

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// What OpenClaw adds to the text of a promoted bullet.
var (
	scoreSuffix    = lazy.Compile(` \[score=[^\]]*\]`)
	sourceSuffix   = lazy.Compile(` Source: \S+#L\d+\S*`)
	recallComment  = lazy.Compile(` ?<!-- (?:trigger|importance): .*?-->`)
	projectComment = lazy.Compile(`<!-- project: (.*?) ?-->`)
)

// statement returns what a line says, without the bookkeeping of a promotion.
func (n *node) statement() string {
	if !n.isPromoted() {
		return n.text
	}
	text := n.text
	for _, added := range []lazy.Regexp{scoreSuffix, sourceSuffix, recallComment} {
		text = added().ReplaceAllString(text, "")
	}
	return normalize(prose.WithoutBullet(text))
}

// project returns the project that OpenClaw files a line under. Equal text in two projects is two facts.
func (n *node) project() string {
	if comment := projectComment().FindStringSubmatch(n.text); comment != nil {
		return comment[1]
	}
	name, _ := strings.CutPrefix(n.parent.text, "Project: ")
	if name == n.parent.text {
		return ""
	}
	return name
}

// The fields with which OpenClaw stages a candidate for promotion.
var stagingField = lazy.Compile(`\bCandidate: |\bconfidence[:=] ?[01]\.\d|\bevidence[:=] ?memory/|` +
	`\brecalls: \d|\bstatus: staged\b|openclaw:dreaming:`)

// isStagingDebris recognizes OpenClaw's notes on its own work, and a promoted lead-in that leads nothing.
func (d *document) isStagingDebris(n *node) bool {
	fields := 3
	if n.isPromoted() {
		fields = 2
	}
	text := d.verbatim(n.first, n.end)
	mayBeStaged := n.isPromoted() || strings.Contains(text, "staged") || strings.Contains(text, "evidence")
	if mayBeStaged && len(stagingField().FindAllString(text, fields)) == fields {
		return all(n.children, func(child *node) bool { return stagingField().MatchString(child.text) })
	}
	return n.isPromoted() && len(n.children) == 0 && isBareLeadIn(n.statement())
}

func isBareLeadIn(text string) bool {
	const mostWords = 12
	return strings.HasSuffix(text, ":") && len(strings.Fields(text)) <= mostWords && !exactValue().MatchString(text)
}

var unrecalledSource = lazy.Compile(`\[score=[^\]]*\brecalls=0 [^\]]*\bsource=([^\]]+\.md):[\d-]+\]`)

// isNeverRecalled recognizes a promoted entry that no search asked for, that is a week old, and that its note still has.
func (m *mover) isNeverRecalled(n *node) bool {
	const days = 7
	if !n.isPromoted() || len(n.children) > 0 {
		return false
	}
	source := unrecalledSource().FindStringSubmatch(n.text)
	if source == nil || !m.isPast(m.headingDate(n), days) {
		return false
	}
	return m.noteHolds(source[1], n.statement())
}

// OpenClaw joins a note's heading and its lines with these.
var joint = lazy.Compile(`[:;] | - |(?:^| )#+ `)

func (m *mover) noteHolds(path, text string) bool {
	note, isRead := m.notes[path]
	if !isRead {
		note = squashed(m.Note(path))
		m.notes[path] = note
	}
	return note != "" && all(joint().Split(text, -1), func(part string) bool { return strings.Contains(note, squashed(part)) })
}

// squashed returns the letters and digits of text, which is all that flattening a note leaves alike.
func squashed(text string) string { return strings.Join(prose.LowerWords(norm.NFC.String(text)), "") }
