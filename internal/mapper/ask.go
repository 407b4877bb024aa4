package mapper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"lcmd/internal/model"
)

const (
	// An answer gets little room at first, as the token budget must cover all that
	// it might take. One that is cut off gets four times as much.
	firstAnswerTokens = 1024
	mostAnswerTokens  = 16384
	// A line that leaves less room than this for its answer is too long.
	leastAnswerTokens = 64
)

// instructions are the same for every line, so that a server can cache them.
func (j Job) instructions() string {
	if j.Schema == nil || j.Prompt == "" {
		return j.Prompt
	}
	return j.Prompt + "\n\n" + model.SchemaOrder(j.Schema.String())
}

// answer fills in an item's row from the first model that can. An error means
// that none can be asked any more, about this item or another.
func (r *run) answer(ctx context.Context, it item) (Row, error) {
	row := it.Row
	text := it.Text
	if !r.Answerer.isAgent() {
		text = unescapeLetters(text)
	}
	asked, err := r.chain.Ask(ctx, func(turn *model.Turn) (err error) {
		row.Result, err = r.ask(ctx, turn, text)
		return err
	})
	r.count(asked.Usage)
	if failure, ok := errors.AsType[model.Failure](err); ok {
		row.Error = failure.Error()
		return row, nil
	}
	if err == nil && asked.Model.Name() != r.Answerer.name {
		row.Fallback = asked.Model.Name()
	}
	return row, err
}

// ask gets a result from one model. It tells the model what was wrong with an answer, and asks again.
func (r *run) ask(ctx context.Context, turn *model.Turn, text string) (json.RawMessage, error) {
	request := model.Request{System: r.instructions(), User: text, Schema: r.Schema.String(), Unrelated: true}
	limit := firstAnswerTokens
	var lastRejection error
	for retries := r.Retries; retries >= 0; {
		// Some servers refuse a request whose limit exceeds the room that its prompt leaves.
		room := turn.Model().Window() - request.Tokens()
		if room < leastAnswerTokens {
			return nil, cmp.Or(lastRejection, tooLong(turn.Model()))
		}
		request.MaxTokens = min(limit, max(room-request.Tokens()/4, leastAnswerTokens))
		reply, result, err := r.call(ctx, turn, request)
		switch {
		case errors.As(err, &model.Rejection{}):
			retries--
			lastRejection = fmt.Errorf("the answer %w", err)
			request.User = fmt.Sprintf(correction, text, clip(reply.Text, 400), err)
		case errors.Is(err, model.ErrOverflow):
			return nil, cmp.Or(lastRejection, tooLong(turn.Model()))
		case err != nil && lastRejection != nil:
			return nil, fmt.Errorf("%w; then %w", lastRejection, err)
		case err != nil:
			return nil, err
		case !reply.CutOff:
			return result, nil
		case request.MaxTokens < limit, limit >= mostAnswerTokens:
			return nil, fmt.Errorf("the answer was cut off at %d tokens", request.MaxTokens)
		default:
			limit *= 4
		}
	}
	return nil, lastRejection
}

const correction = "%s\n\nYour last answer to this was:\n%s\n\nIt was rejected, as it %v\nAnswer again, and correct that."

// call checks an answer against the schema. One that was cut off has no result, but is not rejected.
func (r *run) call(ctx context.Context, turn *model.Turn, request model.Request) (reply model.Reply, result json.RawMessage, err error) {
	err = turn.Call(ctx, request, func(got model.Reply) (err error) {
		reply = got
		if !got.CutOff {
			result, err = r.Schema.result(got.Text)
		}
		return err
	})
	return reply, result, err
}

func tooLong(m model.Model) error {
	if served, ok := m.(model.Served); ok && served.CutAt() > 0 {
		return fmt.Errorf("the line is too long for the server, which cuts a prompt to %d tokens; "+
			"split it, or give the server a larger context", served.CutAt())
	}
	return fmt.Errorf("the line is too long for a context of %d tokens; split it, or raise LCMD_CONTEXT_WINDOW", m.Window())
}
