package recall

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lcmd/internal/content"
	"lcmd/internal/files"
	"lcmd/internal/gitdir"
	"lcmd/internal/host/claudecode"
	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/store"
	"lcmd/store/history"
)

// whoChanged returns those of the sessions in which the ledger finds a change to the file.
func (l *Library) whoChanged(ctx context.Context, f history.Filter, all []Session, file string) ([]Session, error) {
	wanted := wantedFileAt(file)
	calls, err := l.db.CallsWith(ctx, f, wanted.hint())
	if err != nil {
		return nil, err
	}
	byConversation := map[int64][]string{}
	bySession := map[store.Session][]string{}
	for some := range slices.Chunk(calls, content.Batch) {
		changes, err := l.changesBy(ctx, some)
		if err != nil {
			return nil, err
		}
		sessions, err := l.db.SessionsOf(ctx, slices.Collect(maps.Keys(changes)))
		if err != nil {
			return nil, err
		}
		for _, call := range some {
			paths := wanted.among(changes[call.Message])
			session := sessions[call.Message]
			bySession[session] = append(bySession[session], paths...)
			byConversation[call.Conversation] = append(byConversation[call.Conversation], paths...)
		}
	}
	for i, s := range all {
		paths := bySession[s.Session]
		if s.IsConversation() {
			paths = byConversation[s.Conversation]
		}
		all[i].Changed = slices.Compact(slices.Sorted(slices.Values(paths)))
	}
	return slices.DeleteFunc(all, func(s Session) bool { return len(s.Changed) == 0 }), nil
}

// changesBy returns the files that some calls changed, by the calls' messages. It reads no result of a call that only looked.
func (l *Library) changesBy(ctx context.Context, calls []history.Call) (map[int64][]ledger.File, error) {
	var messages []int64
	for _, call := range calls {
		messages = append(messages, call.Message)
	}
	passages, err := l.passages(ctx, slices.Compact(messages))
	if err != nil {
		return nil, err
	}
	passages = slices.DeleteFunc(passages, func(p message.Passage) bool {
		return p.Kind != message.ToolCall || ledger.CallOf(p).Use == ledger.Reads
	})
	changes := map[int64][]ledger.File{}
	for _, call := range calls {
		own := slices.DeleteFunc(slices.Clone(passages), func(p message.Passage) bool { return p.MessageID != call.Message })
		if len(own) == 0 {
			continue
		}
		result, err := l.passages(ctx, []int64{call.Result})
		if err != nil {
			return nil, err
		}
		changes[call.Message] = append(changes[call.Message], ledger.Of(append(own, result...)).Files...)
	}
	return changes, nil
}

// wantedFile is a path as the user gave it. A relative one may be the end of any path, as checkouts move.
type wantedFile struct {
	path string
	// here is its whole path, if it is relative and there is such a file in the working folder.
	here string
}

func wantedFileAt(file string) wantedFile {
	w := wantedFile{path: withSlashes(file)}
	whole, err := filepath.Abs(file)
	switch {
	case err != nil, claudecode.IsAbsolute(file):
	case strings.HasPrefix(w.path, "../"):
		w.path = whole
	case exists(whole):
		w.here = whole
	}
	return w
}

func withSlashes(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// JSON or a shell may spell any other character in another way.
var literalRun = regexp.MustCompile(`[\w.-]+`)

// hint returns a text that every call on the file has in its arguments.
func (w wantedFile) hint() string {
	runs := append(literalRun.FindAllString(path.Base(w.path), -1), "")
	return slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) })
}

// among returns the paths of the changes that are to this file.
func (w wantedFile) among(changes []ledger.File) (paths []string) {
	for _, change := range changes {
		for _, changed := range []string{change.Path, change.From} {
			if changed != "" && w.is(withSlashes(changed)) {
				paths = append(paths, changed)
			}
		}
	}
	return paths
}

func (w wantedFile) is(changed string) bool {
	folder, isEnd := strings.CutSuffix(changed, "/"+w.path)
	if !isEnd {
		return ledger.SamePath(changed, w.path)
	}
	if w.here == "" || !filepath.IsAbs(folder) || !exists(folder) {
		return true
	}
	// A file that is here is not its namesake in a subfolder or in another project, but is the same in another worktree.
	workingFolder := strings.TrimSuffix(w.here, "/"+w.path)
	return placeInProject(folder) == placeInProject(workingFolder)
}

// placeInProject is the same for a folder in each of a project's worktrees.
func placeInProject(folder string) string {
	folder = files.Resolve(folder)
	for layout := range gitdir.Search(folder, func(string) bool { return false }) {
		return layout.Common + strings.TrimPrefix(folder, layout.Root)
	}
	return folder
}
