package provider

import (
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"lcmd/internal/text/tokens"
)

// callError is a failed call, described for the user with its cure.
type callError struct {
	message string
	// said is the server's own words, if it found fault with the request.
	said string
	// isTransient is set if the call is worth a retry.
	isTransient bool
	// mayBeRequest is set if this one request may be at fault, and not the server.
	mayBeRequest bool
	cost         cost
	took         time.Duration
}

func (e callError) Error() string { return e.message }

// cost is what a failed call is taken to have used, since it reports nothing.
type cost int

const (
	costsNothing cost = iota
	mayCostPrompt
	mayCostAll
)

// transportCost tells a call that never arrived from one that broke off.
func transportCost(err error) cost {
	op, ok := errors.AsType[*net.OpError](err)
	neverConnected := ok && (op.Op == "dial" || op.Op == "proxyconnect")
	if neverConnected || errors.Is(err, errRedirect) {
		return costsNothing
	}
	return mayCostAll
}

// isOverflow knows the servers' wordings, since few of them have a code for it.
func isOverflow(message string) bool {
	return mentions(message, "exceeds the context", "exceeds the available context", "longer than the context", "greater than the context",
		"prompt is too long", "exceed context limit", "context_length_exceeded", "maximum context length", "maximum model length",
		"exceeds the maximum number of tokens", "request too large")
}

func isSchemaRefusal(said string) bool {
	return mentions(said, "schema", "response_format", "output_config", "output format", "structured output", "grammar")
}

func mentions(message string, wordings ...string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(wordings, func(wording string) bool { return strings.Contains(message, wording) })
}

// quote makes a server's or a program's words fit for an error: one short line, with no secret.
func quote(said string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			said = strings.ReplaceAll(said, secret, "[key]")
		}
	}
	said, _ = tokens.Cut(strings.Join(strings.Fields(said), " "), 60)
	return strings.TrimSpace(said)
}
