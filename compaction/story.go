package compaction

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"lcmd/internal/digest"
	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/secrets"
	"lcmd/internal/summarize"
	"lcmd/internal/text/literals"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// LedgerOnly is what a summary records as its model if too little was said in its source to ask one.
const LedgerOnly = "ledger"

// story is what a model told of a digest. Both are empty if too little was said to ask one.
type story struct {
	text   string
	digest []message.Passage
}

// askForStory has a model tell the story of a node's passages.
func (t *task) askForStory(ctx context.Context, n *node, passages []message.Passage, known *secrets.Known, want size) (story, error) {
	short := digest.Of(passages)
	digestTokens := tokens.Estimate(message.Format(short))
	if !digest.HasSpeech(short) || digestTokens <= wholeSourceTokens {
		return story{}, nil
	}
	request, err := t.requestServed(ctx, n, short, known)
	if err != nil {
		return story{}, err
	}
	// A huge source goes in many pieces, and checking each against all of it would take quadratic time.
	const largestGrounds = 100_000
	if digestTokens <= largestGrounds {
		t.grounds = slices.Concat(request, passages)
	}
	t.earlier = t.textBefore(ctx, n)
	short = slices.Concat(request, short)
	text, err := t.fit(ctx, short, message.Format(short), n.depth, storysShare(want, digestTokens))
	return story{text, short}, err
}

// withStory returns the whole summary, in which code may have had to do without the model.
func (t *task) withStory(ctx context.Context, n *node, told story, want size) (string, error) {
	switch {
	case told.digest == nil:
		t.credit(LedgerOnly)
		return t.notes.Summary(t.builtinsRoom(n.depth, want)), nil
	case slices.Equal(t.authors, []string{model.Builtin}):
		return t.withBuiltin(n.depth, want), nil
	}
	return t.withLedger(ctx, n, told.text, told.digest, want)
}

// storysShare is half of a summary's size, or a third of the digest if that is less.
// An answer that runs over is still good if it fits the whole.
func storysShare(want size, digestTokens int) size {
	share := sizeFor(max(min(want.target/2, digestTokens/3), min(want.target, smallestLeafTarget)), digestTokens)
	tolerated := min(want.target, clearlySmallerThan(digestTokens))
	share.ceiling = min(max(share.ceiling, tolerated), want.ceiling)
	return share
}

// withLedger leaves a good story alone. One that forgot most gets builtin's conclusions too, and never replaces a summary of builtin's.
func (t *task) withLedger(ctx context.Context, n *node, story string, short []message.Passage, want size) (string, error) {
	written := tokens.Estimate(story)
	builtins := t.builtinsRoom(n.depth, want)
	ceiling := min(builtins.Ceiling, want.ceiling-written)
	// The ledger gets what the story leaves, and the user's words what they would get from builtin.
	room := summarize.Size{Target: min(max(want.target-written, want.target/2), ceiling), Ceiling: ceiling}
	rescue := summarize.Size{Target: min(builtins.Target, ceiling), Ceiling: ceiling}
	switch {
	case t.DryRun:
		// The estimate is an upper bound, so the stand-in counts as having told nothing.
		return story + "\n" + t.notes.Rescue(message.ExpandHint+"what the story leaves out", rescue), nil
	case !t.notes.IsMostlyMissingFrom(story) && !isCopied(story, message.Format(short)):
		return t.notes.Beside(story, room), nil
	case n.rewrites != "":
		old, err := t.Store.Summary(ctx, n.rewrites)
		if err != nil {
			return "", err
		}
		if isBuiltins(old) {
			t.authors = nil
			return t.withBuiltin(n.depth, want), nil
		}
	}
	return t.notes.Rescue(withoutScraps(story, short), rescue), nil
}

// isCopied reports whether an answer is mostly lines of its source. That is no story, and builtin picks lines better.
func isCopied(answer, source string) bool {
	return len(withoutLinesOf(source, answer)) < len(answer)/3
}

// withoutScraps drops what an answer copied from tools, the host or an earlier summary, unless that is all of it.
func withoutScraps(answer string, short []message.Passage) string {
	isSaid := func(p message.Passage) bool { return p.Kind == message.User || p.Kind == message.Assistant }
	unsaid := message.Format(slices.DeleteFunc(slices.Clone(short), isSaid))
	return cmp.Or(withoutLinesOf(unsaid, answer), answer)
}

func withoutLinesOf(source, answer string) string {
	lines := slices.Collect(strings.Lines(answer))
	var texts []string
	for _, line := range lines {
		texts = append(texts, prose.WithoutBullet(line))
	}
	isInSource := map[string]bool{"": true}
	for _, text := range literals.NewExact(texts).In(source) {
		isInSource[text] = true
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return isInSource[prose.WithoutBullet(line)] }), "")
}

// requestServed returns what the user asked before a leaf that opens in the middle of the work, or with a mere "go on".
func (t *task) requestServed(ctx context.Context, n *node, short []message.Passage, known *secrets.Known) ([]message.Passage, error) {
	const messagesBack = 4
	if n.depth > 0 || digest.OpensWithRequest(short) {
		return nil, nil
	}
	messages, err := t.Store.UserMessagesBefore(ctx, n.messages[0].MessageID, messagesBack)
	if err != nil {
		return nil, err
	}
	var earlier []message.Passage
	for _, m := range messages {
		earlier = append(earlier, t.reader.Message(m)...)
	}
	known = known.With(secrets.Find(message.Format(earlier)))
	return digest.Request(masked(earlier, known)), nil
}

// textBefore reads the messages before a leaf only once a statement needs them. If that fails, the statement goes.
func (t *task) textBefore(ctx context.Context, n *node) func() string {
	if n.depth > 0 {
		return nil
	}
	return sync.OnceValue(func() string {
		text, err := t.Store.TextBefore(ctx, n.messages[0].MessageID)
		if err != nil {
			t.Log.Debug("earlier messages could not be read", "error", err)
		}
		return text
	})
}
