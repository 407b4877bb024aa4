package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

var errRedirect = errors.New("it redirects")

// httpClient waits as long as a model thinks, but notices within seconds that a
// host has gone. It follows no redirect, which would send text to another server.
func httpClient(headers map[string]string, g *gate) *http.Client {
	const probeEvery = 3 * time.Second
	dialer := &net.Dialer{
		Timeout:         5 * time.Second,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: probeEvery, Interval: probeEvery, Count: 4},
	}
	return &http.Client{
		Transport: transport{headers, g, &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext,
			TLSHandshakeTimeout: 5 * time.Second, MaxIdleConnsPerHost: 1024, IdleConnTimeout: time.Minute,
		}},
		CheckRedirect: func(next *http.Request, _ []*http.Request) error {
			return fmt.Errorf("%w to %s", errRedirect, next.URL.Host)
		},
	}
}

// sendJSON makes a POST, or a GET if body is nil.
func sendJSON(ctx context.Context, client *http.Client, to *url.URL, body any) (*http.Response, error) {
	method, data := http.MethodGet, []byte(nil)
	if body != nil {
		var err error
		if data, err = json.Marshal(body); err != nil {
			return nil, err
		}
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	return client.Do(request)
}

func bearer(key string) map[string]string {
	if key == "" {
		return map[string]string{}
	}
	return map[string]string{"Authorization": "Bearer " + key}
}

// transport adds the headers and notes Retry-After, which Ollama's client would hide.
type transport struct {
	headers map[string]string
	gate    *gate
	next    http.RoundTripper
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range t.headers {
		request.Header.Set(name, value)
	}
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		t.gate.hold(retryAfter(response.Header))
	}
	return response, err
}
