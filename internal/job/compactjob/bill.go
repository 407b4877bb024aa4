package compactjob

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"lcmd/internal/config"
	"lcmd/internal/model"
	"lcmd/internal/model/batch"
	"lcmd/internal/model/provider"
)

// account is a model that counts what its ordinary calls cost.
type account struct {
	*provider.Client
	settings config.Model
	// slots keep these calls to LCMD_CONCURRENCY, however many wait for a batch.
	slots *semaphore.Weighted
	// batches is nil unless the model's calls go through it.
	batches *batch.Model

	mu    sync.Mutex
	spent model.Cost
}

func (a *account) Complete(ctx context.Context, request model.Request) (model.Reply, error) {
	if a.slots.Acquire(ctx, 1) != nil {
		return model.Reply{}, context.Cause(ctx)
	}
	defer a.slots.Release(1)
	reply, err := a.Client.Complete(ctx, request)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent.PromptTokens += reply.PromptTokens
	a.spent.ReplyTokens += reply.ReplyTokens
	return reply, err
}

// openAccounts returns the models through which to call those that were connected.
func (r *run) openAccounts(ctx context.Context, connected []model.Model) (models []model.Model, err error) {
	r.accounts = nil
	slots := semaphore.NewWeighted(int64(r.Concurrency))
	for _, m := range connected {
		client, isClient := m.(*provider.Client)
		if !isClient {
			models = append(models, m)
			continue
		}
		a := &account{Client: client, settings: r.settingsOf(client), slots: slots}
		r.accounts = append(r.accounts, a)
		m, err = r.withBatches(ctx, a)
		if err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	return models, nil
}

func (r *run) settingsOf(client *provider.Client) config.Model {
	for _, fallback := range r.Fallbacks {
		if client.Serves(fallback.Options) {
			return fallback
		}
	}
	return r.Model
}

// addBill gives no sum if a model that may cost money has no price, as that would be too low.
func (r *run) addBill(report *Report) {
	if r.DryRun {
		r.estimateBill(report)
		return
	}
	isPriced := true
	for _, a := range r.accounts {
		var batched model.Cost
		if a.batches != nil {
			batched = a.batches.Account().Cost
		}
		report.charge(a.settings.Price, a.spent, batched)
		r.noteBatches(report, a, a.spent)
		wasPaid := a.Doubt() != "" && a.spent.PromptTokens+batched.PromptTokens > 0
		if wasPaid && !a.settings.Price.IsKnown() {
			isPriced = false
		}
	}
	if !isPriced {
		report.Dollars = 0
	}
}

// estimateBill takes the first model that was reached, or else the chosen one, to answer every call.
func (r *run) estimateBill(report *Report) {
	price, isBatched := r.Model.Price, r.UsesBatches()
	if r.accounts != nil {
		first := r.accounts[0]
		price, isBatched = first.settings.Price, r.Batch && first.Batches() != nil
		if !isBatched {
			r.noteBatches(report, first, report.Cost)
		}
	}
	if isBatched {
		report.charge(price, model.Cost{}, report.Cost)
	} else {
		report.charge(price, report.Cost, model.Cost{})
	}
}

func (r *Report) charge(price model.Price, ordinary, batched model.Cost) {
	r.Batched += batched.Calls
	r.Dollars += price.Of(ordinary) + price.InBatch().Of(batched)
}
