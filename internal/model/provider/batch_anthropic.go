package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"lcmd/internal/model"

	"github.com/tidwall/gjson"
)

const messageBatches = "messages/batches"

func (a anthropic) batchURL(id string) *url.URL {
	return a.base.JoinPath(messageBatches, url.PathEscape(id))
}

func (a anthropic) submit(ctx context.Context, batch *model.Batch, requests map[string]model.Request) (err error) {
	var items []object
	for id, request := range requests {
		items = append(items, object{"custom_id": id, "params": a.body(request)})
	}
	batch.ID, err = a.createFrom(ctx, messageBatches, object{"requests": items})
	return err
}

// find looks among the batches of the same time and size. Only the custom ids in its results show one to be ours, once it has ended.
func (a anthropic) find(ctx context.Context, batch *model.Batch) (mayExist bool, err error) {
	listed, err := a.listBackTo(ctx, *batch, messageBatches, "after_id")
	if err != nil {
		return false, err
	}
	for _, state := range listed {
		if !resembles(state, *batch) {
			continue
		}
		if !hasEnded(state) {
			mayExist = true
			continue
		}
		id := state.Get("id").Str
		lines, err := a.getLines(ctx, a.resultsURL(id, state))
		if unlessGone(err) != nil {
			return false, err
		}
		if len(lines) > 0 && strings.HasPrefix(lines[0].Get("custom_id").Str, idPrefix(*batch)) {
			batch.ID = id
			return true, nil
		}
	}
	return mayExist, nil
}

func resembles(state gjson.Result, batch model.Batch) bool {
	requests := 0
	for _, count := range state.Get("request_counts").Map() {
		requests += int(count.Int())
	}
	at := createdAt(state)
	return requests == batch.Requests && (at.IsZero() || at.Sub(batch.SentAt).Abs() <= clockSlack)
}

func hasEnded(state gjson.Result) bool { return state.Get("processing_status").Str == "ended" }

func (a anthropic) collect(ctx context.Context, batch model.Batch) (*batchAnswers, error) {
	state, err := a.get(ctx, a.batchURL(batch.ID))
	if err != nil || !hasEnded(state) {
		return nil, err
	}
	if state.Get("archived_at").Str != "" {
		return nil, errNotFound
	}
	lines, err := a.getLines(ctx, a.resultsURL(batch.ID, state))
	if err != nil {
		return nil, err
	}
	answers := &batchAnswers{byID: map[string]answer{}, counted: int(state.Get("request_counts.succeeded").Int())}
	for _, line := range lines {
		result := line.Get("result")
		var message anthropicMessage
		err := json.Unmarshal([]byte(result.Get("message").Raw), &message)
		if err == nil && result.Get("type").Str == "succeeded" {
			answers.byID[line.Get("custom_id").Str] = message.answer()
		} else {
			answers.trouble = cmp.Or(result.Get("error.error.message").Str, result.Get("type").Str, answers.trouble)
		}
	}
	return answers, nil
}

// resultsURL never leads to another server, which would be sent the key. Behind a proxy, the one that is given does.
func (a anthropic) resultsURL(id string, state gjson.Result) *url.URL {
	address, err := url.Parse(state.Get("results_url").Str)
	if err != nil || origin(address) != origin(a.base) {
		return a.batchURL(id).JoinPath("results")
	}
	return address
}

func (a anthropic) remove(ctx context.Context, batch model.Batch) error {
	if batch.ID == "" {
		return nil
	}
	_, err := a.fetch(ctx, http.MethodDelete, a.batchURL(batch.ID), payload{})
	return err
}
