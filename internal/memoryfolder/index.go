package memoryfolder

import (
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"lcmd/internal/text/lazy"
	"lcmd/memoryfile"
)

const extension = ".md"

// The agent follows more than CommonMark allows, such as a path with spaces. A code span matches so that it is passed over.
var markdownLink = lazy.Compile("`[^`]*`|" +
	`\[((?:\\.|[^\[\]\\]|\[[^\[\]]*\])*)\]\(\s*<?((?:[^()<>#"]|\([^()]*\))+?\.(?i:md))(?:#[^()<>\s]*)?>?(?:\s+"[^"]*")?\s*\)`)

// link is a Markdown link to a file in the folder.
type link struct {
	title string
	// file is its path from the folder.
	file string
	// line counts from 0. The link takes [start, end) of it, and the path as written [pathStart, pathEnd).
	line                           int
	start, end, pathStart, pathEnd int
}

func linksIn(text string) (links []link) {
	if !strings.Contains(text, "](") {
		return nil
	}
	for _, at := range markdownLink().FindAllStringSubmatchIndex(text, -1) {
		if isCode := at[2] < 0; isCode {
			continue
		}
		if file := pathInFolder(text[at[4]:at[5]]); file != "" {
			links = append(links, link{title: text[at[2]:at[3]], file: file, start: at[0], end: at[1], pathStart: at[4], pathEnd: at[5]})
		}
	}
	return links
}

// pathInFolder returns "" for an address, or a path that leads elsewhere.
func pathInFolder(written string) string {
	if unescaped, err := url.PathUnescape(written); err == nil {
		written = unescaped
	}
	// The agent often names the folder too.
	file := strings.TrimPrefix(path.Clean(strings.ReplaceAll(written, `\`, "/")), "memory/")
	if !fs.ValidPath(file) || strings.Contains(file, ":") || strings.HasPrefix(file, "~") {
		return ""
	}
	return file
}

// index is the parsed MEMORY.md.
type index struct {
	content []byte
	lines   []memoryfile.Line
	// links are those in prose, which may be edited.
	links []link
	// folded is all of the text, for looking up names.
	folded string
}

func readIndex(content []byte) index {
	x := index{content: content, lines: memoryfile.Lines(content), folded: fold(string(content))}
	for i, line := range x.lines {
		isTableRow := strings.HasPrefix(strings.TrimSpace(line.Text), "|")
		if !line.IsProse && !isTableRow {
			continue
		}
		for _, l := range linksIn(line.Text) {
			l.line = i
			x.links = append(x.links, l)
		}
	}
	return x
}

func fold(text string) string { return strings.ToLower(norm.NFC.String(text)) }

// entryOf returns the link of a line that is an entry for one file.
func (x index) entryOf(line int) (link, bool) {
	links := linksIn(x.lines[line].Text)
	if !x.lines[line].IsEntry || len(links) != 1 {
		return link{}, false
	}
	links[0].line = line
	return links[0], true
}

// linksNotIn returns the links on lines that the other index lacks.
func (x index) linksNotIn(other index) []link {
	has := map[string]bool{}
	for _, line := range other.lines {
		has[line.Text] = true
	}
	return slices.DeleteFunc(slices.Clone(x.links), func(l link) bool { return has[x.lines[l.line].Text] })
}

// replacing returns the splice that puts text in the place of [start, end) of a line.
func (x index) replacing(line, start, end int, text string) memoryfile.Splice {
	old := x.lines[line].Text
	return memoryfile.Splice{Start: line, End: line + 1, Texts: []string{old[:start] + text + old[end:]}}
}

func removing(line int) memoryfile.Splice { return memoryfile.Splice{Start: line, End: line + 1} }

var pathEscapes = strings.NewReplacer("%", "%25", " ", "%20", "(", "%28", ")", "%29", "#", "%23", "<", "%3C", ">", "%3E", `"`, "%22")
