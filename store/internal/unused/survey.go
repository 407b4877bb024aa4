package unused

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
)

// Beyond this many pages, the number at the start of an overflow page could pass for the kind of a tree page.
const mostPages = interiorIndex << 24

var zeros [1 << 16]byte

// litter is a stretch that SQLite does not use, and that is not all zeros.
type litter struct {
	page       uint32
	start, end int32
}

// survey collects the litter of a file. It reads no page twice: one that is claimed twice ends it with an error.
type survey struct {
	file *os.File
	// usable is what SQLite takes of a page, whose end may be reserved.
	pageSize, usable int
	firstTrunk       uint32
	freePages        uint32
	hasPointerMaps   bool
	isClaimed        []bool
	found            []litter
}

func newSurvey(file *os.File) (*survey, error) {
	header := make([]byte, fileHeaderSize)
	if _, err := file.ReadAt(header, 0); err != nil {
		return nil, err
	}
	s := &survey{file: file, pageSize: uint16At(header, 16), firstTrunk: pointerAt(header, 32), freePages: pointerAt(header, 36)}
	if s.pageSize == 1 {
		s.pageSize = 1 << 16
	}
	s.hasPointerMaps = pointerAt(header, 52) != 0
	pages := pointerAt(header, 28)
	s.usable = s.pageSize - int(header[20])
	if pages >= mostPages {
		return nil, errors.New("it has too many pages to be wiped; stop the gateway, and run sqlite3's VACUUM on it")
	}
	s.isClaimed = make([]bool, pages+1)
	return s, nil
}

func (s *survey) offsetOf(page uint32) int64 { return int64(page-1) * int64(s.pageSize) }

// claim reads a page into a buffer.
func (s *survey) claim(page uint32, into []byte) error {
	if page == 0 || int64(page) >= int64(len(s.isClaimed)) || s.isClaimed[page] {
		return fmt.Errorf("%w: page %d is missing or in use twice", errMalformed, page)
	}
	s.isClaimed[page] = true
	_, err := s.file.ReadAt(into, s.offsetOf(page))
	return err
}

func (s *survey) note(page uint32, content []byte, stretches ...stretch) {
	for _, unused := range stretches {
		if !bytes.Equal(content[unused.start:unused.end], zeros[:unused.end-unused.start]) {
			s.found = append(s.found, litter{page, int32(unused.start), int32(unused.end)})
		}
	}
}

// addTree walks a table or an index from one of its pages down.
func (s *survey) addTree(number uint32, stopped func() error) error {
	content := make([]byte, s.usable)
	if err := errors.Join(stopped(), s.claim(number, content)); err != nil {
		return err
	}
	cells, err := s.addTreePage(number, content)
	if err != nil {
		return fmt.Errorf("page %d: %w", number, err)
	}
	for _, c := range cells {
		if err := s.addOverflow(c, content); err != nil {
			return err
		}
		if c.child == 0 {
			continue
		}
		if err := s.addTree(c.child, stopped); err != nil {
			return err
		}
	}
	return nil
}

// addTreePage notes the litter of one page, if none of its cells lies there, and returns what the page points to.
func (s *survey) addTreePage(number uint32, content []byte) (cells []cell, err error) {
	page, err := readTreePage(number, content)
	if err != nil {
		return nil, err
	}
	unused, err := page.unused()
	if err != nil {
		return nil, err
	}
	for i := range page.cells {
		c, err := page.cell(i)
		if err != nil || slices.ContainsFunc(unused, c.place.overlaps) {
			return nil, errMalformed
		}
		if c.child != 0 || c.spilled > 0 {
			cells = append(cells, c)
		}
	}
	if page.isInterior() {
		cells = append(cells, cell{child: pointerAt(content, page.header+8)})
	}
	s.note(number, content, unused...)
	return cells, nil
}

// addOverflow follows a cell's payload to its last page, the rest of which is unused.
func (s *survey) addOverflow(c cell, buffer []byte) error {
	room := int64(s.usable - pointerSize)
	page := c.overflow
	for left := c.spilled; left > 0; left -= room {
		if left < room {
			err := s.claim(page, buffer)
			s.note(page, buffer, stretch{pointerSize + int(left), s.usable})
			return err
		}
		if err := s.claim(page, buffer[:pointerSize]); err != nil {
			return err
		}
		page = pointerAt(buffer, 0)
	}
	return nil
}

// addTrunks notes the unused ends of the pages that list the free ones, and returns those.
func (s *survey) addTrunks() (leaves []uint32, err error) {
	content := make([]byte, s.usable)
	trunks := 0
	for trunk := s.firstTrunk; trunk != 0; trunk = pointerAt(content, 0) {
		if err := s.claim(trunk, content); err != nil {
			return nil, err
		}
		listEnd := 2*pointerSize + pointerSize*int64(pointerAt(content, pointerSize))
		if listEnd > int64(s.usable) {
			return nil, errMalformed
		}
		for at := 2 * pointerSize; at < int(listEnd); at += pointerSize {
			leaves = append(leaves, pointerAt(content, at))
		}
		s.note(trunk, content, stretch{int(listEnd), s.usable})
		trunks++
	}
	if trunks+len(leaves) != int(s.freePages) {
		return nil, fmt.Errorf("%w: the list of free pages has the wrong length", errMalformed)
	}
	return leaves, nil
}

func (s *survey) addFreePages() error {
	leaves, err := s.addTrunks()
	if err != nil {
		return err
	}
	slices.Sort(leaves)
	content := make([]byte, s.usable)
	for _, leaf := range leaves {
		if err := s.claim(leaf, content); err != nil {
			return err
		}
		s.note(leaf, content, stretch{0, s.usable})
	}
	return nil
}

// addPages looks at some pages without walking the trees. In a sound file, one that is not free tells its kind by its first byte.
func (s *survey) addPages(numbers []uint32) error {
	leaves, err := s.addTrunks()
	if err != nil {
		return err
	}
	isFree := make([]bool, len(s.isClaimed))
	for _, leaf := range leaves {
		if int64(leaf) >= int64(len(isFree)) {
			return errMalformed
		}
		isFree[leaf] = true
	}
	content := make([]byte, s.usable)
	for _, number := range numbers {
		if number == 0 || int64(number) >= int64(len(isFree)) || s.isClaimed[number] || s.mayBePointerMap(number) {
			continue
		}
		if _, err := s.file.ReadAt(content, s.offsetOf(number)); err != nil {
			return err
		}
		if isFree[number] {
			s.note(number, content, stretch{0, s.usable})
		} else if err := s.addIfInTree(number, content); err != nil {
			return err
		}
	}
	return nil
}

// mayBePointerMap tells the pages of auto_vacuum, which recur at a fixed distance, but for one that gives way to the page of the locks.
func (s *survey) mayBePointerMap(number uint32) bool {
	const entrySize, locksOffset = 5, 1 << 30
	isInPlace := number >= 2 && (number-2)%uint32(s.usable/entrySize+1) == 0
	return s.hasPointerMaps && (isInPlace || s.offsetOf(number-1) == locksOffset)
}

func (s *survey) addIfInTree(number uint32, content []byte) error {
	if isOverflow := content[0] < interiorIndex; isOverflow {
		return nil
	}
	cells, err := s.addTreePage(number, content)
	for i := 0; err == nil && i < len(cells); i++ {
		err = s.addOverflow(cells[i], content)
	}
	return err
}

// wipe overwrites what was found with zeros.
func (s *survey) wipe() error {
	for _, l := range s.found {
		if _, err := s.file.WriteAt(zeros[:l.end-l.start], s.offsetOf(l.page)+int64(l.start)); err != nil {
			return err
		}
	}
	return nil
}
