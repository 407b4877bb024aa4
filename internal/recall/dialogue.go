package recall

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"lcmd/store"
	"lcmd/store/history"
)

// This many of the newest messages keep their tool calls and results, to show where the work stands.
const latestSteps = 4

// Dialogue is Assemble for a small room, given by opts.MaxChars. If not all
// messages fit, it leaves out tools' traffic, which would crowd out what was said.
func Dialogue(ctx context.Context, db *history.Reader, c store.Conversation, opts ContextOptions) (Context, error) {
	whole, err := Assemble(ctx, db, c, opts)
	if err != nil || whole.OmittedMessages == 0 {
		return whole, err
	}
	window, err := db.Window(ctx, c, opts.MaxChars/smallestItemTokens)
	if err != nil {
		return Context{}, err
	}
	// The summaries keep the room that they have won.
	a := assembly{
		db: db, zone: cmp.Or(opts.Zone, time.UTC), known: opts.Secrets, kept: map[store.Ref]ContextItem{},
		longest: longMessage, room: size{math.MaxInt32, opts.MaxChars},
	}
	a.room.chars -= len(omitted(window.Summaries, "summaries") + omitted(window.Messages, "messages"))
	for _, item := range whole.Items {
		if item.Type != TypeMessage {
			a.kept[store.Ref{SummaryID: item.ID}], a.room = item, a.room.minus(sizeOf(item.text))
		}
	}
	var newestFirst []int64
	for _, ref := range slices.Backward(window.Refs) {
		if ref.IsMessage() {
			newestFirst = append(newestFirst, ref.MessageID)
		}
	}
	said := 0
	for ids := range slices.Chunk(newestFirst, batch) {
		if said > 3*opts.MaxChars {
			break
		}
		records, err := db.Messages(ctx, ids)
		if err != nil {
			return Context{}, err
		}
		for _, r := range records {
			if len(a.waiting) >= latestSteps {
				r = onlySpeech(r)
			}
			if isSpeaker := r.Role == store.RoleUser || r.Role == store.RoleAssistant; isSpeaker && strings.TrimSpace(r.Content.Head) != "" ||
				len(a.waiting) < latestSteps && (isSpeaker || r.Role == store.RoleTool) {
				a.waiting, said = append(a.waiting, r), said+min(r.Content.Size, opts.MaxChars/8)
			}
		}
	}
	err = a.addMessages(ctx, math.MaxInt, size{})
	return a.finish(c, window), err
}
