package mapper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"lcmd/internal/model"
	"lcmd/internal/model/provider"
)

// An answer gets little room at first, as the token budget must cover all that
// it might take. One that is cut off gets four times as much.
const firstAnswerTokens, mostAnswerTokens = 1024, 16384

// instructions are the same for every line, so that a server can cache them.
func (j Job) instructions() string {
	if j.Schema == nil || j.Prompt == "" {
		return j.Prompt
	}
	return j.Prompt + "\n\n" + provider.SchemaOrder(j.Schema.String())
}

// answer fills in an item's row from the first model that can. An error means
// that none can be asked any more, about this item or another.
func (r *run) answer(ctx context.Context, it item) (Row, error) {
	var outages []error
	for _, member := range r.models {
		result, failure, err := r.ask(ctx, member, it.Text)
		switch {
		case result != nil:
			if it.Result, it.Error = result, ""; member.Name() != r.Answerer.name {
				it.Fallback = member.Name()
			}
			return it.Row, nil
		case ctx.Err() != nil:
			return it.Row, context.Cause(ctx)
		case errors.Is(err, model.ErrTokenLimit):
			return it.Row, err
		case err != nil:
			outages = append(outages, err)
		}
		it.Error = cmp.Or(it.Error, failure)
	}
	if it.Error == "" {
		return it.Row, errors.Join(outages...)
	}
	return it.Row, nil
}

// ask gets a result from one model, or else says in failure why there is none.
func (r *run) ask(ctx context.Context, member *model.Member, text string) (result json.RawMessage, failure string, err error) {
	if _, isAgent := member.Model.(*provider.Agent); !isAgent {
		text = spelt(text)
	}
	request := model.Request{System: r.instructions(), User: text, Schema: r.Schema.String()}
	for limit, rejected := firstAnswerTokens, 0; ; {
		// Some servers refuse a request whose limit exceeds the room that its prompt leaves.
		const leastRoom = 64
		room := member.Window() - request.Tokens()
		if room < leastRoom {
			return nil, cmp.Or(failure, tooLong(member.Model)), nil
		}
		request.MaxTokens = min(limit, max(room-request.Tokens()/4, leastRoom))
		reply, spent, err := r.workers.Call(ctx, member, request)
		r.count(spent)
		switch {
		case err != nil:
			return nil, "", err
		case reply.Overflow:
			return nil, cmp.Or(failure, tooLong(member.Model)), nil
		case reply.Failure != "":
			return nil, strings.TrimPrefix(failure+"; then "+reply.Failure, "; then "), nil
		case reply.CutOff && request.MaxTokens == limit && limit < mostAnswerTokens:
			limit *= 4
			continue
		case reply.CutOff:
			return nil, fmt.Sprintf("the answer was cut off at %d tokens", request.MaxTokens), nil
		}
		result, fault := r.Schema.result(reply.Text)
		if fault == nil {
			return result, "", nil
		}
		r.count(model.Usage{Rejected: 1})
		if failure, rejected = "the answer "+fault.Error(), rejected+1; rejected > r.Retries {
			return nil, failure, nil
		}
		request.User = fmt.Sprintf("%s\n\nYour last answer to this was:\n%s\n\nIt was rejected, as it %v\nAnswer again, and correct that.",
			text, clip(reply.Text, 400), fault)
	}
}

func tooLong(member model.Model) string {
	if client, ok := member.(*provider.Client); ok && client.CutAt() > 0 {
		return fmt.Sprintf("the line is too long for the server, which cuts a prompt to %d tokens; "+
			"split it, or give the server a larger context", client.CutAt())
	}
	return fmt.Sprintf("the line is too long for a context of %d tokens; split it, or raise LCMD_CONTEXT_WINDOW", member.Window())
}
