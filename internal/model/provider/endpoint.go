package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"lcmd/internal/model"

	"github.com/tidwall/gjson"
)

const largestResponse = 32 << 20

type object = map[string]any

// endpoint is a server that takes and gives JSON.
type endpoint struct {
	opts   Options
	base   *url.URL
	client *http.Client
	// isOfficial is set for the maker's own server, which has all of its API.
	isOfficial bool
	// engine is the local engine that the server has shown itself to be, if any.
	engine string
}

// newEndpoint sends the key in keyHeader, or as a bearer token if that is empty.
func newEndpoint(opts Options, base *url.URL, g *gate, keyHeader string, headers map[string]string) endpoint {
	all := bearer(opts.APIKey)
	if opts.APIKey != "" && keyHeader != "" && !opts.Bearer {
		all = map[string]string{keyHeader: opts.APIKey}
	}
	maps.Copy(all, headers)
	return endpoint{opts: opts, base: base, client: httpClient(newTransport(all, g)), isOfficial: opts.isOfficial(base)}
}

// response is what a server sent. An error that came with status 200 has its own code as the status.
type response struct {
	status int
	body   []byte
	said   string
}

func (r response) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%d: %s", r.status, r.said), ": ")
}

func (r response) mentions(wordings ...string) bool { return mentions(string(r.body), wordings...) }

// exchange sends a POST, or a GET if body is nil. Any status is a response.
func (e endpoint) exchange(ctx context.Context, path string, body any) (response, error) {
	request, err := newRequest(ctx, e.base.JoinPath(path), body)
	if err != nil {
		return response{}, err
	}
	// An engine may close a connection after a stream without saying so, and the next call on it would break.
	request.Close = e.engine != ""
	got, err := e.client.Do(request)
	if err != nil {
		return response{}, err
	}
	defer got.Body.Close()
	data, err := io.ReadAll(io.LimitReader(got.Body, largestResponse))
	if err != nil {
		return response{status: got.StatusCode, body: data}, err
	}
	if strings.HasPrefix(got.Header.Get("Content-Type"), "text/event-stream") && got.StatusCode == http.StatusOK {
		data = joinChunks(data)
	}
	return parseResponse(got.StatusCode, data, e.opts.APIKey), nil
}

func newRequest(ctx context.Context, to *url.URL, body any) (*http.Request, error) {
	if body == nil {
		return http.NewRequestWithContext(ctx, http.MethodGet, to.String(), nil)
	}
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	return request, nil
}

func parseResponse(status int, body []byte, key string) response {
	problem := gjson.GetBytes(body, "error")
	message := cmp.Or(problem.Get("message").Str, problem.Str)
	// OpenRouter passes on what the model's own server said.
	if raw := problem.Get("metadata.raw").String(); raw != "" {
		message += ": " + cmp.Or(gjson.Get(raw, "error.message").Str, raw)
	}
	if status == http.StatusOK && message == "" {
		return response{status: status, body: body}
	}
	if status == http.StatusOK {
		status = http.StatusBadGateway
		if code := problem.Get("code").Num; code >= 400 && code < 600 {
			status = int(code)
		}
	}
	// A proxy's error page is quoted as it is.
	return response{status: status, body: body, said: quote(cmp.Or(message, string(body)), key)}
}

// describe fills in what the server says about a model. A compatible server
// need not say anything, and a key may be good for nothing but calls.
func (e endpoint) describe(ctx context.Context, path string, into any) error {
	r, err := e.inquire(ctx, path, into)
	if e.isOfficial && (r.status == http.StatusNotFound || r.isBadKey() && !r.mentions("scope")) {
		return e.explain(r)
	}
	return err
}

// post decodes a good response into into. It returns any response, for a backend that can learn from it.
func (e endpoint) post(ctx context.Context, path string, body object, into any) (response, error) {
	r, err := e.exchange(ctx, path, body)
	switch {
	case err != nil:
		return r, e.unreachable(err)
	case r.status != http.StatusOK:
		return r, e.explain(r)
	case json.Unmarshal(r.body, into) != nil:
		return r, e.noAnswer()
	}
	return r, nil
}

func (e endpoint) name() string { return "the server at " + origin(e.base) }

func (e endpoint) fail(format string, args ...any) string {
	return e.name() + " " + fmt.Sprintf(format, args...)
}

func (e endpoint) unreachable(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	why := quote(err.Error(), e.opts.APIKey)
	message := e.fail("cannot be reached (%s); check that it is running, the network, and %s", why, e.opts.urlSetting())
	return unreachable(message, err)
}

func (e endpoint) noAnswer() error {
	return callError{
		message:     e.fail("sent no answer in the format of %s; check %s", e.opts.Provider, e.opts.urlSetting()),
		isTransient: true, mayBeRequest: true, cost: mayCostAll,
	}
}

// Google answers a wrong key with 400.
func (r response) isBadKey() bool {
	return r.status == http.StatusUnauthorized || r.mentions("api_key_invalid")
}

// explain names the cure for a response that is an error.
func (e endpoint) explain(r response) error {
	said := r.String()
	switch {
	case r.isBadKey():
		// Its own words may show part of the key.
		return callError{message: e.fail("refused the credentials; set %s to a valid key", e.opts.keySetting())}
	case r.status == http.StatusRequestEntityTooLarge:
		return model.ErrOverflow
	case r.status == http.StatusPaymentRequired, r.mentions("insufficient_quota", "credit balance"):
		return callError{message: e.fail("wants payment (%s); add credit to the account, or raise its spending limit", said)}
	case r.status == http.StatusForbidden:
		// OpenRouter's moderation also answers so.
		message := e.fail("denied access (%s); check that %s may use %s", said, e.opts.keySetting(), e.opts.Model)
		return callError{message: message, mayBeRequest: true}
	case r.status == http.StatusNotFound:
		return callError{message: e.fail("has no model %q (%s); correct LCM_SUMMARY_MODEL or %s", e.opts.Model, said, e.opts.urlSetting())}
	case r.status == http.StatusTooManyRequests, r.status == http.StatusServiceUnavailable, r.status == statusOverloaded:
		return overloaded(e.name(), r)
	case r.status < 500 && r.status != http.StatusRequestTimeout && r.status != http.StatusConflict:
		message := e.fail("rejected the request (%s); the cause may lie in the account's limits, LCM_SUMMARY_MODEL or %s",
			said, e.opts.urlSetting())
		return rejected(message, r)
	}
	message := e.fail("failed (%s); see its log or status page, and run again later", said)
	return broken(message, r)
}
