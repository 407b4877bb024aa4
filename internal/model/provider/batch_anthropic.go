package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"lcmd/internal/model"

	"github.com/tidwall/gjson"
)

const messageBatches = "messages/batches"

func (a anthropic) batchURL(batch model.Batch) *url.URL {
	return a.base.JoinPath(messageBatches, url.PathEscape(batch.ID))
}

func (a anthropic) submit(ctx context.Context, requests map[string]model.Request) (model.Batch, error) {
	var items []object
	for key, request := range requests {
		items = append(items, object{"custom_id": key, "params": a.body(request)})
	}
	id, err := a.createFrom(ctx, messageBatches, object{"requests": items})
	return model.Batch{ID: id}, err
}

func (a anthropic) collect(ctx context.Context, batch model.Batch) (*batchAnswers, error) {
	state, err := a.fetch(ctx, http.MethodGet, a.batchURL(batch), payload{})
	if err != nil || gjson.GetBytes(state, "processing_status").Str != "ended" {
		return nil, err
	}
	lines, err := a.fetch(ctx, http.MethodGet, a.resultsURL(batch, gjson.GetBytes(state, "results_url").Str), payload{})
	if err != nil {
		return nil, err
	}
	answers := &batchAnswers{byKey: map[string]answer{}}
	for line := range bytes.Lines(lines) {
		result := gjson.GetBytes(line, "result")
		var message anthropicMessage
		err := json.Unmarshal([]byte(result.Get("message").Raw), &message)
		if err == nil && result.Get("type").Str == "succeeded" {
			answers.byKey[gjson.GetBytes(line, "custom_id").Str] = message.answer()
		} else {
			answers.trouble = cmp.Or(result.Get("error.error.message").Str, result.Get("type").Str, answers.trouble)
		}
	}
	return answers, nil
}

// resultsURL never leads to another server, which would be sent the key. Behind a proxy, the one that is given does.
func (a anthropic) resultsURL(batch model.Batch, given string) *url.URL {
	address, err := url.Parse(given)
	if err != nil || origin(address) != origin(a.base) {
		return a.batchURL(batch).JoinPath("results")
	}
	return address
}

func (a anthropic) remove(ctx context.Context, batch model.Batch) error {
	_, err := a.fetch(ctx, http.MethodDelete, a.batchURL(batch), payload{})
	return err
}
