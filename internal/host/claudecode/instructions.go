package claudecode

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lcmd/internal/env"
	"lcmd/internal/text/lazy"
	"lcmd/memoryfile"
	"lcmd/store"
)

// ProjectsOf returns the project of each conversation in which a person speaks. One whose path is not recorded has none.
func ProjectsOf(conversations []store.Titled) map[int64]Project {
	projects := map[int64]Project{}
	for _, h := range (Disk{}).Catalog(conversations).histories {
		if h.root == "" || h.Kind == replaced {
			continue
		}
		for _, c := range h.conversations {
			if !strings.Contains(strings.TrimPrefix(c.SessionKey, h.namespace), SubagentsSuffix) {
				projects[c.ID] = Project{Root: h.root}
			}
		}
	}
	return projects
}

var importedFile = lazy.Compile(`(?:^|\s)@(\S+\.md)\b`)

// InstructionFiles lists where the instructions may be that Claude Code loads for the project, with the files that those import.
func (p Project) InstructionFiles(home string) []string {
	own := filepath.Dir(ProjectsFolder(home))
	var paths []string
	for _, dir := range []string{own, filepath.Join(p.Root, ".claude")} {
		paths = append(paths, filepath.Join(dir, "CLAUDE.md"))
		paths = append(paths, markdownUnder(filepath.Join(dir, "rules"))...)
	}
	for dir := p.Root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		paths = append(paths, filepath.Join(dir, "CLAUDE.md"), filepath.Join(dir, "CLAUDE.local.md"))
	}
	for i := 0; i < len(paths); i++ {
		content, _ := memoryfile.Read(paths[i]) // most do not exist
		for _, match := range importedFile().FindAllStringSubmatch(string(content), -1) {
			path := env.ExpandHome(match[1], home)
			if !filepath.IsAbs(path) {
				path = filepath.Join(filepath.Dir(paths[i]), path)
			}
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func markdownUnder(dir string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error { // a missing folder has none
		if strings.HasSuffix(name, ".md") {
			paths = append(paths, filepath.Join(dir, name))
		}
		return err
	})
	return paths
}
