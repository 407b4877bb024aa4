package memoryfolder

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"lcmd/internal/text/prose"
	"lcmd/memoryfile"
)

// topic is a file beside the index.
type topic struct {
	file     string
	modified time.Time
	// name, description and kind are from its front matter, and may be empty.
	name, description, kind string
	body                    string

	// isListed is set if the index leads to it, or will once a dead link is mended.
	isListed bool
	// isCopy is set if another file has the same body and stands for both.
	isCopy bool
}

// isTopicName leaves out the files that are no memories, and lcmd's own archive.
func isTopicName(name string) bool {
	stem, isMarkdown := strings.CutSuffix(strings.ToLower(name), extension)
	isReserved := slices.Contains([]string{"memory", "readme", "claude", "claude.local", "agents"}, stem)
	isHidden := strings.HasPrefix(stem, ".") || strings.ContainsFunc(stem, unicode.IsControl)
	return isMarkdown && !isReserved && !isHidden && !strings.HasPrefix(stem, "memory-archive")
}

func readTopics(dir fs.FS) (topics []*topic, err error) {
	entries, err := fs.ReadDir(dir, ".")
	for _, entry := range entries {
		if !isTopicName(entry.Name()) {
			continue
		}
		// A file that cannot be read is the host's to complain of.
		info, err := fs.Stat(dir, entry.Name())
		if err != nil || !info.Mode().IsRegular() || info.Size() > memoryfile.MaxBytes {
			continue
		}
		content, err := fs.ReadFile(dir, entry.Name())
		if err != nil || memoryfile.Check(content) != nil {
			continue
		}
		t := &topic{file: entry.Name(), modified: info.ModTime()}
		t.parse(content)
		topics = append(topics, t)
	}
	return topics, err
}

func (t *topic) parse(content []byte) {
	head, body := memoryfile.FrontMatter(content)
	t.body = strings.TrimSpace(strings.ReplaceAll(body, "\r\n", "\n"))
	var fields struct {
		Name, Description, Type string
		Metadata                struct{ Type string }
	}
	_ = yaml.Unmarshal([]byte(head), &fields) // asWritten makes up for what fails
	t.name = asWritten(head, "name", fields.Name)
	t.description = asWritten(head, "description", fields.Description)
	t.kind = strings.ToLower(asWritten(head, "type", cmp.Or(fields.Type, fields.Metadata.Type)))
}

// asWritten returns a field's whole line where YAML has read less: the agent often leaves a colon or a # unquoted.
func asWritten(head, name, decoded string) string {
	for line := range strings.Lines(head) {
		value, isField := strings.CutPrefix(strings.TrimSpace(line), name+":")
		value = oneLine(value)
		if isField && strings.HasPrefix(value, decoded) && strings.ContainsFunc(value, prose.IsWordRune) {
			return value
		}
	}
	return oneLine(decoded)
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

func stemOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// slug is a name apart from its case and from what parts its words.
func slug(name string) string {
	return strings.Join(strings.FieldsFunc(fold(name), func(r rune) bool { return r == '-' || r == '_' || r == ' ' }), "-")
}

// title is its name, or else its opening heading, or else the name of its file.
func (t *topic) title() string {
	firstLine, _, _ := strings.Cut(t.body, "\n")
	if t.name == "" && strings.HasPrefix(firstLine, "# ") {
		return oneLine(firstLine[len("# "):])
	}
	return cmp.Or(t.name, stemOf(t.file))
}

func (f *Folder) topicAt(file string) *topic {
	for _, t := range f.topics {
		if t.file == file {
			return t
		}
	}
	return nil
}

// markListed finds the topics that the index names in any way, and those that such a topic links to.
func (f *Folder) markListed() {
	var list func(t *topic)
	list = func(t *topic) {
		if t == nil || t.isListed {
			return
		}
		t.isListed = true
		for line := range strings.Lines(t.body) {
			for _, l := range linksIn(line) {
				list(f.topicAt(l.file))
			}
		}
	}
	for _, l := range f.index.links {
		list(f.topicAt(l.file))
	}
	for _, t := range f.topics {
		if !t.isListed && f.index.mentions(t) {
			list(t)
		}
	}
}

// mentions reports whether the index has a topic's file name as a whole word, or its name as a wiki link.
func (x index) mentions(t *topic) bool {
	for _, name := range []string{stemOf(t.file), t.name} {
		if name != "" && strings.Contains(x.folded, "[["+fold(name)+"]]") {
			return true
		}
	}
	pieces := strings.Split(x.folded, fold(t.file))
	return slices.ContainsFunc(pieces[:len(pieces)-1], func(before string) bool {
		return strings.TrimRightFunc(before, func(r rune) bool { return prose.ContinuesWord(r) || r == '-' || r == '_' }) == before
	})
}

// Listed returns the texts of the topics to which the index leads.
func (f *Folder) Listed() (texts []string) {
	for _, t := range f.topics {
		if t.isListed {
			texts = append(texts, t.description+"\n"+t.body)
		}
	}
	return texts
}
