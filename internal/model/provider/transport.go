package provider

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"lcmd/internal/retryafter"
)

var errRedirect = errors.New("it redirects")

// neverConnected is the error of a request that was not sent, as when a network's sign-in page spoils the handshake.
type neverConnected struct{ error }

func (e neverConnected) Unwrap() error { return e.error }

// httpClient follows no redirect, which would send text to another server.
func httpClient(through http.RoundTripper) *http.Client {
	return &http.Client{
		Transport: through,
		CheckRedirect: func(next *http.Request, _ []*http.Request) error {
			return fmt.Errorf("%w to %s", errRedirect, next.URL.Host)
		},
	}
}

func bearer(key string) map[string]string {
	if key == "" {
		return map[string]string{}
	}
	return map[string]string{"Authorization": "Bearer " + key}
}

// transport adds the headers, and notes Retry-After and signs of life, which Ollama's client would hide.
type transport struct {
	headers map[string]string
	gate    *gate
	next    http.RoundTripper
}

// newTransport waits as long as a model thinks, but notices within seconds that a host has gone.
func newTransport(headers map[string]string, g *gate) transport {
	const probeEvery = 3 * time.Second
	dialer := &net.Dialer{
		Timeout:         5 * time.Second,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: probeEvery, Interval: probeEvery, Count: 4},
	}
	return transport{headers, g, &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext,
		TLSHandshakeTimeout: 5 * time.Second, MaxIdleConnsPerHost: 1024, IdleConnTimeout: time.Minute,
	}}
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var isConnected atomic.Bool
	request = request.Clone(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { isConnected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { isConnected.Store(true) },
	}))
	for name, value := range t.headers {
		request.Header.Set(name, value)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil && !isConnected.Load() {
		return nil, neverConnected{err}
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		t.gate.hold(retryafter.Of(response.Header))
	}
	if heard, isWatched := request.Context().Value(listenerKey{}).(func()); isWatched {
		response.Body = heardBody{response.Body, heard}
	}
	return response, nil
}
