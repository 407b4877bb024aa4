package compaction

import (
	"context"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/summarize"
	"lcmd/internal/text/tokens"
	"lcmd/internal/verify"
	"lcmd/store"
)

// writer writes the summaries of one conversation.
type writer struct {
	*run
	limits limits
	// scope is where its answers are kept among the drafts.
	scope     string
	secrets   knownSecrets
	standings *standings
	keeping   keeping
}

func (r *run) newWriter(ctx context.Context, c store.Conversation, l limits) writer {
	return writer{
		run: r, limits: l, scope: r.scope(c), secrets: r.secretsOf(ctx, c.ID),
		standings: new(standings), keeping: keeping{leafTokens: l.LeafTargetTokens},
	}
}

// result is what came of writing one node's summary.
type result struct {
	summary store.NewSummary
	period  store.Period
	usage   model.Usage
	// stoodIn is set if builtin wrote any of it in the model's place.
	stoodIn bool
	// notes go on to the summary above, which then need not read the messages again.
	notes *summarize.Notes
	// hasStory is set for a stored summary once it is read, if a model wrote it.
	hasStory bool
	err      error
}

func (n *node) finish(res result) {
	n.result = res
	if res.err != nil {
		n.state = failed
		return
	}
	n.state = written
	n.tokens = tokens.Estimate(res.summary.Content)
}

// write reads a node's sources and summarizes them.
func (w writer) write(ctx context.Context, n *node) result {
	if err := context.Cause(ctx); err != nil {
		return result{err: err}
	}
	res := result{summary: store.NewSummary{ID: store.NewSummaryID()}}
	read := w.readMessages
	if n.depth > 0 {
		read = w.readSummaries
	}
	passages, err := read(ctx, n, &res)
	if err != nil {
		return result{err: err}
	}
	t := &task{writer: w, sources: sourceIDs(res.summary.Sources), files: res.summary.FileIDs}
	text, err := t.summarize(ctx, n, passages)
	if err != nil {
		return result{usage: t.usage, err: err}
	}
	res.summary.Content = verify.Defuse(text)
	res.summary.Model = strings.Join(t.authors, "+")
	res.usage = t.usage
	res.stoodIn = t.stoodIn
	res.notes = t.notes
	if res.summary.Model == LedgerOnly {
		// Where a release records no model, it would pass for builtin's, and be repaired.
		res.err = t.fatal(w.settle(res.summary.Content, res.summary.ID))
	}
	return res
}

func (r *run) readMessages(ctx context.Context, n *node, res *result) ([]message.Passage, error) {
	passages := make([]message.Passage, 0, len(n.messages)*5/4)
	var files store.FileIDs
	leaf := &res.summary
	leaf.Sources = make([]store.Ref, 0, len(n.messages))
	err := r.Store.EachMessage(ctx, n.messages, func(m store.Message) {
		res.period.Include(m.At)
		leaf.Sources = append(leaf.Sources, store.Ref{MessageID: m.ID})
		files.Scan(m.Content.Head)
		for _, passage := range r.reader.Message(m) {
			passages = append(passages, passage)
			files.Scan(passage.Text)
		}
	})
	leaf.FileIDs = files.List()
	return passages, err
}

func (r *run) readSummaries(ctx context.Context, n *node, res *result) ([]message.Passage, error) {
	var files store.FileIDs
	condensed := &res.summary
	var passages []message.Passage
	for _, source := range n.sources {
		summary := store.Summary{Content: source.summary.Content, Period: source.period}
		if source.state == stored {
			var err error
			summary, err = r.Store.Summary(ctx, source.id)
			if err != nil {
				return nil, err
			}
			source.hasStory = hasStory(summary)
		}
		res.period.Include(summary.Earliest, summary.Latest)
		condensed.Sources = append(condensed.Sources, store.Ref{SummaryID: source.id})
		condensed.SourceDigests = append(condensed.SourceDigests, store.Digest(summary.Content))
		passages = append(passages, r.reader.Summary(summary))
		files.Scan(summary.Content)
	}
	condensed.FileIDs = files.List()
	return passages, nil
}
