package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/store"
)

// A saved prompt that is shorter than this is as good as typed, and could be taken for what a person typed.
const shortestSavedPrompt = 200

var (
	placeholder = lazy.Compile(`\$(?:[A-Z][A-Z0-9_]*|[0-9@]|\{[^}]*\})`)
	frontMatter = lazy.Compile(`(?s)\A\x{FEFF}?---\r?\n.*?\n---`)
)

// savedPrompt is a file that Codex or pi sends for the command of its name, with the arguments in place of its placeholders.
// Their records do not show that, and its orders would pass for the user's rules.
type savedPrompt struct {
	name string
	// lines are those with no placeholder, and pieces the rest of the others.
	lines, pieces []string
}

// savedPrompts are those that may have been used in the session at path. They are read when they are first needed.
type savedPrompts struct {
	path   string
	all    []savedPrompt
	isRead bool
}

// unfold tells the command in a prompt from the saved one that it stood for. The identity stays, as such files come and go.
func (s *savedPrompts) unfold(m *Message) {
	at := slices.IndexFunc(m.Blocks, func(b Block) bool { return len(b.Text) >= shortestSavedPrompt })
	if at < 0 || m.Role != store.RoleUser || m.ByHost {
		return
	}
	if !s.isRead {
		s.isRead = true
		s.read(filepath.Join(m.Dir, "."+m.Host, "prompts"))
		if end := strings.LastIndex(s.path, "sessions/"); end >= 0 {
			s.read(filepath.Join(filepath.Dir(s.path[:end]), "prompts"))
		}
	}
	text := m.Blocks[at].Text
	var best savedPrompt
	most := 0
	for _, p := range s.all {
		if shared := p.sharedWith(text); shared > most {
			best, most = p, shared
		}
	}
	// After a command in the shell, the text is its output.
	if most > 0 && !strings.HasPrefix(m.Text(), "$ ") {
		m.Blocks = slices.Replace(m.Blocks, at, at+1, expansionBlocks(best.name, best.argumentsIn(text), text)...)
	}
}

func (s *savedPrompts) read(folder string) {
	files, _ := os.ReadDir(folder) // most people have none
	for _, file := range files {
		if name, isPrompt := strings.CutSuffix(file.Name(), ".md"); isPrompt {
			s.all = append(s.all, parseSavedPrompt(name, startOf(filepath.Join(folder, file.Name()), LongString)))
		}
	}
}

func parseSavedPrompt(name, text string) savedPrompt {
	p := savedPrompt{name: name}
	for line := range strings.Lines(frontMatter().ReplaceAllString(text, "")) {
		pieces := placeholder().Split(strings.Trim(line, filler), -1)
		if len(pieces) == 1 {
			p.lines = append(p.lines, pieces[0])
		} else {
			p.pieces = append(p.pieces, pieces...)
		}
	}
	return p
}

// sharedWith measures how much of the file a text holds, or is 0 unless that is most of it. It may have been edited since.
func (p savedPrompt) sharedWith(text string) (shared int) {
	whole := 0
	for _, piece := range slices.Concat(p.lines, p.pieces) {
		whole += len(piece)
		if strings.Contains(text, piece) {
			shared += len(piece)
		}
	}
	if shared < shortestSavedPrompt || shared < whole*2/3 {
		return 0
	}
	return shared
}

// argumentsIn returns what a text has that the file does not.
func (p savedPrompt) argumentsIn(text string) string {
	var arguments []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if slices.Contains(p.lines, line) {
			continue
		}
		for _, piece := range p.pieces {
			piece = strings.TrimSpace(piece)
			line = strings.TrimSuffix(strings.TrimPrefix(line, piece), piece)
		}
		line = strings.TrimSpace(line)
		if line != "" && !slices.Contains(arguments, line) {
			arguments = append(arguments, line)
		}
	}
	return strings.Join(arguments, "\n")
}

// expansionBlocks hold a command, and the text that it stood for as pi marks a skill's, which message.Authors knows.
func expansionBlocks(name, arguments, text string) []Block {
	return []Block{
		TextBlock(strings.TrimSpace("/" + name + " " + arguments)),
		TextBlock(fmt.Sprintf("<skill name=%q>\n%s\n</skill>", name, strings.TrimSpace(text))),
	}
}
