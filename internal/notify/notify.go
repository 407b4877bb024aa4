// Package notify tells monitoring of a run: by a Prometheus textfile, a webhook and a health check.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"lcmd/internal/retryafter"
)

// News is how a run ended. Its JSON form is the webhook's body, and holds no text of a conversation.
type News struct {
	Run           int64     `json:"run"`
	OK            bool      `json:"ok"`
	Headline      string    `json:"headline"`
	StartedAt     time.Time `json:"started_at"`
	Seconds       float64   `json:"seconds"`
	LastSuccess   time.Time `json:"last_success,omitzero"`
	Conversations int       `json:"conversations"`
	Damaged       int       `json:"damaged"`
	TokensBefore  int       `json:"tokens_before"`
	TokensAfter   int       `json:"tokens_after"`
	Calls         int       `json:"calls"`
	ModelTokens   int       `json:"model_tokens"`
	Files         []File    `json:"memory_files,omitempty"`
}

// File is a memory file against its host's limit.
type File struct {
	Path      string `json:"path"`
	Size      int    `json:"size"`
	Limit     int    `json:"limit"`
	Proposals int    `json:"proposals"`
	// Rules counts those of the proposals that are rules given in chat.
	Rules int `json:"rules"`
}

// Targets say where news goes. Each may be empty.
type Targets struct{ MetricsFile, WebhookURL, HealthCheckURL string }

const (
	patience = 10 * time.Second
	// A run that was told to stop must end within seconds.
	patienceWhenStopping = 2 * time.Second
)

// Send tells each target, even if ctx has ended, and returns an error for each that it could not.
func (t Targets) Send(ctx context.Context, news News) []error {
	sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(patienceWhenStopping, cancel) })()

	var all sync.WaitGroup
	errs := make([]error, 3)
	for i, target := range []struct {
		setting, value string
		send           func(context.Context, string, News) error
	}{
		{"LCMD_METRICS_FILE", t.MetricsFile, writeMetrics},
		{"LCMD_WEBHOOK_URL", t.WebhookURL, postWebhook},
		{"LCMD_HEALTHCHECK_URL", t.HealthCheckURL, ping},
	} {
		if target.value != "" {
			all.Go(func() {
				if err := target.send(sending, target.value, news); err != nil {
					errs[i] = fmt.Errorf("could not report to %s: %w", target.setting, err)
				}
			})
		}
	}
	all.Wait()
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// A headline may quote a path or a server's error, which must not call a channel or forge a link.
var (
	slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// Discord has no escape for these, so a space of no width breaks them up.
	discordText = strings.NewReplacer("@everyone", "@\u200beveryone", "@here", "@\u200bhere", "<@", "<\u200b@", "](", "]\u200b(")
)

func postWebhook(ctx context.Context, address string, news News) error {
	// Slack shows "text", and Discord "content", of at most 2,000 characters once it is escaped.
	line := fmt.Sprintf("lcmd: %.1300s", news.Headline)
	body, err := json.Marshal(struct {
		Text    string `json:"text"`
		Content string `json:"content"`
		News
	}{slackText.Replace(line), discordText.Replace(line), news})
	if err != nil {
		return err
	}
	return call(ctx, http.MethodPost, address, body)
}

// ping follows Healthchecks, which reads /fail after the address as a failure.
func ping(ctx context.Context, address string, news News) error {
	target, err := url.Parse(address)
	if err != nil {
		return withoutURL(err)
	}
	if !news.OK {
		target = target.JoinPath("fail")
	}
	return call(ctx, http.MethodGet, target.String(), nil)
}

// call tries again after a fault that may pass, if the wait fits in the time that ctx has left.
func call(ctx context.Context, method, address string, body []byte) error {
	const tries = 3
	for try := 1; ; try++ {
		pause, err := callOnce(ctx, method, address, body)
		deadline, _ := ctx.Deadline()
		if pause == 0 || try == tries || pause >= time.Until(deadline) {
			return withoutURL(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return withoutURL(err)
		}
	}
}

// callOnce returns, with an error that may pass, the pause to make before another try.
func callOnce(ctx context.Context, method, address string, body []byte) (time.Duration, error) {
	const usualPause = 500 * time.Millisecond
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("User-Agent", "lcmd")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if err != nil {
		return usualPause, err
	}
	defer response.Body.Close()
	err = fmt.Errorf("it answered with status %d", response.StatusCode)
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return max(retryafter.Of(response.Header), usualPause), err
	case status >= http.StatusMultipleChoices:
		return 0, err
	}
	return 0, ignoredPing(response.Body)
}

// Healthchecks answers a ping that it ignores with status 200 and the reason, as in "OK (not found)".
var okWithReason = regexp.MustCompile(`^OK \(([a-z ]+)\)`)

func ignoredPing(body io.Reader) error {
	said, _ := io.ReadAll(io.LimitReader(body, 64)) // the status has arrived, which is what most servers mean
	if match := okWithReason.FindSubmatch(said); match != nil {
		return fmt.Errorf("it ignored the report (%s)", match[1])
	}
	return nil
}

// A redirect would turn the POST into a GET, which succeeds and says nothing.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// withoutURL keeps the address, which is the secret, out of an error.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
