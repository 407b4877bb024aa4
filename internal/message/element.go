package message

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
)

// element is a kind of block that a host puts between tags.
type element struct {
	kind Kind
	name string
	// closer is how its closing tag starts.
	closer string
	// isMessage is set if the host writes it as a message of its own.
	isMessage bool
	// isEscaped is set if the host takes its tags out of the body, so that the body cannot forge them.
	isEscaped bool
}

var openingTag = lazy.Compile(`^(?:<([a-z]+(?:[-_][a-z]+)*)(\s+[\w-]+="[^>]*)?>|<<<(?:BEGIN_)?([A-Z_]+)(?: id="\w+")?>>>)`)

// Hosts name their tags for what they hold, so that the last word tells a new one too.
var (
	messageEndings = strings.Fields("notification output")
	asideEndings   = strings.Fields("reminder hook caveat diagnostics boilerplate")
	messageTags    = strings.Fields("teammate-message agent-message cross-session-message remote-review remote-review-progress tick")
	asideTags      = strings.Fields("available-deferred-tools mcp-resource mcp-resource-update mcp-polling-update")
	// These are common words, which are the host's only with its attribute.
	tagAttributes = map[string]string{"channel": "source=", "skill": "name=", "file": "name="}
)

// elementAt reads the tag that text starts with, and returns its length if it is a host's.
func elementAt(text string) (e element, length int) {
	const longestTag = 1000
	match := openingTag().FindStringSubmatch(text[:min(len(text), longestTag)])
	if match == nil {
		return element{}, 0
	}
	tag, attributes, delimiter := match[1], strings.TrimSpace(match[2]), match[3]
	words := strings.FieldsFunc(strings.ToLower(tag+delimiter), func(r rune) bool { return r == '-' || r == '_' })
	ending := ""
	if len(words) > 1 {
		ending = words[len(words)-1]
	}
	e = element{kind: Host, name: strings.Join(words, " "), closer: "</" + tag + ">"}
	switch attribute := tagAttributes[tag]; {
	case strings.Contains(delimiter, "UNTRUSTED_"), strings.HasPrefix(delimiter, "OPENCLAW_"):
		e.closer = "<<<END_" + delimiter
		e.isEscaped = true
	case delimiter != "":
		return element{}, 0
	case ending == "stdout", ending == "stderr":
		// Either stream can hold the other's closing tag, so the two are one block.
		e = element{kind: ToolResult, name: strings.Join(words[:len(words)-1], " "), isMessage: true}
		e.closer = "</" + strings.TrimSuffix(tag, ending) + "std"
	case slices.Contains(messageEndings, ending), slices.Contains(messageTags, tag):
		e.isMessage = true
	case slices.Contains(asideEndings, ending), slices.Contains(asideTags, tag), strings.HasPrefix(tag, "ide_"):
	case attribute != "" && strings.HasPrefix(attributes, attribute):
	default:
		return element{}, 0
	}
	return e, len(match[0])
}

// elementIn returns the first of the host's blocks that opens between from, where a line's text starts, and to.
func (d *division) elementIn(from, to int) (Span, bool) {
	const mostSearches = 200
	for at := from; at < to; at++ {
		next := strings.IndexByte(d.text[at:to], '<')
		if next < 0 {
			break
		}
		at += next
		e, length := elementAt(d.text[at:])
		if length == 0 || strings.HasSuffix(d.text[:at], "`") {
			continue
		}
		d.searches++
		if d.searches > mostSearches {
			return Span{Kind: e.kind, Name: e.name, Start: at, End: len(d.text)}, true
		}
		if end := d.endOf(e, at, at+length, at == from); end > 0 {
			return Span{Kind: e.kind, Name: e.name, Start: at, End: end}, true
		}
	}
	return Span{}, false
}

// endOf returns the end of the block whose tag stands from start to body, or 0 if the tag is only being talked about.
func (d *division) endOf(e element, start, body int, startsLine bool) int {
	rest := d.text[body:]
	opener := d.text[start : start+strings.IndexAny(d.text[start:], " \t\r\n>")]
	// A sentence goes on after a space, and a block does not.
	isTight := !strings.HasPrefix(rest, " ")
	length := e.lengthOf(rest, opener)
	if startsLine && isTight && d.runsToEnd(e, rest, length > 0) {
		return len(d.text)
	}
	if length == 0 {
		return 0
	}
	endsLine := isBlank(lineAt(rest, length))
	isBlock := isTight || endsLine
	if !startsLine {
		inside, _, _ := strings.Cut(rest, e.closer)
		isBlock = isTight && endsLine && !strings.Contains(inside, opener)
	}
	if !isBlock {
		return 0
	}
	return body + length
}

// runsToEnd reports whether a block's true closing tag may be lost, or lie beyond the part of the text that is at hand.
func (d *division) runsToEnd(e element, body string, isClosed bool) bool {
	if isClosed {
		return d.isCut && e.isMessage
	}
	return d.isCut || !d.hasSpoken && e.seemsCutOff(body)
}

// seemsCutOff tells the body of a block that lost its closing tag from a remark that starts with the tag.
func (e element) seemsCutOff(body string) bool {
	firstLine := lineAt(body, 0)
	hasMoreLines := !isBlank(body[len(firstLine):])
	return hasMoreLines && (isBlank(firstLine) || strings.HasPrefix(firstLine, "<") || e.kind == ToolResult)
}

// lengthOf measures a block from its body to the end of its closing tag, or is 0 without one.
// A body may forge a closing tag and then an opening one, so the last counts. The user's words
// between two real blocks are not lost by that, as hosts store each block as a part of its own.
func (e element) lengthOf(body, opener string) int {
	first := strings.Index(body, e.closer)
	if first < 0 {
		return 0
	}
	next := strings.Index(body[first:], opener)
	if e.isEscaped && next >= 0 && !strings.Contains(body[:first], opener) {
		body = body[:first+next]
	}
	last := strings.LastIndex(body, e.closer)
	_, after, _ := strings.Cut(body[last:], ">")
	return len(body) - len(strings.TrimPrefix(after, ">>"))
}
