package ingest

// GrownIDs returns the conversations that gained messages, or nil if none did.
func (r Report) GrownIDs() (ids []int64) {
	if r.DryRun {
		return nil
	}
	for _, c := range r.Conversations {
		ids = append(ids, c.ID)
	}
	return ids
}
