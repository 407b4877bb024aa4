package gitfile

// Destination says where a rewrite of a file would be committed now.
type Destination struct {
	// Repository is the workspace's, if it has one. Why is set if the audit repository would serve instead.
	Repository, Why string
}

// Destination tries all that Preserve checks, and writes nothing. An error means that the history cannot be read.
func (k Keeper) Destination(path string, content []byte) (d Destination, err error) {
	h, err := k.openHistory(path)
	if err != nil {
		return d, err
	}
	defer h.close()
	why := h.missing
	if h.workspace != nil {
		d.Repository = h.workspace.Root
		why = h.workspace.wouldCommit(Edit{Path: h.path, Before: content, After: content}, k)
	}
	if why != nil {
		d.Why = why.Error()
	}
	_, err = h.timeline(repeatDepth)
	return d, err
}

func (r *repository) wouldCommit(edit Edit, k Keeper) error {
	v, err := r.inspect(k.SeenAs)
	if err != nil {
		return err
	}
	names := v.names([]string{edit.Path})
	old, err := v.objects.versions(v.at.commit, names)
	if err != nil {
		return err
	}
	return v.checkFile(names[0], old[0], edit, k.Secrets)
}
