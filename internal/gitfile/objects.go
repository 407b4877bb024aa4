package gitfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"lcmd/internal/gitdir"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// objects reads the objects of a git folder. It opens nothing until the first read.
type objects struct {
	common string
	stores []*filesystem.Storage
}

// open does not leave alternates to go-git, which misplaces relative ones, and reloads
// the pack indexes of the others for every object.
func (o *objects) open() {
	shared := cache.NewObjectLRU(32 * cache.MiByte)
	for _, dir := range gitdir.ObjectDirs(o.common) {
		folder := allPacks{osfs.New(filepath.Dir(dir))}
		o.stores = append(o.stores, filesystem.NewStorageWithOptions(folder, shared, filesystem.Options{KeepDescriptors: true}))
	}
}

func (o *objects) close() {
	for _, s := range o.stores {
		_ = s.Close() // only read from
	}
	o.stores = nil
}

func (o *objects) read(kind plumbing.ObjectType, id plumbing.Hash) (found plumbing.EncodedObject, err error) {
	if o.stores == nil {
		o.open()
	}
	for _, s := range o.stores {
		found, err = s.EncodedObject(kind, id)
		if err == nil {
			return found, nil
		}
	}
	return nil, fmt.Errorf("%s %s: %w", kind, id, err)
}

func (o *objects) commit(id plumbing.Hash) (*object.Commit, error) {
	encoded, err := o.read(plumbing.CommitObject, id)
	if err != nil {
		return nil, err
	}
	var commit object.Commit
	return &commit, commit.Decode(encoded)
}

// blob returns nil for the zero ID.
func (o *objects) blob(id plumbing.Hash) ([]byte, error) {
	if id.IsZero() {
		return nil, nil
	}
	encoded, err := o.read(plumbing.BlobObject, id)
	if err != nil {
		return nil, err
	}
	return contentOf(encoded)
}

func contentOf(encoded plumbing.EncodedObject) ([]byte, error) {
	reader, err := encoded.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// blobID returns the zero ID for a file that does not exist.
func blobID(content []byte) plumbing.Hash {
	if content == nil {
		return plumbing.ZeroHash
	}
	return plumbing.ComputeHash(plumbing.BlobObject, content)
}

// store writes a loose object and syncs it, which go-git does not. One that is
// already there is written again, so that a running git gc sees it as fresh.
func (r *repository) store(kind plumbing.ObjectType, content []byte) (plumbing.Hash, error) {
	var packed bytes.Buffer
	w := objfile.NewWriter(&packed)
	if err := w.WriteHeader(kind, int64(len(content))); err != nil {
		return plumbing.ZeroHash, err
	}
	_, err := w.Write(content)
	if err = errors.Join(err, w.Close()); err != nil {
		return plumbing.ZeroHash, err
	}
	mode := fs.FileMode(0o444)
	if r.private() {
		mode = 0o600
	}
	name := w.Hash().String()
	return w.Hash(), r.disk.write(filepath.Join(r.Common, "objects", name[:2], name[2:]), packed.Bytes(), mode)
}

func (r *repository) storeObject(o object.Object) (plumbing.Hash, error) {
	var encoded plumbing.MemoryObject
	if err := o.Encode(&encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	content, err := contentOf(&encoded)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return r.store(encoded.Type(), content)
}
