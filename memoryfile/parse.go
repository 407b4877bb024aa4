package memoryfile

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

type kind uint8

const (
	section   kind = iota // a heading and all under it; the root is one too
	label                 // a bold line or a lead-in, and all up to the next
	item                  // a bullet with its children
	paragraph             // prose, or one line of a paragraph that lists a fact on each
	step                  // a numbered item
	divider               // a horizontal rule
	opaque                // code, a table, a quotation, HTML or front matter
)

// node is a block of a file, with the blocks that it scopes.
type node struct {
	kind  kind
	level int // of a section; labels are deepest
	// Lines [start, end) hold it all, and [first, ownEnd) its own text. Promotion markers lie before first.
	start, first, ownEnd, end int
	parent                    *node
	children                  []*node
	// text is its own text, normalized unless it is opaque.
	text string
	facts
}

const labelLevel = 7

// document is a parsed file.
type document struct {
	source
	root *node
	// nodes lists all but the root, in file order.
	nodes []*node
	// managed marks the lines of other tools' blocks.
	managed []bool
	// The maps are filled when they are first needed.
	byID         map[string][]*node
	parentsByKey map[string]int
}

// Inline syntax does not matter to lines, and would only cost time.
var blockParser = parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
	util.Prioritized(parser.NewSetextHeadingParser(), 100), util.Prioritized(parser.NewThematicBreakParser(), 200),
	util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
	util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
	util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
	util.Prioritized(parser.NewHTMLBlockParser(), 900), util.Prioritized(parser.NewParagraphParser(), 1000),
))

// builder turns goldmark's blocks into nodes.
type builder struct {
	*document
	// offsets has the start of each line in the text that goldmark reads.
	offsets []int
	labels  map[int]bool
}

func parse(content []byte) *document {
	d := &document{source: readSource(content)}
	d.root = &node{end: len(d.lines)}
	d.managed = managedLines(d.lines)
	b := builder{document: d, labels: map[int]bool{}}
	frontMatter := frontMatterEnd(d.lines)
	tree := blockParser.Parse(b.forGoldmark(frontMatter))
	blocks := b.blocks(tree, len(d.lines))
	if frontMatter > 0 {
		blocks = slices.Insert(blocks, 0, b.newNode(opaque, 0, frontMatter))
	}
	d.nest(d.attachMarkers(blocks))
	d.describe(d.root)
	return d
}

func frontMatterEnd(lines []string) int {
	if len(lines) < 3 || trimEnd(lines[0]) != "---" {
		return 0
	}
	if end := slices.IndexFunc(lines[1:], func(line string) bool { return trimEnd(line) == "---" }); end >= 0 {
		return end + 2
	}
	return 0
}

var startsBlock = lazy.Compile("^(?:[\\s#>|<]|```|~~~|[-*+]\\s|\\d+[.)]\\s)")

// goldmark's time grows with the square of the nesting on one line, so a deeper line is read as a quotation.
const deepestPrefix = 120

func isNestedTooDeeply(line string) bool {
	prefix := len(line) - len(strings.TrimLeft(line, ">-*+ \t.)0123456789"))
	return prefix > deepestPrefix && !isBlank(strings.Trim(line, "-*"))
}

// forGoldmark returns the text to parse, line for line. A label becomes a
// heading: in CommonMark it would continue the bullet above it.
func (b *builder) forGoldmark(frontMatter int) []byte {
	var text []byte
	for i, line := range b.lines {
		// goldmark does not know an empty bullet that ends in CRLF.
		if bare, ok := strings.CutSuffix(line, "\r\n"); ok {
			line = bare + "\n"
		}
		switch {
		case i < frontMatter:
			line = "\n"
		case isNestedTooDeeply(line):
			line = line[:min(b.indent(i), deepestPrefix)] + "> text\n"
		case isLabel(line) && !startsBlock().MatchString(line):
			line = "#\n"
			b.labels[i] = true
		}
		b.offsets = append(b.offsets, len(text))
		text = append(text, line...)
	}
	return text
}

func (b *builder) lineOf(n ast.Node) int {
	offset := n.Pos()
	if p, ok := n.(*ast.Paragraph); ok {
		offset = p.BaseBlock.Pos() // its own Pos is lost when it gets no inline children
	}
	return sort.SearchInts(b.offsets, offset+1) - 1
}

// newNode makes a node of lines [start, end), less the blank ones at the end.
func (b *builder) newNode(k kind, start, end int) *node {
	for end > start+1 && isBlank(b.lines[end-1]) {
		end--
	}
	return &node{kind: k, start: start, first: start, ownEnd: end, end: end}
}

// blocks converts the children of a goldmark node, the last of which ends before line end.
func (b *builder) blocks(parent ast.Node, end int) (nodes []*node) {
	for block := range parent.Children() {
		start, next := b.lineOf(block), end
		if block.NextSibling() != nil {
			next = b.lineOf(block.NextSibling())
		}
		n := b.newNode(opaque, start, max(next, start+1))
		switch block := block.(type) {
		case *ast.List:
			nodes = append(nodes, b.blocks(block, next)...)
			continue
		case *ast.Paragraph:
			nodes = append(nodes, b.paragraphs(n)...)
			continue
		case *ast.ListItem:
			b.fillItem(n, block)
		case *ast.ThematicBreak:
			n.kind = divider
		case *ast.Heading:
			if b.labels[start] {
				n.kind = label
				n.level = labelLevel
			} else if parent.Parent() == nil {
				n.kind = section
				n.level = block.Level
			}
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// fillItem keeps all that begins on an item's first line as its own text.
func (b *builder) fillItem(n *node, block *ast.ListItem) {
	n.kind = item
	if block.Parent().(*ast.List).IsOrdered() {
		n.kind = step
	}
	if block.ChildCount() == 1 && block.FirstChild().Kind() == ast.KindParagraph {
		return
	}
	ownEnd := n.end
	for child := range block.Children() {
		if line := b.lineOf(child); line > n.start {
			ownEnd = line
			break
		}
	}
	n.children = slices.DeleteFunc(b.blocks(block, n.end), func(child *node) bool { return child.start < ownEnd })
	n.ownEnd = ownEnd
}

// paragraphs splits a paragraph whose lines each stand alone, and recognizes a table.
func (b *builder) paragraphs(n *node) []*node {
	lines := b.lines[n.start:n.end]
	if slices.ContainsFunc(lines, isTableOrFormula) {
		return []*node{n}
	}
	n.kind = paragraph
	if len(lines) == 1 || !all(lines, standsAlone) {
		return []*node{n}
	}
	each := make([]*node, len(lines))
	for i := range lines {
		each[i] = b.newNode(paragraph, n.start+i, n.start+i+1)
	}
	return each
}

func isTableOrFormula(line string) bool {
	line = strings.TrimSpace(line)
	isTableRule := strings.Contains(line, "|") && strings.Trim(line, "|-: ") == ""
	return isTableRule || strings.HasPrefix(line, "|") || line == "$$"
}

// standsAlone tells a fact on a line of its own from a part of wrapped prose.
func standsAlone(line string) bool {
	first, _ := utf8.DecodeRuneInString(line)
	last, _ := utf8.DecodeLastRuneInString(trimEnd(line))
	_, _, isPair := keyValue(normalize(line))
	isUnspaced := prose.IsUnspaced(first) && prose.IsUnspaced(last)
	isSentence := !unicode.IsLower(first) && strings.ContainsRune(".!。！", last)
	return !unicode.IsSpace(first) && (isPair || first == '•' || isUnspaced || isSentence)
}

var promotionMarker = lazy.Compile(`^<!--\s*openclaw-memory-(?:promotion|lineage):.*-->\s*$`)

// attachMarkers makes one unit of OpenClaw's promotion markers and the bullet right under them.
func (d *document) attachMarkers(blocks []*node) []*node {
	var kept []*node
	for _, n := range blocks {
		for n.kind == item && len(kept) > 0 {
			above := kept[len(kept)-1]
			if above.start != n.start-1 || !promotionMarker().MatchString(d.lines[above.start]) {
				break
			}
			n.start = above.start
			kept = kept[:len(kept)-1]
		}
		kept = append(kept, n)
	}
	return kept
}

// closes reports whether n ends a section or a label that is open before it.
func (n *node) closes(open *node) bool {
	return n.level > 0 && n.level <= open.level || n.kind == divider && open.kind == label
}

// nest puts each block under its heading and its label.
func (d *document) nest(blocks []*node) {
	open := []*node{d.root}
	for _, n := range blocks {
		for len(open) > 1 && n.closes(open[len(open)-1]) {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		parent.children = append(parent.children, n)
		for _, enclosing := range open[1:] {
			enclosing.end = n.end
		}
		if n.level > 0 {
			open = append(open, n)
		}
	}
}
