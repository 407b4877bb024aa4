package gitfile

import (
	"io/fs"
	"path/filepath"
	"strings"

	"lcmd/internal/gitdir"

	"github.com/go-git/go-billy/v5"
)

// allPacks shows go-git the packs that git maintenance names loose-*. It looks
// only for pack-*, and would miss the most recent commits.
type allPacks struct{ billy.Filesystem }

func (p allPacks) ReadDir(dir string) ([]fs.FileInfo, error) {
	infos, err := p.Filesystem.ReadDir(dir)
	for i, info := range infos {
		if rest, ok := strings.CutPrefix(info.Name(), "loose-"); ok {
			infos[i] = renamed{info, "pack-" + rest}
		}
	}
	return infos, err
}

func (p allPacks) Open(path string) (billy.File, error) {
	f, err := p.Filesystem.Open(path)
	dir, name := filepath.Split(path)
	if rest, ok := strings.CutPrefix(name, "pack-"); ok && gitdir.IsMissing(err) {
		return p.Filesystem.Open(dir + "loose-" + rest)
	}
	return f, err
}

type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }
