package gitfile

import (
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Git knows the empty tree even where it is not stored.
var emptyTree = plumbing.ComputeHash(plumbing.TreeObject, nil)

// version is a file as a tree or the index has it; the zero value is no file.
type version struct {
	ID   plumbing.Hash
	Mode filemode.FileMode
}

func (v version) absent() bool { return v.ID.IsZero() }

// change replaces one file. Its fields are exported for the journal.
type change struct {
	Name     string
	Old, New version
	content  []byte
}

func newChange(name string, old version, content []byte, mode filemode.FileMode) change {
	c := change{Name: name, Old: old, content: content}
	if content != nil {
		c.New = version{blobID(content), mode}
	}
	return c
}

func (o *objects) tree(id plumbing.Hash) (*object.Tree, error) {
	var tree object.Tree
	if id == emptyTree {
		return &tree, nil
	}
	encoded, err := o.read(plumbing.TreeObject, id)
	if err != nil {
		return nil, err
	}
	return &tree, tree.Decode(encoded)
}

func (o *objects) rootTree(commit plumbing.Hash) (plumbing.Hash, error) {
	if commit.IsZero() {
		return emptyTree, nil
	}
	c, err := o.commit(commit)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return c.TreeHash, nil
}

// versions looks files up in a commit. The zero commit has none.
func (o *objects) versions(commit plumbing.Hash, names []string) ([]version, error) {
	root, err := o.rootTree(commit)
	if err != nil {
		return nil, err
	}
	versions := make([]version, len(names))
	for i, name := range names {
		versions[i], err = o.lookUp(root, name)
		if err != nil {
			return nil, err
		}
	}
	return versions, nil
}

func (o *objects) lookUp(id plumbing.Hash, name string) (version, error) {
	tree, err := o.tree(id)
	if err != nil {
		return version{}, err
	}
	first, rest, nested := strings.Cut(name, "/")
	for _, e := range tree.Entries {
		switch {
		case e.Name != first:
		case !nested:
			return version{e.Hash, e.Mode}, nil
		case e.Mode == filemode.Dir:
			return o.lookUp(e.Hash, rest)
		}
	}
	return version{}, nil
}

// holds reports whether a commit has exactly these blobs. An unreadable one does not.
func (r *repository) holds(commit plumbing.Hash, paths []string, blobs []plumbing.Hash) bool {
	versions, err := r.objects.versions(commit, r.names(paths))
	return err == nil && slices.EqualFunc(versions, blobs, func(v version, id plumbing.Hash) bool { return v.ID == id })
}

// graft stores a copy of a tree with one file replaced, and returns its ID.
func (r *repository) graft(id plumbing.Hash, name string, v version) (plumbing.Hash, error) {
	tree, err := r.objects.tree(id)
	if err != nil {
		return id, err
	}
	// go-git rewrites odd modes as it reads, which would alter other files.
	var again plumbing.MemoryObject
	if tree.Encode(&again) != nil || again.Hash() != id {
		return id, refusal("HEAD has a tree in an unusual format")
	}
	first, rest, nested := strings.Cut(name, "/")
	subtree := emptyTree
	if i := slices.IndexFunc(tree.Entries, func(e object.TreeEntry) bool { return e.Name == first }); i >= 0 {
		if nested != (tree.Entries[i].Mode == filemode.Dir) {
			return id, refusal("HEAD has something else in the place of " + first)
		}
		subtree = tree.Entries[i].Hash
		tree.Entries = slices.Delete(tree.Entries, i, i+1)
	}
	if nested {
		subtree, err = r.graft(subtree, rest, v)
		if err != nil {
			return id, err
		}
		v = version{subtree, filemode.Dir}
	}
	if !v.absent() && v.ID != emptyTree {
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: first, Mode: v.Mode, Hash: v.ID})
		sort.Sort(object.TreeEntrySorter(tree.Entries))
	}
	return r.storeObject(tree)
}

// storeCommit stores a child of parent that differs by the changes. It moves no ref.
func (r *repository) storeCommit(parent plumbing.Hash, changes []change, who object.Signature, n note) (entry, error) {
	tree, err := r.objects.rootTree(parent)
	if err != nil {
		return entry{}, err
	}
	for _, c := range changes {
		if !c.New.absent() {
			if _, err := r.store(plumbing.BlobObject, c.content); err != nil {
				return entry{}, err
			}
		}
		tree, err = r.graft(tree, c.Name, c.New)
		if err != nil {
			return entry{}, err
		}
	}
	commit := &object.Commit{Author: who, Committer: who, Message: n.message(), TreeHash: tree}
	if !parent.IsZero() {
		commit.ParentHashes = []plumbing.Hash{parent}
	}
	id, err := r.storeObject(commit)
	if err != nil {
		return entry{}, err
	}
	// Reading it back proves it, and gives just what Log will give.
	commit, err = r.objects.commit(id)
	if err != nil {
		return entry{}, err
	}
	return r.entry(commit), nil
}
