package memoryfile

import (
	"strings"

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
