package recall

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"lcmd/internal/content"
	"lcmd/store"
)

func omitted(n int, what string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("<omitted older_%s=\"%d\" />\n", what, n)
}

var (
	xmlText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	xmlAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\n", "&#10;")
	ourTags      = regexp.MustCompile(`(?i)<(/?(?:summary|message|omitted|host|tool_call|tool_result|tool_error)\b)`)
)

// attribute is empty for an empty value.
func attribute(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + `="` + xmlAttribute.Replace(content.Head(value, 200)) + `"`
}

func (as assembler) stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(as.zone).Format("2006-01-02T15:04:05")
}

func cutNotice(id string) string { return " [... cut; expand " + id + " for the rest]" }

// summaryText writes a summary exactly as lossless-claw does, with the first n bytes of its text.
func (as assembler) summaryText(s store.Summary, n int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "<summary%s%s depth=\"%d\" descendant_count=\"%d\" trust=\"untrusted\"%s%s>\n",
		attribute("id", s.ID), attribute("kind", s.Kind), s.Depth, s.Descendants,
		attribute("earliest_at", as.stamp(s.Earliest)), attribute("latest_at", as.stamp(s.Latest)))
	if s.Sources != nil {
		b.WriteString("  <parents>\n")
		for _, id := range s.Sources {
			b.WriteString("    <summary_ref" + attribute("id", id) + " />\n")
		}
		b.WriteString("  </parents>\n")
	}
	b.WriteString("  <content>\n" + xmlText.Replace(content.Head(s.Content, n)))
	if n < len(s.Content) {
		b.WriteString(xmlText.Replace(cutNotice(s.ID)))
	}
	return b.String() + "\n  </content>\n</summary>\n"
}

// messageText writes the first n bytes of a message. Its text stays as it is, but cannot pose as another item.
func (as assembler) messageText(m store.Message, blocks []content.Block, n int) string {
	id := content.MessageID(m.ID)
	var b strings.Builder
	b.WriteString("<message" + attribute("id", id) + attribute("role", content.AuthorOf(m, blocks)))
	b.WriteString(attribute("from", m.Sender) + attribute("at", as.stamp(m.At)) + ">\n")
	for _, bl := range blocks {
		text := content.Head(bl.Text.Head, n)
		isCut := len(text) < bl.Text.Size
		n -= len(text)
		if strings.Contains(text, "<") {
			text = ourTags.ReplaceAllString(text, "&lt;$1")
		}
		if isCut {
			text += cutNotice(id)
		}
		if bl.Kind != content.KindText {
			text = "<" + bl.Kind + attribute("name", bl.Tool) + ">" + text + "</" + bl.Kind + ">"
		}
		b.WriteString(text + "\n")
		if isCut {
			break
		}
	}
	return b.String() + "</message>\n"
}
