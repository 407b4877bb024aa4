package masking

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"lcmd/internal/content"
	"lcmd/internal/secrets"
	"lcmd/store/history"
)

// A file is searched in stretches that overlap.
const stretchBytes = 64 << 10

func (s *scan) searchFiles(ctx context.Context) error {
	ids, err := s.db.FilesOf(ctx, s.conversation)
	ids = slices.DeleteFunc(ids, func(id string) bool {
		offsets, isSearched := s.Files[id]
		return isSearched && len(offsets) == 0
	})
	if err != nil || len(ids) == 0 {
		return err
	}
	all, err := s.db.Files(ctx, ids, history.Filter{})
	if err != nil {
		return err
	}
	for _, f := range all {
		if err := cmp.Or(s.searchFile(f), context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// searchFile passes over a file that cannot be opened, as nothing is shown of it either. It is tried again the next time.
func (s *scan) searchFile(f history.File) error {
	if content.IsMedia(f) {
		s.Files[f.ID] = nil
		return nil
	}
	file, err := s.Content.OpenFile(f)
	if err != nil {
		return nil
	}
	defer file.Close()
	if offsets, isSearched := s.Files[f.ID]; isSearched {
		_, err := s.searchStretches(file, offsets)
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var offsets []int64
	for offset := int64(0); offset < info.Size(); offset += stretchBytes {
		offsets = append(offsets, offset)
	}
	before := s.budget
	naming, err := s.searchStretches(file, offsets)
	if err != nil {
		return err
	}
	s.Files[f.ID] = naming
	s.fresh += before - s.budget
	return nil
}

// searchStretches returns the offsets of those that name a new secret.
func (s *scan) searchStretches(file io.ReaderAt, offsets []int64) (naming []int64, err error) {
	buffer := make([]byte, stretchBytes+2*content.Overlap)
	for _, offset := range offsets {
		n, err := file.ReadAt(buffer, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		s.budget -= n
		if s.budget < 0 {
			return nil, errOutOfBudget
		}
		knownBefore := len(s.values)
		s.learn(secrets.Find(wholeWords(string(buffer[:n]), offset > 0, n == len(buffer))))
		if len(s.values) > knownBefore {
			naming = append(naming, offset)
		}
	}
	return naming, nil
}

// wholeWords drops what may be half a word where a stretch was cut. The stretch beside it has the whole.
func wholeWords(stretch string, isStartCut, isEndCut bool) string {
	const separators = " \n,"
	if isEndCut {
		from := len(stretch) - content.Overlap
		stretch = stretch[:from+strings.LastIndexAny(stretch[from:], separators)+1]
	}
	if isStartCut {
		stretch = stretch[strings.IndexAny(content.Head(stretch, content.Overlap), separators)+1:]
	}
	return stretch
}
