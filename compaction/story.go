package compaction

import (
	"context"
	"slices"

	"lcmd/internal/digest"
	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/summarize"
	"lcmd/internal/text/tokens"
)

// withModel has a model summarize the digest, and adds what it left out.
func (t *task) withModel(ctx context.Context, passages []message.Passage, depth int, want size) (string, error) {
	short := digest.Of(passages)
	formatted := message.Format(short)
	digestTokens := tokens.Estimate(formatted)
	if digestTokens <= wholeSourceTokens {
		return t.keepWhole(short), nil
	}
	asked := sizeFor(max(want.target/2, min(want.target, smallestLeafTarget)), digestTokens)
	asked.ceiling = min(max(asked.ceiling, min(want.target, clearlySmallerThan(digestTokens))), want.ceiling)
	text, err := t.fit(ctx, short, formatted, depth, asked)
	switch {
	case err != nil:
		return "", err
	case t.DryRun:
		standIn, _ := tokens.Cut(formatted, want.target)
		return standIn, nil
	case slices.Equal(t.authors, []string{model.Builtin}):
		return t.withBuiltin(depth, want), nil
	}
	// A long answer does not push out the exact values.
	written := tokens.Estimate(text)
	room := max(want.target-written, want.target/2)
	room = min(room, want.ceiling-written)
	return t.notes.Rescue(text, summarize.Size{Target: room, Ceiling: room}), nil
}
