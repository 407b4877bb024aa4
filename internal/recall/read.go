package recall

import (
	"bufio"
	"errors"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"lcmd/internal/content"
	"lcmd/internal/text/tokens"
)

// rangeOfLines returns the offsets that bound the lines from first to last. They count from 1, and 0 sets no bound.
func rangeOfLines(file io.ReaderAt, first, last int) (start, end int, err error) {
	start, err = lineStart(file, first)
	if err != nil || last == 0 {
		return start, math.MaxInt, err
	}
	end, err = lineStart(file, last+1)
	return start, end, err
}

// lineStart returns the offset of a line, or the size of a file that has fewer.
func lineStart(file io.ReaderAt, line int) (offset int, err error) {
	lines := bufio.NewReader(io.NewSectionReader(file, 0, math.MaxInt))
	for line > 1 {
		slice, err := lines.ReadSlice('\n')
		offset += len(slice)
		switch {
		case err == nil:
			line--
		case errors.Is(err, io.EOF):
			return offset, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return 0, err
		}
	}
	return offset, nil
}

// readUpTo returns the start of a text, as much as room has tokens for, and what it costs.
func readUpTo(from content.Source, room int) (text string, spent int, isAll bool, err error) {
	if room < 0 {
		return "", 0, false, nil
	}
	var taken []string
	isAll = true
	take := func(slice string) {
		fitting, size := cutToCost(slice, room-spent)
		taken = append(taken, fitting)
		spent += size
		isAll = len(fitting) == len(slice)
	}
	// A slice may end inside a character, whose first bytes then wait for the next.
	var waiting string
	err = from(func(slice string) bool {
		slice, waiting = cutLastPartialRune(waiting + slice)
		take(slice)
		return isAll
	})
	if isAll {
		take(waiting)
	}
	return strings.Join(taken, ""), spent, isAll, err
}

// cutToCost returns a start of text that costs no more than room, and its cost.
func cutToCost(text string, room int) (start string, size int) {
	size = cost(text)
	for limit := room; size > room; limit = limit * 3 / 4 {
		if limit <= 0 {
			return "", 0
		}
		text, _ = tokens.Cut(text, limit)
		size = cost(text)
	}
	return text, size
}

func cutLastPartialRune(text string) (whole, partial string) {
	last := len(content.Head(text, max(len(text)-1, 0)))
	if utf8.FullRuneInString(text[last:]) {
		return text, ""
	}
	return text[:last], text[last:]
}
