package unused

import (
	"encoding/binary"
	"errors"

	"lcmd/internal/sqlite"
)

// The layout is that of https://sqlite.org/fileformat2.html.
const (
	fileHeaderSize = 100
	pointerSize    = 4

	interiorIndex = 2
	interiorTable = 5
	leafIndex     = 10
	leafTable     = 13
)

var errMalformed = errors.New("a page is malformed")

func uint16At(b []byte, at int) int     { return int(binary.BigEndian.Uint16(b[at:])) }
func pointerAt(b []byte, at int) uint32 { return binary.BigEndian.Uint32(b[at:]) }

// stretch is a range of the bytes of a page.
type stretch struct{ start, end int }

// treePage is a page of a table or an index.
type treePage struct {
	bytes []byte
	kind  byte
	// header and pointers are where its header and its list of cells begin.
	header, pointers int
	cells            int
}

func readTreePage(number uint32, bytes []byte) (treePage, error) {
	p := treePage{bytes: bytes}
	if number == 1 {
		p.header = fileHeaderSize
	}
	p.kind = bytes[p.header]
	p.cells = uint16At(bytes, p.header+3)
	switch p.kind {
	case leafIndex, leafTable:
		p.pointers = p.header + 8
	case interiorIndex, interiorTable:
		p.pointers = p.header + 8 + pointerSize
	default:
		return p, errMalformed
	}
	if p.gap().start > p.gap().end || p.gap().end > len(bytes) {
		return p, errMalformed
	}
	return p, nil
}

func (p treePage) isInterior() bool { return p.kind == interiorIndex || p.kind == interiorTable }

// gap lies between the list of cells and the cells.
func (p treePage) gap() stretch {
	content := uint16At(p.bytes, p.header+5)
	if content == 0 {
		content = 1 << 16
	}
	return stretch{p.pointers + 2*p.cells, content}
}

// unused returns the gap, and the bodies of the free blocks among the cells.
func (p treePage) unused() ([]stretch, error) {
	const blockHeader = 4
	all := []stretch{p.gap()}
	for block := uint16At(p.bytes, p.header+1); block != 0; block = uint16At(p.bytes, block) {
		if block < all[len(all)-1].end || block+blockHeader > len(p.bytes) {
			return nil, errMalformed
		}
		body := stretch{block + blockHeader, block + uint16At(p.bytes, block+2)}
		if body.end < body.start || body.end > len(p.bytes) {
			return nil, errMalformed
		}
		all = append(all, body)
	}
	return all, nil
}

// cell is what an entry of a page points to. A page number of 0 is none.
type cell struct {
	child, overflow uint32
	// spilled is the size of what lies on the overflow pages.
	spilled int64
	place   stretch
}

func (p treePage) cell(i int) (c cell, err error) {
	c.place.start = uint16At(p.bytes, p.pointers+2*i)
	if c.place.start < p.gap().end || c.place.start+pointerSize > len(p.bytes) {
		return c, errMalformed
	}
	rest := p.bytes[c.place.start:]
	if p.isInterior() {
		c.child = pointerAt(rest, 0)
		rest = rest[pointerSize:]
	}
	var size int64
	if p.kind != interiorTable {
		size, rest = sqlite.Varint(rest)
	}
	if p.kind == leafTable || p.kind == interiorTable {
		_, rest = sqlite.Varint(rest) // the rowid
	}
	local := p.localSize(size)
	c.spilled = size - int64(local)
	c.place.end = len(p.bytes) - len(rest) + local
	if c.spilled > 0 {
		c.place.end += pointerSize
	}
	if size < 0 || c.place.end > len(p.bytes) {
		return c, errMalformed
	}
	if c.spilled > 0 {
		c.overflow = pointerAt(p.bytes, c.place.end-pointerSize)
	}
	return c, nil
}

// localSize returns how much of a payload is stored in its cell.
func (p treePage) localSize(payload int64) int {
	usable := int64(len(p.bytes))
	most := (usable-12)*64/255 - 23
	if p.kind == leafTable {
		most = usable - 35
	}
	if payload <= most {
		return int(payload)
	}
	least := (usable-12)*32/255 - 23
	if filling := least + (payload-least)%(usable-pointerSize); filling <= most {
		return int(filling)
	}
	return int(least)
}

func (s stretch) overlaps(other stretch) bool {
	return max(s.start, other.start) < min(s.end, other.end)
}
