package memoryjob

import (
	"slices"

	"lcmd/internal/gitfile"
	"lcmd/internal/state"
	"lcmd/memoryfile"
)

// DropRewrites gives up the rewrites that a kill has left pending and that hold a text, and returns how many there are.
// No line is lost: the original is committed, and at every step each line is in the file or in its archive.
// Unless apply is set, it only counts.
func DropRewrites(st *state.State, holds func(string) bool, apply bool) (count int, err error) {
	paths, err := st.MemoryPaths()
	if err != nil {
		return 0, err
	}
	for _, path := range paths {
		var r record
		if err := st.MemoryRecord(path, &r); err != nil {
			return count, err
		}
		if r.Pending == nil || !r.Pending.holds(holds) {
			continue
		}
		count++
		if !apply {
			continue
		}
		for _, edit := range r.Pending.Edits {
			if err := memoryfile.RemoveTemp(edit.Path); err != nil {
				return count, err
			}
		}
		r.Pending = nil
		if err := st.SaveMemoryRecord(path, r); err != nil {
			return count, err
		}
	}
	return count, nil
}

func (r rewrite) holds(holds func(string) bool) bool {
	return slices.ContainsFunc(r.Edits, func(e gitfile.Edit) bool { return holds(string(e.Before)) || holds(string(e.After)) })
}
