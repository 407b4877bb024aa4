package memoryjob

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"lcmd/internal/model"
	"lcmd/internal/text/tokens"
	"lcmd/memoryfile"
)

const answerTokens = 1000

var errNothingFits = errors.New("no part of it fits the model's context; raise LCMD_CONTEXT_WINDOW")

func (n *night) fingerprint(content []byte) string {
	return fmt.Sprintf("%s %x", n.ModelName, sha256.Sum256(content))
}

// review has the model read content, unless it has already, and records its findings.
func (n *night) review(ctx context.Context, o *opened, content []byte) error {
	if n.ModelName == "" || slices.Contains(o.record.Reviewed, n.fingerprint(content)) {
		return nil
	}
	if n.chain == nil {
		models, err := n.Connect(ctx)
		if len(models) == 0 {
			return err
		}
		n.chain = model.NewChain(models, 1)
	}
	split := func(limit int) []memoryfile.Question { return memoryfile.Questions(content, limit, o.masker()) }
	if n.DryRun {
		for _, q := range split(questionTokens(n.chain.Models()[0])) {
			n.usage.Calls++
			n.usage.PromptTokens += tokens.Estimate(memoryfile.Instructions + q.Text)
		}
		return nil
	}
	var findings []memoryfile.Finding
	asked, err := n.chain.Ask(ctx, func(turn *model.Turn) (err error) {
		findings, err = askInParts(ctx, turn, split)
		return err
	})
	n.usage.Add(asked.Usage)
	if err != nil {
		return err
	}
	o.record.Findings = findings
	o.record.Reviewed = []string{n.fingerprint(content)}
	return o.save()
}

// questionTokens is well inside a model's window, as numbered lines take more real tokens than the estimate.
func questionTokens(m model.Model) int {
	return (m.Window() - answerTokens - tokens.Estimate(memoryfile.Instructions)) / 2
}

// askInParts has one model read a whole file, in smaller parts each time that one does not fit.
func askInParts(ctx context.Context, turn *model.Turn, split func(limit int) []memoryfile.Question) ([]memoryfile.Finding, error) {
	for limit := questionTokens(turn.Model()); ; limit /= 2 {
		findings, err := askAll(ctx, turn, split(limit))
		if !errors.Is(err, model.ErrOverflow) {
			return findings, err
		}
		if limit < answerTokens/4 {
			return nil, errNothingFits
		}
	}
}

// askAll asks each question, and once more if its answer is rejected.
func askAll(ctx context.Context, turn *model.Turn, questions []memoryfile.Question) ([]memoryfile.Finding, error) {
	var all []memoryfile.Finding
	for _, q := range questions {
		request := model.Request{System: memoryfile.Instructions, User: q.Text, MaxTokens: answerTokens, Schema: memoryfile.Schema}
		var findings []memoryfile.Finding
		check := func(reply model.Reply) (err error) {
			findings, err = q.Findings(reply.Text)
			return err
		}
		err := turn.Call(ctx, request, check)
		if errors.As(err, &model.Rejection{}) {
			err = turn.Call(ctx, request, check)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, findings...)
	}
	return all, nil
}
