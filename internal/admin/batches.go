package admin

import "time"

// Batch is a batch of summaries that was sent, and is not yet collected and deleted.
type Batch struct {
	// ID is empty until the server has confirmed the batch.
	ID       string    `json:"id"`
	Server   string    `json:"server"`
	Model    string    `json:"model"`
	Requests int       `json:"requests"`
	SentAt   time.Time `json:"sent_at"`
	// Collected is set if only its deletion is left to do.
	Collected bool `json:"collected,omitempty"`
	// Abandoned is set if no model in the settings uses its server.
	Abandoned bool `json:"abandoned,omitempty"`
}

func (o Operator) batches() (batches []Batch, err error) {
	records, err := o.State.Batches()
	for _, r := range records {
		batches = append(batches, Batch{
			ID: r.ID, Server: r.Server, Model: r.Model, Requests: r.Requests,
			SentAt: r.SentAt.UTC().Truncate(time.Second), Collected: r.IsCollected, Abandoned: !o.CanCollect(r),
		})
	}
	return batches, err
}
