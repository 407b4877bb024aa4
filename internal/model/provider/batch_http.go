package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"lcmd/internal/model"

	"github.com/tidwall/gjson"
)

var errNotFound = errors.New("the server does not have it")

// unlessGone takes it for a success if what was asked for is not there.
func unlessGone(err error) error {
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}

// payload is the body of a request. The zero payload is none.
type payload struct {
	contentType string
	data        []byte
}

// fetch returns the body of a good response as it is, since it may be many lines of JSON.
func (e endpoint) fetch(ctx context.Context, method string, to *url.URL, sent payload) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(sent.data))
	if err != nil {
		return nil, err
	}
	if sent.contentType != "" {
		request.Header.Set("Content-Type", sent.contentType)
	}
	got, err := e.client.Do(request)
	if err != nil {
		return nil, e.unreachable(err)
	}
	defer got.Body.Close()
	data, err := io.ReadAll(io.LimitReader(got.Body, largestResponse))
	status := got.StatusCode
	lacksMethod := status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented
	switch {
	case err != nil:
		return nil, e.unreachable(err)
	case status == http.StatusNotFound, lacksMethod && method != http.MethodDelete:
		return nil, errNotFound
	case status >= http.StatusMultipleChoices:
		return nil, e.explain(parseResponse(status, data, e.opts.APIKey))
	}
	return data, nil
}

// get returns JSON. Anything else, such as a network's sign-in page, must not pass for an empty answer.
func (e endpoint) get(ctx context.Context, from *url.URL) (gjson.Result, error) {
	data, err := e.fetch(ctx, http.MethodGet, from, payload{})
	if err == nil && !gjson.ValidBytes(data) {
		err = e.noAnswer()
	}
	return gjson.ParseBytes(data), err
}

// getLines returns the lines of a file of results, but for any that is no JSON.
func (e endpoint) getLines(ctx context.Context, from *url.URL) (lines []gjson.Result, err error) {
	data, err := e.fetch(ctx, http.MethodGet, from, payload{})
	for line := range bytes.Lines(data) {
		if gjson.ValidBytes(line) {
			lines = append(lines, gjson.ParseBytes(line))
		}
	}
	if lines == nil && len(bytes.TrimSpace(data)) > 0 {
		return nil, e.noAnswer()
	}
	return lines, err
}

// create posts something, and returns the id that it was given.
func (e endpoint) create(ctx context.Context, path string, sent payload) (string, error) {
	data, err := e.fetch(ctx, http.MethodPost, e.base.JoinPath(path), sent)
	if err != nil {
		return "", err
	}
	id := gjson.GetBytes(data, "id").Str
	if id == "" {
		return "", e.noAnswer()
	}
	return id, nil
}

func (e endpoint) createFrom(ctx context.Context, path string, body object) (string, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	return e.create(ctx, path, payload{"application/json", data})
}

// clockSlack is how far the server's time of a batch may be from ours.
const clockSlack = time.Hour

// listBackTo returns a list, which has the newest first, at least as far back as a batch. cursor is the parameter for the next page.
func (e endpoint) listBackTo(ctx context.Context, batch model.Batch, path, cursor string) (listed []gjson.Result, err error) {
	address := e.base.JoinPath(path)
	query := url.Values{"limit": {"100"}}
	for {
		address.RawQuery = query.Encode()
		page, err := e.get(ctx, address)
		items := page.Get("data").Array()
		if err != nil || len(items) == 0 {
			return listed, err
		}
		listed = append(listed, items...)
		last := items[len(items)-1]
		hasMore := page.Get("has_more").Bool() && last.Get("id").Str != query.Get(cursor)
		if !hasMore || batch.SentAt.Sub(createdAt(last)) > clockSlack {
			return listed, nil
		}
		query.Set(cursor, last.Get("id").Str)
	}
}

// createdAt reads OpenAI's number of seconds, or Anthropic's text.
func createdAt(item gjson.Result) time.Time {
	at := item.Get("created_at")
	if at.Type == gjson.Number {
		return time.Unix(at.Int(), 0)
	}
	return at.Time()
}
