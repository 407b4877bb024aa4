package message

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"lcmd/internal/text/lazy"
	"lcmd/store"
)

// How OpenClaw's heartbeats read, in lower case.
const (
	heartbeatReply = "heartbeat_ok"
	heartbeatFile  = "heartbeat.md"
	silentReply    = "no_reply"
	heartbeatName  = "heartbeat"
)

var (
	// pollMarks stand in a transcript for the prompt of a turn that no person started.
	pollMarks = []string{"[openclaw heartbeat poll]", "[openclaw exec completion]", "[openclaw cron wake]", "[openclaw session event]"}
	// defaultPrompts are how the prompt starts in the versions that store it.
	defaultPrompts = []string{
		"read heartbeat.md if exists. consider outstanding tasks.",
		"read heartbeat.md if it exists (workspace context).",
		"run the following periodic tasks (only those due based on their intervals):",
		"follow the heartbeat monitor scratch context when provided.",
	}
	// silentTokens drops them. Each has an underscore.
	silentTokens = strings.NewReplacer(heartbeatReply, "", silentReply, "")
	// Models wrap the token in HTML, or in JSON as an action.
	silentWrapping = lazy.Compile(`</?\w+>|&nbsp;|^\{\s*"action"`)
)

// IsHeartbeat reports whether a turn, which starts with a user's message, was started by OpenClaw's timer and not by a person.
func IsHeartbeat(turn []store.Message) bool {
	var passages []Passage
	for _, m := range turn {
		passages = append(passages, NewReader(time.UTC, nil).Message(m)...)
	}
	if len(passages) == 0 || !passages[0].opensTurn {
		return false
	}
	_, isHeartbeat := promptOfHeartbeat(passages)
	return isHeartbeat
}

// isPoll recognizes the prompts that OpenClaw itself words.
func isPoll(text string) bool {
	const enough = 100
	firstLine := lineAt(text, 0)
	start := strings.ToLower(strings.TrimSpace(firstLine[:min(len(firstLine), enough)]))
	if !slices.Contains(pollMarks, start) {
		return startsWithAny(start, defaultPrompts)
	}
	// A person may paste the mark and ask about it.
	rest := withoutClock(text[len(firstLine):])
	return rest == "" || strings.HasPrefix(rest, "Disable automatic completion turns")
}

// withoutClock returns a prompt without the times that OpenClaw puts around it.
func withoutClock(prompt string) string {
	prompt, _, _ = strings.Cut("\n"+withoutStamp(prompt), "\nCurrent time: ")
	return strings.TrimSpace(prompt)
}

// IsSilentReply reports whether an assistant's text says nothing but that there is nothing to say.
func IsSilentReply(text string) bool { return isSilent(Passage{Kind: Assistant, Text: text}) }

// isSilent reports whether p is a reply that says nothing but that there is nothing to say.
func isSilent(p Passage) bool {
	const longest = 80
	if p.Kind != Assistant || len(p.Text) > longest || !strings.Contains(p.Text, "_") {
		return false
	}
	bare := silentWrapping().ReplaceAllString(strings.ToLower(p.Text), " ")
	rest := silentTokens.Replace(bare)
	return rest != bare && !strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}

// promptOfHeartbeat returns the place of the prompt among a turn's passages, if the turn is a heartbeat.
func promptOfHeartbeat(turn []Passage) (prompt int, isHeartbeat bool) {
	prompt = slices.IndexFunc(turn, func(p Passage) bool { return p.isPoll() || p.Kind == User || p.Kind == Host && p.Name == "" })
	if prompt < 0 || slices.ContainsFunc(turn[prompt+1:], func(p Passage) bool { return p.Kind == User }) {
		return 0, false
	}
	return prompt, turn[prompt].isPoll() || seemsOwnPrompt(turn[prompt], turn)
}

func (p Passage) isPoll() bool { return p.Kind == Host && p.Name == heartbeatName }

// seemsOwnPrompt recognizes a heartbeat whose prompt the user has configured. NO_REPLY alone is no sign: people in groups get it too.
func seemsOwnPrompt(prompt Passage, turn []Passage) bool {
	reply := turn[len(turn)-1]
	if !isSilent(reply) {
		return false
	}
	mentions := func(p Passage, word string) bool { return strings.Contains(strings.ToLower(p.Text), word) }
	switch {
	case strings.Contains(prompt.Text, "\nCurrent time: "):
		return true
	case mentions(reply, heartbeatReply):
		return mentions(prompt, heartbeatName) || slices.ContainsFunc(turn, func(p Passage) bool { return mentions(p, heartbeatFile) })
	}
	return mentions(prompt, heartbeatName) && mentions(prompt, silentReply) && prompt.Name == ""
}

// WithoutHeartbeats counts the heartbeats that had nothing to report, and keeps of them only what is new.
// With none, it returns passages themselves.
func WithoutHeartbeats(passages []Passage) []Passage {
	if !slices.ContainsFunc(passages, isSilent) && !slices.ContainsFunc(passages, isSilentCall) {
		return passages
	}
	kept := make([]Passage, 0, len(passages))
	seen := map[saying]bool{}
	quiet := 0
	for len(passages) > 0 {
		length := 1
		for length < len(passages) && !passages[length].opensTurn {
			length++
		}
		turn := passages[:length]
		passages = passages[length:]
		prompt, isHeartbeat := promptOfHeartbeat(turn)
		if !isHeartbeat || !endsQuietly(turn) {
			kept = append(kept, turn...)
			continue
		}
		news := newsIn(turn, prompt, seen)
		kept = append(kept, news...)
		if !slices.ContainsFunc(news, func(p Passage) bool { return p.Kind == User || p.Kind == Assistant }) {
			quiet++
		}
	}
	if quiet > 0 {
		kept = append(kept, Passage{Kind: System, Text: fmt.Sprintf("Heartbeat checks with nothing to report: %d.", quiet)})
	}
	return kept
}

// endsQuietly reports whether a heartbeat ended with a silent reply, or with the tool that stands for one.
func endsQuietly(turn []Passage) bool {
	return isSilent(turn[len(turn)-1]) || slices.ContainsFunc(turn, isSilentCall)
}

func isSilentCall(p Passage) bool {
	return p.Kind == ToolCall && p.Name == "heartbeat_respond" && slices.Contains(p.arguments, "notify: false")
}

// newsIn returns what a quiet heartbeat holds that no earlier one did. Work stays whole, so that a result keeps its call.
// A configured prompt may after all be a person's words, so its first use is news.
func newsIn(turn []Passage, prompt int, seen map[saying]bool) (news []Passage) {
	isNew := false
	for i, p := range turn {
		if p.isPoll() || isSilent(p) || p.Kind == Host && p.Name == metadataName {
			continue
		}
		said := p.saying()
		if i == prompt {
			said.text = withoutClock(p.Text)
		}
		if i != prompt || !seen[said] {
			news = append(news, p)
		}
		isNew = isNew || !seen[said]
		seen[said] = true
	}
	if !isNew {
		return nil
	}
	return news
}
