package gitfile

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"lcmd/internal/gitdir"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

// The layout of the index, from gitformat-index(5).
const (
	headerSize = 12

	offsetModified = 8
	offsetMode     = 24
	offsetSize     = 36
	offsetID       = 40
	offsetFlags    = 60
	entrySize      = 62 // up to the extended flags or the name

	flagAssumeUnchanged = 0x8000
	flagExtended        = 0x4000
	flagStage           = 0x3000
	flagNameLength      = 0x0fff
	flagSkipWorktree    = 0x4000 // among the extended flags
)

var (
	bigEndian   = binary.BigEndian
	errBadIndex = errors.New("the index is damaged or in an unknown format")
)

// index keeps each entry as raw bytes. go-git's encoder would drop the
// assume-unchanged flags of other files, and the record of resolved conflicts.
// git update-index would run the repository's filters and hooks, and recovery must not need git.
type index struct {
	raw         []byte // nil if there is no index yet
	mode        fs.FileMode
	written     uint32 // the file's modification time
	format      uint32
	entries     []indexEntry // sorted by name
	resolveUndo []byte       // the one extension that is not a cache
}

type indexEntry struct {
	fixed []byte // all that precedes the name
	name  string
}

func (e indexEntry) flags() uint16    { return bigEndian.Uint16(e.fixed[offsetFlags:]) }
func (e indexEntry) conflicted() bool { return e.flags()&flagStage != 0 }

func (e indexEntry) hidden() bool {
	skipsWorktree := len(e.fixed) > entrySize && bigEndian.Uint16(e.fixed[entrySize:])&flagSkipWorktree != 0
	return skipsWorktree || e.flags()&flagAssumeUnchanged != 0
}

func readIndex(file string) (*index, error) {
	// The time is read first: one that is too old only makes git compare more files.
	info, err := os.Stat(file)
	if gitdir.IsMissing(err) {
		return &index{format: 2, mode: 0o666}, nil
	} else if err != nil {
		return nil, err
	}
	x := &index{mode: info.Mode().Perm(), written: uint32(info.ModTime().Unix())}
	x.raw, err = os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return x, x.decode()
}

func (x *index) decode() error {
	end := len(x.raw) - sha1.Size
	if end < headerSize || string(x.raw[:4]) != "DIRC" {
		return errBadIndex
	}
	x.format = bigEndian.Uint32(x.raw[4:])
	// With index.skipHash the checksum is zero.
	sum := [sha1.Size]byte(x.raw[end:])
	isIntact := sum == [sha1.Size]byte{} || sum == sha1.Sum(x.raw[:end])
	if x.format < 2 || x.format > 4 || !isIntact {
		return errBadIndex
	}
	rest := bytes.NewBuffer(x.raw[headerSize:end])
	var e indexEntry
	var disorder error
	for range bigEndian.Uint32(x.raw[8:]) {
		next, ok := x.decodeEntry(rest, e.name)
		if !ok {
			return errBadIndex
		}
		if next.name < e.name || next.name == e.name && !next.conflicted() {
			disorder = errBadIndex
		}
		e = next
		x.entries = append(x.entries, e)
	}
	// A split index has entries with no name, and is the better reason.
	return cmp.Or(x.decodeExtensions(rest.Bytes()), disorder)
}

func (x *index) decodeEntry(rest *bytes.Buffer, previous string) (e indexEntry, ok bool) {
	if rest.Len() < entrySize+2 {
		return e, false
	}
	size := entrySize
	if bigEndian.Uint16(rest.Bytes()[offsetFlags:])&flagExtended != 0 {
		size += 2
	}
	e.fixed = rest.Next(size)
	if x.format == 4 {
		drop, err := gitbinary.ReadVariableWidthInt(rest)
		if err != nil || drop < 0 || drop > int64(len(previous)) {
			return e, false
		}
		e.name = previous[:len(previous)-int(drop)]
	}
	tail, err := rest.ReadString(0)
	if err != nil {
		return e, false
	}
	e.name += tail[:len(tail)-1]
	rest.Next(x.padding(e))
	return e, true
}

// padding counts the zero bytes after the one that ends the name.
func (x *index) padding(e indexEntry) int {
	if x.format == 4 {
		return 0
	}
	return 7 - (len(e.fixed)+len(e.name))%8
}

func (x *index) decodeExtensions(rest []byte) error {
	for len(rest) > 0 {
		if len(rest) < 8 || int64(bigEndian.Uint32(rest[4:])) > int64(len(rest)-8) {
			return errBadIndex
		}
		size := 8 + int(bigEndian.Uint32(rest[4:]))
		switch name := string(rest[:4]); {
		case name == "REUC":
			x.resolveUndo = rest[:size]
		case name == "link":
			return refusal("the repository uses a split index")
		case name == "sdir":
			return refusal("the repository uses a sparse index")
		case name[0] < 'A' || name[0] > 'Z': // git may drop only those with a capital
			return errBadIndex
		}
		rest = rest[size:]
	}
	return nil
}

func (x *index) position(name string) (int, bool) {
	return slices.BinarySearchFunc(x.entries, name, func(e indexEntry, name string) int { return strings.Compare(e.name, name) })
}

func (x *index) find(name string) (indexEntry, bool) {
	if i, found := x.position(name); found {
		return x.entries[i], true
	}
	return indexEntry{}, false
}

func (x *index) version(name string) version {
	e, found := x.find(name)
	if !found {
		return version{}
	}
	return version{plumbing.Hash(e.fixed[offsetID:offsetFlags]), filemode.FileMode(bigEndian.Uint32(e.fixed[offsetMode:]))}
}

// obstructs reports whether a new name clashes with a file, a folder, or with
// foldCase another spelling of one.
func (x *index) obstructs(name string, foldCase bool) bool {
	for part := name; part != "."; part = path.Dir(part) {
		for _, e := range x.entries {
			isFile := len(e.name) == len(part)
			isInFolder := len(e.name) > len(part) && e.name[len(part)] == '/'
			if !isFile && !isInFolder {
				continue
			}
			theirs := e.name[:len(part)]
			takesItsPlace := theirs == part && (isFile || part == name)
			isOtherSpelling := foldCase && theirs != part && strings.EqualFold(theirs, part)
			if takesItsPlace || isOtherSpelling {
				return true
			}
		}
	}
	return false
}

// apply leaves the new entries' stat data zero, so git compares the files'
// content, whatever has been written to them since.
func (x *index) apply(changes []change) {
	for _, c := range changes {
		i, found := x.position(c.Name)
		if found {
			x.entries = slices.Delete(x.entries, i, i+1)
		}
		if c.New.absent() {
			continue
		}
		fixed := make([]byte, entrySize)
		bigEndian.PutUint32(fixed[offsetMode:], uint32(c.New.Mode))
		copy(fixed[offsetID:], c.New.ID[:])
		bigEndian.PutUint16(fixed[offsetFlags:], uint16(min(len(c.Name), flagNameLength)))
		x.entries = slices.Insert(x.entries, i, indexEntry{fixed, c.Name})
	}
}

func (x *index) encode() []byte {
	out := bytes.NewBuffer(make([]byte, 0, len(x.raw)+1024))
	out.Write(bigEndian.AppendUint32(bigEndian.AppendUint32([]byte("DIRC"), x.format), uint32(len(x.entries))))
	var zeros [8]byte
	previous := ""
	for _, e := range x.entries {
		start := out.Len()
		out.Write(e.fixed)
		// Git distrusts an entry as new as the index. A newer index would end
		// that and could hide a change, so zero the size, as git does.
		if bigEndian.Uint32(e.fixed[offsetModified:]) >= x.written {
			clear(out.Bytes()[start+offsetSize : start+offsetID])
		}
		shared := 0
		if x.format == 4 {
			for shared < min(len(previous), len(e.name)) && previous[shared] == e.name[shared] {
				shared++
			}
			_ = gitbinary.WriteVariableWidthInt(out, int64(len(previous)-shared)) // a buffer cannot fail
		}
		out.WriteString(e.name[shared:])
		out.Write(zeros[:1+x.padding(e)])
		previous = e.name
	}
	out.Write(x.resolveUndo)
	sum := sha1.Sum(out.Bytes())
	return append(out.Bytes(), sum[:]...)
}
