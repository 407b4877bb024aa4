package recall

import (
	"context"
	"math"
	"strings"

	"lcmd/internal/content"
	"lcmd/store"
)

// This many of the newest messages keep their tool calls and results, to show where the work stands.
const latestSteps = 4

// dialogue assembles a context for a small room. If not all messages fit,
// it leaves out tools' traffic, which would crowd out what was said.
func (as assembler) dialogue(ctx context.Context, c store.Conversation, maxChars int) (Context, error) {
	whole, err := as.assemble(ctx, c, Budget{MaxChars: maxChars})
	if err != nil || whole.OmittedMessages == 0 {
		return whole, err
	}
	window, err := as.content.DB.Window(ctx, c, as.only, maxChars/smallestItemTokens)
	if err != nil {
		return Context{}, err
	}
	a := as.start(window, size{math.MaxInt32, maxChars})
	// The summaries keep the room that they have won.
	for _, item := range whole.Items {
		if item.Type == content.TypeSummary {
			a.put(store.Ref{SummaryID: item.ID}, item.text, item.Truncated)
		}
	}
	if err := a.readSpeech(ctx, maxChars); err != nil {
		return Context{}, err
	}
	err = a.addMessages(ctx, math.MaxInt, size{})
	return a.finish(c), err
}

// readSpeech lines up the latest steps, and more than enough of what was said before them. It drops all else.
func (a *assembly) readSpeech(ctx context.Context, maxChars int) error {
	said := 0
	for len(a.unreadMessages) > 0 && said <= 3*maxChars {
		messages, err := a.readMessages(ctx)
		if err != nil {
			return err
		}
		for _, m := range messages {
			isSpeaker := m.Role == store.RoleUser || m.Role == store.RoleAssistant
			isWanted := isSpeaker || m.Role == store.RoleTool
			if len(a.waiting) >= latestSteps {
				m = content.OnlySpeech(m)
				isWanted = isSpeaker && strings.TrimSpace(m.Content.Head) != ""
			}
			if isWanted {
				a.waiting = append(a.waiting, m)
				said += min(m.Content.Size, maxChars/8)
			}
		}
	}
	a.unreadMessages = nil
	return nil
}
