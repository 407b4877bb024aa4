package compaction

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"lcmd/internal/digest"
	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/secrets"
	"lcmd/internal/summarize"
	"lcmd/internal/text/tokens"
)

const (
	// A source this small is kept whole: there is nothing for a model to do.
	wholeSourceTokens = 256
	// builtinWindow stands for a model's context when there is no model.
	builtinWindow = 100_000
)

// Verbatim is what a summary records as its model if its source is so small that it is kept whole.
const Verbatim = "verbatim"

// errSourceTooLong is an overflow that splitting the source cannot cure.
var errSourceTooLong = errors.New("the source does not fit the model's context")

// task is the writing of one summary, which may take several calls.
type task struct {
	writer
	// sources are the ids of the messages or summaries that it replaces.
	sources []string
	// files are the externalized files that the source names.
	files []string
	// notes are on the messages under the summary, whatever its depth.
	notes *summarize.Notes
	// grounds are the passages that a model's statements must rest on, uncut. Without them, a piece has its own.
	// earlier, if set, returns the text before them.
	grounds []message.Passage
	earlier func() string

	mu      sync.Mutex
	usage   model.Usage
	authors []string
	// stoodIn is set if builtin wrote any of it in the model's place.
	stoodIn bool
}

// knownSecrets gives the secrets of a whole conversation.
type knownSecrets func() (*secrets.Known, error)

// secretsOf searches the conversation when the first summary needs it, which is after its snapshot was taken.
func (r *run) secretsOf(ctx context.Context, conversation int64) knownSecrets {
	if r.Secrets == nil {
		return nil
	}
	return sync.OnceValues(func() (*secrets.Known, error) { return r.Secrets(ctx, conversation) })
}

// size is the length to ask for, and the most that is acceptable.
type size struct{ target, ceiling int }

func clearlySmallerThan(sourceTokens int) int { return sourceTokens * 7 / 10 }

func sizeFor(target, sourceTokens int) size {
	target = min(target, sourceTokens/2)
	return size{target, min(clearlySmallerThan(sourceTokens), 3*target)}
}

// summarize returns a summary, with no secret in it, that replaces a node's sources in the context.
func (t *task) summarize(ctx context.Context, n *node, passages []message.Passage) (string, error) {
	known, err := t.secretsFor(passages, n.depth)
	if err != nil {
		return "", err
	}
	sourceTokens := 0
	for _, p := range passages {
		sourceTokens += tokens.Estimate(p.Text) + tokensPerLabel
	}
	passages = masked(passages, known)
	smaller := min(sourceTokens, max(n.sourceTokens, smallestSource))
	want := sizeFor(t.limits.target(n.depth, smaller), smaller)
	isSmall := sourceTokens <= wholeSourceTokens
	// The model goes first: the notes are not needed if it fails, or if its answer comes with a later batch.
	var told story
	if t.chain != nil && !isSmall {
		told, err = t.askForStory(ctx, n, passages, known, want)
	}
	if err == nil {
		t.notes, err = t.notesUnder(ctx, n, passages, known, want)
	}
	if err != nil {
		return "", err
	}
	var text string
	switch {
	case isSmall:
		text = t.keepWhole(digest.Whole(passages))
	case t.chain == nil:
		text = t.withBuiltin(n.depth, want)
		err = context.Cause(ctx)
	default:
		text, err = t.withStory(ctx, n, told, want)
	}
	if t.keeping.isNeedless {
		t.notes = nil
	} else {
		t.keeping.shorten(t.notes, n.depth, t.builtinsRoom(n.depth, want))
	}
	return known.With(secrets.Find(text)).Mask(text), err
}

func (t *task) withBuiltin(depth int, want size) string {
	t.credit(model.Builtin)
	return t.notes.Summary(t.builtinsRoom(depth, want))
}

// builtinsRoom keeps a leaf within its target. A condensed summary may run over, rather than lose the user's words.
func (t *task) builtinsRoom(depth int, want size) summarize.Size {
	room := summarize.Size{Target: max(want.target, smallestSource/3), Ceiling: want.ceiling}
	if depth == 0 && !t.notes.HasHostSummary() {
		room.Ceiling = room.Target
	}
	room.Ceiling = max(room.Ceiling, room.Target)
	return room
}

// secretsFor returns the secrets to mask in passages. The conversation's messages have been searched already, but no summary has.
func (t *task) secretsFor(passages []message.Passage, depth int) (known *secrets.Known, err error) {
	known = new(secrets.Known)
	if t.secrets != nil {
		known, err = t.secrets()
		if err != nil || depth == 0 {
			return known, err
		}
	}
	var values []string
	for _, p := range passages {
		values = append(values, secrets.Find(p.Text)...)
	}
	return known.With(values), nil
}

func (t *task) keepWhole(passages []message.Passage) string {
	t.credit(Verbatim)
	return cmp.Or(strings.TrimSpace(message.Format(passages)), "(Nothing was said here: only reasoning or injected memory.)")
}

// fit summarizes passages, whose formatted text is source, in one call if it can, and otherwise in pieces.
func (t *task) fit(ctx context.Context, passages []message.Passage, source string, depth int, want size) (string, error) {
	sourceTokens := tokens.Estimate(source)
	count := (sourceTokens + t.limits.inputTokens - 1) / t.limits.inputTokens
	if count == 1 {
		text, err := t.escalate(ctx, passages, source, depth, want)
		if !errors.Is(err, model.ErrOverflow) {
			return text, err
		}
		count = 2
	}
	texts, err := t.fitEach(ctx, message.Split(passages, count), depth, want.target)
	if err != nil {
		return "", err
	}
	joined := joinSummaries(texts)
	if tokens.Estimate(joined) <= min(want.ceiling, want.target*3/2) {
		return joined, nil
	}
	summaries := make([]message.Passage, len(texts))
	for i, text := range texts {
		summaries[i] = message.Passage{Kind: message.Summary, Text: text}
	}
	shorter := message.Format(summaries)
	if tokens.Estimate(shorter) >= sourceTokens {
		return t.strike(passages, source, depth, want, errSourceTooLong.Error())
	}
	return t.fit(ctx, summaries, shorter, max(depth, 1), want)
}

// fitEach summarizes pieces side by side, to target in all. Every one is tried, so that each earns its answer or its strike.
func (t *task) fitEach(ctx context.Context, pieces [][]message.Passage, depth, target int) ([]string, error) {
	targetEach := max(target/len(pieces), smallestLeafTarget)
	texts := make([]string, len(pieces))
	errs := make([]error, len(pieces))
	var group errgroup.Group
	group.SetLimit(t.Concurrency)
	for i, piece := range pieces {
		group.Go(func() error {
			texts[i] = message.Format(piece)
			if pieceTokens := tokens.Estimate(texts[i]); pieceTokens > wholeSourceTokens {
				texts[i], errs[i] = t.fit(ctx, piece, texts[i], depth, sizeFor(targetEach, pieceTokens))
			}
			return nil
		})
	}
	_ = group.Wait()
	return texts, gravest(errs)
}

// gravest prefers an error that concerns more than one source.
func gravest(errs []error) error {
	for _, err := range errs {
		if _, isRejection := errors.AsType[rejection](err); err != nil && !isRejection {
			return err
		}
	}
	return cmp.Or(errs...)
}

// joinSummaries puts the summaries of pieces together, under the last one's closing line.
func joinSummaries(texts []string) string {
	bodies := slices.Clone(texts)
	for i, text := range texts[:len(texts)-1] {
		if at := strings.LastIndex(text, "\n"+message.ExpandHint); at >= 0 && strings.Count(text[at:], "\n") == 1 {
			bodies[i] = text[:at]
		}
	}
	return strings.TrimSpace(strings.Join(bodies, "\n"))
}

func (t *task) count(usage model.Usage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.usage.Add(usage)
}

// credit notes that author wrote a part of the summary.
func (t *task) credit(author string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.authors, author) {
		t.authors = append(t.authors, author)
		slices.Sort(t.authors)
	}
}
