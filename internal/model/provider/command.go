package provider

import (
	"context"
	"errors"
	"fmt"

	"lcmd/internal/model"
	"lcmd/internal/text/tokens"
)

const modelSetting = "LCM_SUMMARY_MODEL"

// command is a program in the place of a model.
type command struct {
	program
	name string
}

func newCommand(opts Options) (backend, error) {
	words, err := splitWords(opts.Model, modelSetting)
	return command{words, opts.Name()}, err
}

func (c command) inspect(context.Context) (limits, serverIdentity, error) {
	return limits{}, serverIdentity{}, c.explain(c.find())
}

func (c command) send(ctx context.Context, request model.Request) (answer, error) {
	// A program cannot be told the limit, so it is stopped once it is surely past it.
	const mostBytesPerToken = 16
	request = withSchemaInPrompt(request)
	got, err := c.run(ctx, request, lookAlikeOfAt(request), max(mostBytesPerToken*request.MaxTokens, keptBytes))
	if err != nil {
		return answer{}, c.explain(err)
	}
	text, rest := tokens.Cut(got.text, request.MaxTokens)
	got = answer{text: text, cutOff: got.cutOff || rest != "", usage: usage{reply: tokens.Estimate(text)}}
	got.dropThoughts()
	return got, nil
}

// explain asks for no retry: such programs make their own.
func (c command) explain(err error) error {
	_, ran := errors.AsType[exit](err)
	switch {
	case err == nil:
		return nil
	case !ran:
		return callError{message: fmt.Sprintf("%s %v; install it, or give its full path in %s", c.name, err, modelSetting)}
	}
	message := fmt.Sprintf("%s failed (%v); run the command in %s by hand, and check that it is signed in", c.name, err, modelSetting)
	return callError{message: message, mayBeRequest: true, mayBeLength: true, cost: mayCostPrompt}
}
