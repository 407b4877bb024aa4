package compaction

import (
	"context"
	"slices"

	"lcmd/internal/digest"
	"lcmd/internal/message"
	"lcmd/internal/model"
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
	// Only what was said, and errors, can be added, so the results of tools need no ranking.
	isToolResult := func(p message.Passage) bool { return p.Kind == message.ToolResult }
	source := t.rank(slices.DeleteFunc(slices.Clone(short), isToolResult), want)
	asked := modelsShare(want, source.MustKeep(), digestTokens)
	text, err := t.fit(ctx, short, formatted, depth, asked)
	switch {
	case err != nil:
		return "", err
	case t.DryRun:
		standIn, _ := tokens.Cut(formatted, want.target)
		return standIn, nil
	case slices.Equal(t.authors, []string{model.Builtin}):
		return t.rank(passages, want).Summarize(want.target), nil
	}
	// A long answer does not push out the exact values.
	written := tokens.Estimate(text)
	room := max(want.target-written, want.target/2)
	return source.Complete(text, min(room, want.ceiling-written)), nil
}

// modelsShare is what the exact values leave of a summary's size: from a quarter to a half of it.
func modelsShare(want size, exactTokens, digestTokens int) size {
	left := want.target - exactTokens*5/4
	share := min(max(left, want.target/4), want.target/2)
	least := min(want.target, smallestLeafTarget)
	asked := sizeFor(max(share, least), digestTokens)
	// An answer that runs over its share is still good if it fits the whole summary.
	tolerated := min(want.target, clearlySmallerThan(digestTokens))
	asked.ceiling = min(max(asked.ceiling, tolerated), want.ceiling)
	return asked
}
