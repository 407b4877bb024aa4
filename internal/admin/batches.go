package admin

import "time"

// Batch is a batch of summaries that was sent, and is not yet collected and deleted.
type Batch struct {
	ID       string    `json:"id"`
	Server   string    `json:"server"`
	Model    string    `json:"model"`
	Requests int       `json:"requests"`
	SentAt   time.Time `json:"sent_at"`
}

func (o Operator) batches() (batches []Batch, err error) {
	records, err := o.State.Batches()
	for _, r := range records {
		batches = append(batches, Batch{ID: r.ID, Server: r.Server, Model: r.Model, Requests: len(r.Keys), SentAt: r.SentAt})
	}
	return batches, err
}
