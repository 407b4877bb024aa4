package memoryjob

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"lcmd/internal/memoryfolder"
	"lcmd/memoryfile"
)

// FolderStanding is how Claude Code's index stands with the topic files beside it.
type FolderStanding struct {
	Faults []memoryfolder.Fault `json:"faults,omitempty"`
	// NearlyFull is set from nine tenths of the limit on.
	NearlyFull bool `json:"nearly_full,omitempty"`
	// Error says why the folder could not be read.
	Error string `json:"error,omitempty"`
}

func (f file) isIndex() bool {
	return f.isClaudeCodes() && filepath.Base(f.Path) == memoryfolder.IndexName
}

// folderWith checks the folder against a version of its index. It returns nil for a file that is no index.
func (o *opened) folderWith(content []byte) (*memoryfolder.Folder, error) {
	if !o.isIndex() || o.isAbsent {
		return nil, nil
	}
	return memoryfolder.Check(os.DirFS(o.workspace()), content, o.record.Protected, time.Now())
}

func (o *opened) folderStanding(load memoryfile.Load) *FolderStanding {
	folder, err := o.folderWith(o.content)
	if err != nil {
		return &FolderStanding{Error: err.Error()}
	}
	if folder == nil {
		return nil
	}
	return &FolderStanding{Faults: folder.Faults(), NearlyFull: memoryfolder.IsNearlyFull(load)}
}

// withIndexMended adds to a night's work the mends that the folder proves.
func (o *opened) withIndexMended(result memoryfile.Result) memoryfile.Result {
	folder, _ := o.folderWith(result.Content) // the standing has the error
	if folder == nil {
		return result
	}
	mended := folder.Mended()
	result.Content = mended.Content
	result.Changes = slices.Concat(result.Changes, mended.Changes)
	return result
}

func (o *opened) folderProposals() []memoryfile.Proposal {
	folder, _ := o.folderWith(o.content) // the standing has the error
	if folder == nil {
		return nil
	}
	return folder.Proposals()
}

// protectIndex keeps later nights from making again the mends of a rewrite that is taken back.
func (o *opened) protectIndex(before, after []byte) {
	if o.isIndex() {
		o.protect(memoryfolder.Undone(before, after))
	}
}
