package ledger

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"lcmd/internal/message"
)

// Change is what became of a file. Each value is also its word in a summary.
type Change string

// The changes. Written is for a file that was replaced whole, and may or may not have existed.
const (
	Created  Change = "created"
	Written  Change = "written"
	Changed  Change = "changed"
	Moved    Change = "moved"
	Deleted  Change = "deleted"
	Restored Change = "restored from git"
)

// File is the net change to a file. Its path is as the call gave it, so it may be relative.
type File struct {
	Origin
	Path   string
	Change Change
	// From is the path that a moved file had.
	From string
}

func (r *reader) addEdits(call Call, result message.Passage) {
	files := patchedFiles(call.patch(), call.folder())
	switch {
	case files != nil:
	case call.isReplacement(), strings.Contains(result.Text, "has been updated"), strings.Contains(result.Text, "overwrote"):
		files = []File{{Path: call.Path, Change: Changed}}
	case slices.Contains(strings.Fields(strings.ToLower(firstLine(result.Text))), "created"):
		files = []File{{Path: call.Path, Change: Created}}
	default:
		files = []File{{Path: call.Path, Change: Written}}
	}
	r.addFiles(files, result)
}

func (r *reader) addFiles(files []File, result message.Passage) {
	const longestPath = 100
	for _, file := range files {
		file.Origin = OriginOf(result)
		file.Path = clip(path.Clean(file.Path), longestPath)
		file.From = clip(file.From, longestPath)
		r.addFile(file)
	}
}

// isScratch holds for a file that lies loose in the folder for temporary files.
func isScratch(file File) bool { return path.Dir(file.Path) == "/tmp" && file.From == "" }

// patch returns the patch of a call, in the form that Codex and OpenClaw use, or "".
func (c Call) patch() string {
	const start = "*** Begin Patch"
	if c.Path != "" {
		return "" // a file may well tell of patches
	}
	_, patch, _ := strings.Cut(cmp.Or(commandLine(c.Argument("command")), c.Text), start+"\n")
	return patch
}

func patchedFiles(patch, folder string) (files []File) {
	changes := map[string]Change{"*** Add File": Created, "*** Update File": Changed, "*** Delete File": Deleted}
	for line := range strings.SplitSeq(patch, "\n") {
		header, name, _ := strings.Cut(line, ": ")
		name = resolve(folder, name)
		switch {
		case changes[header] != "":
			files = append(files, File{Path: name, Change: changes[header]})
		case header == "*** Move to" && files != nil:
			last := &files[len(files)-1]
			*last = File{Path: name, Change: Moved, From: last.Path}
		}
	}
	return files
}

// addFile joins a change to what was known of the file, and makes it the newest.
func (w *Work) addFile(file File) {
	for i := range w.Checks {
		w.Checks[i].IsOutdated = w.Checks[i].IsOutdated || file.MessageID > w.Checks[i].MessageID
	}
	if file.Change == Deleted {
		w.Files = slices.DeleteFunc(w.Files, func(known File) bool { return strings.HasPrefix(known.Path, file.Path+"/") })
	}
	if isScratch(file) {
		return
	}
	name := file.Path
	if file.Change == Moved {
		name = file.From
	}
	file = w.takeFile(name).then(file)
	if file.Change == Moved {
		w.takeFile(file.Path)
	}
	// A file that is back in its place may have been edited on the way.
	if file.From == file.Path {
		file.Change, file.From = Written, ""
	}
	w.Files = appendNewest(w.Files, file)
}

// takeFile removes and returns what is known of a file. That is nothing if a relative name fits several.
func (w *Work) takeFile(name string) File {
	fits := func(known File) bool { return SamePath(known.Path, name) }
	at := slices.IndexFunc(w.Files, func(known File) bool { return known.Path == name })
	if at < 0 {
		at = slices.IndexFunc(w.Files, fits)
		if at < 0 || slices.ContainsFunc(w.Files[at+1:], fits) {
			return File{}
		}
	}
	known := w.Files[at]
	w.Files = slices.Delete(w.Files, at, at+1)
	return known
}

// then returns the net effect of two changes to one file.
func (f File) then(later File) File {
	if later.Change != Moved && len(f.Path) > len(later.Path) {
		later.Path = f.Path
	}
	switch {
	case f.Change == "", later.Change == Deleted, later.Change == Restored:
	case f.Change == Created:
		later.Change = Created
		later.From = ""
	case f.Change == Moved:
		later.Change = Moved
		later.From = f.From
	case later.Change != Moved && f.Change != Written:
		later.Change = Changed
	}
	return later
}

// SamePath reports whether two paths name one file, where one may be relative to an unknown working folder.
func SamePath(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	folder, ends := strings.CutSuffix(a, b)
	return ends && (folder == "" || path.IsAbs(a) && strings.HasSuffix(folder, "/"))
}
