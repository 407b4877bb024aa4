package provider

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// callError is a failed call, described for the user with its cure.
type callError struct {
	message string
	// said is the server's own words, if it found fault with the request.
	said string
	// isTransient is set if the call is worth a retry.
	isTransient bool
	// isStalled is set for a server that gave no sign in time. That may pass, but not within seconds.
	isStalled bool
	// mayBeRequest is set if this one request may be at fault, and not the server. mayBeLength is set if its length may be why.
	mayBeRequest, mayBeLength bool
	// isLikelyLength is set if a prompt of that length has already failed for good.
	isLikelyLength bool
	// isServerDown is set if a trivial request has failed right after it.
	isServerDown bool
	// isMoreOfTheSame is set for a long prompt if retries have not helped the request before it.
	isMoreOfTheSame bool
	// isOneOfMany is set if several requests have failed so in a row.
	isOneOfMany bool
	isRateLimit bool
	cost        cost
	took        time.Duration
	// wait is the pause that the server has asked for, if that is too long to go unnoticed.
	wait time.Duration
	// silence is what the server was allowed, if the call was given up for lack of any sign of life.
	silence time.Duration
}

func (e callError) Error() string { return e.message }

func (e callError) Is(target error) bool {
	return target == model.ErrUnavailable && (e.isTransient || e.isStalled)
}

// unreachable is the failure of a connection. One that broke off may have been broken by the request.
func unreachable(message string, err error) callError {
	cost := transportCost(err)
	return callError{message: message, isTransient: true, mayBeRequest: cost == mayCostAll, cost: cost}
}

// overloaded, rejected and broken are the failures of a server that turns calls away, finds fault with one, or fails on it.
func overloaded(server string, r response) callError {
	isRateLimit := r.status == http.StatusTooManyRequests
	format := "%s is overloaded or not ready yet (%s); run again later, and if it recurs lower LCMD_CONCURRENCY"
	if isRateLimit {
		format = "%s is overloaded or over its rate limit (%s); lower LCMD_CONCURRENCY, or run again later"
	}
	return callError{message: fmt.Sprintf(format, server, r), isTransient: true, isRateLimit: isRateLimit}
}

func rejected(message string, r response) callError {
	return callError{message: message, said: r.said, mayBeRequest: true, mayBeLength: true}
}

func broken(message string, r response) callError {
	return callError{message: message, said: r.said, isTransient: true, mayBeRequest: true, mayBeLength: true, cost: mayCostPrompt}
}

// cost is what a failed call is taken to have used, since it reports nothing.
type cost int

const (
	costsNothing cost = iota
	mayCostPrompt
	mayCostAll
)

// mayBeBilled is false for an error that came at once. A late one may be that of a proxy, behind which the model did the work.
func (e callError) mayBeBilled() bool {
	return e.cost == mayCostAll || e.cost == mayCostPrompt && e.took >= usualRetry
}

// transportCost tells a call that never arrived from one that broke off.
func transportCost(err error) cost {
	if errors.As(err, &neverConnected{}) || errors.Is(err, errRedirect) {
		return costsNothing
	}
	return mayCostAll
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
	said, _ = tokens.Cut(prose.OneLine(said), 60)
	return strings.TrimSpace(said)
}
