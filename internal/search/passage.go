package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lcmd/internal/content"
	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/text/prose"
	"lcmd/store"
)

// kind says whose words a passage holds.
type kind int64

const (
	kindRequest kind = iota
	kindReply
	kindReasoning
	kindCall
	kindResult
	kindSystem
	kindDocument
)

// isSpeech reports whether the user or the assistant said it to the other.
func (k kind) isSpeech() bool { return k == kindRequest || k == kindReply }

// RoleSystem also has what a host stores under the role of the user.
const RoleSystem = string(message.System)

// kindsOfRole has what each role wrote.
var kindsOfRole = map[string][]kind{
	store.RoleUser: {kindRequest}, store.RoleAssistant: {kindReply, kindReasoning, kindCall},
	store.RoleTool: {kindResult}, RoleSystem: {kindSystem},
}

// passageID is a passage's row in an index: the number of its source, its kind, and its place among the source's
// passages of that kind. A message's number is its id, and a document's is negative.
type passageID int64

const (
	placeBits   = 17
	kindBits    = 3
	sourceShift = placeBits + kindBits
	mostPlaces  = 1 << placeBits
)

func newPassageID(source int64, k kind, place int) passageID {
	return passageID(source<<sourceShift | int64(k)<<placeBits | int64(place))
}

func (id passageID) source() int64 { return int64(id) >> sourceShift }
func (id passageID) kind() kind    { return kind(id >> placeBits & (1<<kindBits - 1)) }
func (id passageID) place() int    { return int(id & (mostPlaces - 1)) }

// passage is a stretch of a source that is ranked by itself.
type passage struct {
	id   passageID
	text string
	// overlap is the start of the next passage, so that a phrase is found across the cut.
	overlap string
	// block is set in a message, and line in a file or note.
	block content.Block
	line  int
}

// Prose is cut into a few paragraphs at a time, and tools' traffic, of which there is far more, into larger pieces.
const (
	proseBytes   = 1100
	trafficBytes = 4000
	overlapWords = 8
)

// cutter cuts the texts of one source into passages, and numbers them.
type cutter struct {
	source int64
	visit  func(passage) (wantsMore bool)
	places [1 << kindBits]int
	isDone bool
}

// cut passes on the passages of a text. like has its block or its first line.
func (c *cutter) cut(text string, k kind, size int, like passage) (wantsMore bool) {
	for !c.isDone && c.places[k] < mostPlaces && text != "" {
		end := endOfPassage(text, size)
		p := like
		p.id = newPassageID(c.source, k, c.places[k])
		p.text = text[:end]
		p.overlap = content.Head(text[end:endOfWords(text, end, overlapWords)], size)
		if strings.TrimSpace(p.text) != "" {
			c.places[k]++
			c.isDone = !c.visit(p)
		}
		like.line += strings.Count(p.text, "\n")
		text = text[end:]
	}
	return !c.isDone
}

// endOfPassage aims at passages of equal size, and cuts at the largest break near there.
func endOfPassage(text string, size int) int {
	if len(text) <= size {
		return len(text)
	}
	pieces := (len(text) + size - 1) / size
	aim := min(size, len(text)/pieces+size/6)
	for _, separator := range []string{"\n#", "\n\n", "\n\r\n", "\n", ". ", "。", " "} {
		if i := strings.LastIndex(text[aim/2:aim], separator); i >= 0 {
			return aim/2 + i + len(strings.TrimSuffix(separator, "#"))
		}
	}
	return len(content.Head(text, aim))
}

// endOfWords returns the place after n words from a given one, or the end of text if no word is left then.
func endOfWords(text string, from, n int) int {
	for range n {
		_, from = prose.NextWord(text, from, "")
	}
	return from
}

// authored is a block with the kind of its passages.
type authored struct {
	content.Block
	kind kind
}

// byAuthor divides the blocks of a message by who wrote them, in the order of the kinds.
func byAuthor(m store.Message, blocks []content.Block) (all []authored) {
	for _, b := range content.Attributed(m, blocks) {
		if said := vetoIn(b); said != "" {
			all = append(all, authored{content.Block{Kind: content.KindText, Text: store.Literal(said)}, kindRequest})
			b.Text = store.Literal(strings.Replace(b.Text.Head, said, "", 1))
		}
		all = append(all, authored{b, kindOf(m.Role, b)})
	}
	slices.SortStableFunc(all, func(a, b authored) int { return cmp.Compare(a.kind, b.kind) })
	return all
}

// vetoIn returns what the user typed when rejecting a call, if b is its result.
func vetoIn(b content.Block) (said string) {
	result := message.Passage{Kind: message.ToolResult, Name: b.Tool, Text: b.Text.Head}
	if b.Kind == content.KindToolError {
		result.Kind = message.ToolError
	}
	if b.Text.IsWhole() && kindOf("", b) == kindResult {
		said, _ = ledger.Rejection(result)
	}
	return said
}

func kindOf(role string, b content.Block) kind {
	switch {
	case b.Kind == content.KindReasoning:
		return kindReasoning
	case b.Kind == content.KindToolCall:
		return kindCall
	case b.Kind == content.KindToolResult, b.Kind == content.KindToolError, role == store.RoleTool:
		return kindResult
	case role == store.RoleUser && !content.IsByHost(b):
		return kindRequest
	case role == store.RoleAssistant:
		return kindReply
	}
	return kindSystem
}

// cutMessage visits the passages of a message's blocks in the order of their ids.
func cutMessage(ctx context.Context, r content.Reader, m store.Message, blocks []content.Block, visit func(passage) bool) error {
	c := cutter{source: m.ID, visit: visit}
	for _, b := range byAuthor(m, blocks) {
		size := trafficBytes
		if b.kind.isSpeech() {
			size = proseBytes
		}
		err := r.EachTextOf(ctx, b.Block, func(text string) bool { return c.cut(text, b.kind, size, passage{block: b.Block}) })
		if err != nil || c.isDone {
			return err
		}
	}
	return nil
}

// isShortQuestion reports whether a passage only asks, and so holds no answer.
func (p passage) isShortQuestion() bool {
	const longest = 200
	text := strings.TrimSpace(p.text)
	return len(text) < longest && (strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？"))
}
