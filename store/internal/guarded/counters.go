package guarded

import "lcmd/store/internal/tables"

// Counters are the columns of a summary that follow from its lineage.
type Counters struct {
	tables.Period
	Depth, Descendants, DescendantTokens, MessageTokens int
}

// Absorb adds a source summary of the given size.
func (c *Counters) Absorb(source Counters, size int) {
	c.Include(source.Earliest, source.Latest)
	c.Depth = max(c.Depth, source.Depth+1)
	c.Descendants += source.Descendants + 1
	c.DescendantTokens += size + source.DescendantTokens
	c.MessageTokens += source.MessageTokens
}
