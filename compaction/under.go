package compaction

import (
	"context"

	"lcmd/store"
)

// eachMessageUnder visits the original messages that a node stands for, in order, and holds one at a time.
// The node may be stored, or written in this run, or still being written.
func (r *run) eachMessageUnder(ctx context.Context, n *node, visit func(store.Message)) error {
	switch {
	case n.messages != nil:
		return r.Store.EachMessage(ctx, n.messages, visit)
	case n.sources == nil:
		return r.Store.EachMessageUnder(ctx, n.id, visit)
	}
	for _, source := range n.sources {
		if err := r.eachMessageUnder(ctx, source, visit); err != nil {
			return err
		}
	}
	return nil
}
