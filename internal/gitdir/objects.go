package gitdir

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"sort"
)

// HasObject reports whether the repository in a git folder has an object, even one to which no branch leads.
func HasObject(common, name string) bool {
	if objectName(name) == "" {
		return false
	}
	return slices.ContainsFunc(ObjectDirs(common), func(dir string) bool { return holdsObject(dir, name) })
}

func holdsObject(dir, name string) bool {
	if exists(filepath.Join(dir, name[:2], name[2:])) {
		return true
	}
	id, _ := hex.DecodeString(name)                    // it has been checked
	packs, _ := os.ReadDir(filepath.Join(dir, "pack")) // there may be none
	for _, pack := range packs {
		if filepath.Ext(pack.Name()) == ".idx" && indexLists(filepath.Join(dir, "pack", pack.Name()), id) {
			return true
		}
	}
	return false
}

// indexLists searches a pack's index of version 2, as gitformat-pack(5) describes it. go-git would load all of it first.
func indexLists(path string, id []byte) bool {
	const magic = "\xfftOc\x00\x00\x00\x02"
	file, err := openPlain(path)
	if err != nil {
		return false
	}
	defer file.Close()
	// The header ends in a table of 256 running counts, and the sorted names follow it.
	header := make([]byte, len(magic)+256*4)
	if _, err := file.ReadAt(header, 0); err != nil || !bytes.HasPrefix(header, []byte(magic)) {
		return false
	}
	count := binary.BigEndian.Uint32(header[len(header)-4:])
	listed := make([]byte, len(id))
	_, isFound := sort.Find(int(count), func(i int) int {
		if _, err := file.ReadAt(listed, int64(len(header)+i*len(id))); err != nil {
			return -1
		}
		return bytes.Compare(id, listed)
	})
	return isFound
}
