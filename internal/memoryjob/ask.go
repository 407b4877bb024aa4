package memoryjob

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"lcmd/internal/model/provider"
	"lcmd/internal/text/tokens"
	"lcmd/memoryfile"
)

const answerTokens = 1000

// errLimit means that the run's limit on tokens stopped a review. That is no fault.
var errLimit = errors.New("LCMD_MAX_TOKENS was reached")

// Usage counts model calls and their tokens.
type Usage struct {
	Calls        int `json:"calls"`
	PromptTokens int `json:"prompt_tokens"`
	ReplyTokens  int `json:"reply_tokens"`
}

func (n *night) fingerprint(content []byte) string {
	return fmt.Sprintf("%s %x", n.ModelName, sha256.Sum256(content))
}

// review has the model read content, unless it has already, and records its findings.
func (n *night) review(ctx context.Context, o *opened, content []byte) error {
	if n.ModelName == "" || slices.Contains(o.record.Reviewed, n.fingerprint(content)) {
		return nil
	}
	models, err := n.Connect(ctx)
	for _, model := range models {
		if err = n.outages[model]; err == nil {
			err = n.reviewWith(ctx, model, o, content)
		}
		if err == nil || errors.Is(err, errLimit) {
			break
		}
	}
	return err
}

func (n *night) reviewWith(ctx context.Context, model *provider.Client, o *opened, content []byte) (err error) {
	// Numbered lines take more real tokens than the estimate, so start well inside the window.
	var findings []memoryfile.Finding
	for limit := (model.Window() - answerTokens - tokens.Estimate(memoryfile.Instructions)) / 2; ; limit /= 2 {
		var overflow bool
		if findings, overflow, err = n.askAll(ctx, model, memoryfile.Questions(content, limit, o.masker())); err != nil || n.DryRun {
			return err
		}
		if !overflow {
			break
		}
		if limit < answerTokens/4 {
			return errors.New("no part of it fits the model's context; raise LCMD_CONTEXT_WINDOW")
		}
	}
	o.record.Findings, o.record.Reviewed = findings, []string{n.fingerprint(content)}
	return o.save()
}

func (n *night) askAll(ctx context.Context, model *provider.Client, questions []memoryfile.Question) (all []memoryfile.Finding, overflow bool, err error) {
	for _, q := range questions {
		request := provider.Request{System: memoryfile.Instructions, User: q.Text, MaxTokens: answerTokens, Schema: memoryfile.Schema}
		size := tokens.Estimate(request.System + request.User)
		if n.DryRun {
			n.usage.Calls, n.usage.PromptTokens = n.usage.Calls+1, n.usage.PromptTokens+size
			continue
		}
		const attempts = 2
		for range attempts {
			reply, outage := model.Complete(ctx, request)
			n.outages[model] = outage
			n.usage.PromptTokens += reply.PromptTokens
			n.usage.ReplyTokens += reply.ReplyTokens
			if outage != nil || reply.Overflow {
				return nil, reply.Overflow, outage
			}
			if reply.OverBudget {
				return nil, false, errLimit
			}
			n.usage.Calls++
			if reply.Failure != "" {
				return nil, false, errors.New(reply.Failure)
			}
			var findings []memoryfile.Finding
			if findings, err = q.Findings(reply.Text); err == nil {
				all = append(all, findings...)
				break
			}
		}
		if err != nil {
			return nil, false, err
		}
	}
	return all, false, nil
}
