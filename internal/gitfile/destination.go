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
	if h.workspace != nil {
		d.Repository = h.workspace.Root
	}
	unchanged := Edit{Path: h.path, Before: content, After: content}
	j := &job{history: h, keeper: k, edits: []Edit{unchanged}, paths: []string{h.path}}
	if _, _, why := j.inspectWorkspace(); why != nil {
		d.Why = why.Error()
	}
	_, err = h.timeline(repeatDepth)
	return d, err
}
