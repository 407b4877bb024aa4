package ledger

import (
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// Kind says how a statement came about.
type Kind int

// The kinds of statement.
const (
	// Remark was typed in a stretch of talk, with no tool used in the turns around it.
	Remark Kind = iota
	// Request was typed while the agent was at work.
	Request
	// Veto is what the user typed when rejecting a tool call.
	Veto
)

// Statement is something that the user typed, in their words.
type Statement struct {
	Origin
	Kind Kind
	// Sender is the user's name in a group.
	Sender string
	// Text has a Gap where code, logs or tables were pasted into a long message. It can still be long; see Brief.
	Text string
	// About is the call that a veto rejected, or the question that a short reply answers.
	About string
	// Passage is its place among the passages that were read.
	Passage int
}

// Label says who spoke and to what, as in `user, rejecting Edit state.go`.
func (s Statement) Label() string {
	label := message.Passage{Kind: message.User, Name: s.Sender}.Label()
	switch {
	case s.Kind == Veto:
		return label + ", rejecting " + s.About
	case s.About != "":
		return label + `, replying to "` + s.About + `"`
	}
	return label
}

// Brief returns the text in one line of about limit tokens.
// Of a longer text it keeps the start and the end, where people say what they want.
func (s Statement) Brief(limit int) string { return ends(prose.OneLine(s.Text), limit) }

func (r *reader) addStatement(p message.Passage, s Statement) {
	s.Text = withoutBulk(s.Text)
	if s.Text == "" {
		return
	}
	s.Origin = OriginOf(p)
	s.Passage = r.index
	r.Statements = append(r.Statements, s)
}

var (
	commandName = lazy.Compile(`<command-name>(.*?)</command-name>`)
	commandArgs = lazy.Compile(`(?s)<command-args>(.*?)</command-args>`)
	// A command without arguments, or a host's note of a picture.
	saysNothing = lazy.Compile(`^(?:/[\w:.-]+|(?:\[(?:Image|attachment)[^\]]*\]\s*)+)$`)
	// What OpenClaw puts after the prompt of a timer.
	clock = lazy.Compile(`\nCurrent time: \w+day, [^\n]*\([\w/+-]+\)[^\n]*(?:\n+Return your summary as plain text[^\n]*)?$`)
)

func (r *reader) readTyped(p message.Passage) {
	text := clock().ReplaceAllString(p.Text, "")
	if command, isShell := usersCommand(text); isShell {
		r.calls[""] = Call{Passage: p, Use: Runs, Command: command}
		return
	}
	if strings.HasPrefix(text, "<command-") {
		name := firstGroup(commandName().FindStringSubmatch(text))
		arguments := firstGroup(commandArgs().FindStringSubmatch(text))
		text = strings.TrimSpace(name + " " + arguments)
	}
	if saysNothing().MatchString(text) {
		return
	}
	r.dropIfResent(p.Name, text)
	statement := Statement{Sender: p.Name, Text: text}
	if r.lastReply.Session == p.Session {
		statement.About = referent(text, r.lastReply.Text)
	}
	r.addStatement(p, statement)
	r.lastReply = message.Passage{}
	r.hasResponded = false
}

// dropIfResent drops the last statement if the user has sent it again, perhaps with more, before any reply.
func (r *reader) dropIfResent(sender, text string) {
	last := len(r.Statements) - 1
	if last < 0 || r.hasResponded || r.Statements[last].Kind == Veto || r.Statements[last].About != "" {
		return
	}
	more, startsAlike := strings.CutPrefix(withoutBulk(text), strings.TrimRight(r.Statements[last].Text, ".?! "))
	next, _ := utf8.DecodeRuneInString(more)
	if r.Statements[last].Sender == sender && startsAlike && !prose.IsWordRune(next) {
		r.Statements = r.Statements[:last]
	}
}

// usersCommand returns a shell command that the user ran themselves in Claude Code.
func usersCommand(text string) (string, bool) {
	command, isShell := strings.CutPrefix(text, "<bash-input>")
	return strings.TrimSuffix(command, "</bash-input>"), isShell
}

func firstGroup(match []string) string {
	if match == nil {
		return ""
	}
	return match[1]
}

// finish marks the statements that were made during work. People discuss for a few turns between two calls.
func (r *reader) finish() {
	const turnsOfTalk = 6
	for _, count := range slices.Compact(r.workedAfter) {
		for i := max(count-turnsOfTalk, 0); i < min(count+turnsOfTalk, len(r.Statements)); i++ {
			r.Statements[i].Kind = max(r.Statements[i].Kind, Request)
		}
	}
}
