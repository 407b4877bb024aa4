package claudecode

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lcmd/store"
)

// KeyPrefix starts the key of every project's conversations.
const KeyPrefix = store.ImportedPrefix

// SubagentsSuffix ends the key of the conversation of a branch's subagents. No branch has a colon in its name.
const SubagentsSuffix = store.SubagentsSuffix

// projectHistory is the conversations of one project, the most recent first.
type projectHistory struct {
	record
	// namespace starts their keys, up to the branch.
	namespace     string
	conversations []store.Titled
}

// namespaceOf is empty for a key that is no project's.
func namespaceOf(key string) string {
	rest, isProject := strings.CutPrefix(key, KeyPrefix)
	name, _, hasBranch := strings.Cut(rest, ":")
	if !isProject || !hasBranch {
		return ""
	}
	return key[:len(KeyPrefix)+len(name)+1]
}

// Disk remembers what was seen at each root.
type Disk map[string]*place

func (d Disk) at(root string) *place {
	if d[root] == nil {
		d[root] = inspect(root)
	}
	return d[root]
}

// Catalog says whose the stored conversations are.
type Catalog struct {
	disk      Disk
	histories []*projectHistory
}

// Catalog sorts conversations, which have the most recent first, into projects.
func (d Disk) Catalog(conversations []store.Titled) Catalog {
	c := Catalog{disk: d}
	byNamespace := map[string]*projectHistory{"": {}}
	for _, conversation := range conversations {
		namespace := namespaceOf(conversation.SessionKey)
		h := byNamespace[namespace]
		if h == nil {
			h = &projectHistory{namespace: namespace}
			byNamespace[namespace], c.histories = h, append(c.histories, h)
		}
		h.conversations = append(h.conversations, conversation)
		if h.Kind == "" && IsAbsolute(conversation.Title) {
			h.record = recordIn(conversation.Title)
		}
	}
	return c
}

func (c Catalog) first(passes func(*projectHistory) bool) *projectHistory {
	if i := slices.IndexFunc(c.histories, passes); i >= 0 {
		return c.histories[i]
	}
	return nil
}

func (c Catalog) named(namespace string) *projectHistory {
	return c.first(func(h *projectHistory) bool { return h.namespace == namespace })
}

// historyOf returns the history of what is at a root now, or nil. The surest evidence comes first.
func (c Catalog) historyOf(root string) *projectHistory {
	here := c.disk.at(root)
	for _, passes := range []func(*projectHistory) bool{
		func(h *projectHistory) bool { return h.hasStamp(here.stamp) },
		func(h *projectHistory) bool { return h.root == root && here.continues(h.record) },
		func(h *projectHistory) bool { return h.root == root && here.kind == "" && h.Kind != replaced },
		func(h *projectHistory) bool { return h.root == root && h.Kind == "" && !h.predates(here) },
		func(h *projectHistory) bool { return h.Kind == folder && h.hasStamp(here.folderStamp) },
		// A move to another disk is a copy whose original has gone.
		func(h *projectHistory) bool {
			return here.carriesWorkOf(h.record) && !c.disk.at(h.root).continues(h.record)
		},
		func(h *projectHistory) bool {
			return h.root == "" && h.namespace == Project{Root: root}.plainNamespace()
		},
	} {
		if h := c.first(passes); h != nil {
			return h
		}
	}
	return nil
}

// predates reports whether a history that is known only by its path is surely not that of the place.
// The times of its messages are not trusted alone: Claude Code's transcripts must still be there, and agree.
func (h *projectHistory) predates(here *place) bool {
	isConfirmed := false
	for _, c := range h.conversations {
		if !here.cannotHaveSeen(c.LastSaid) {
			return false
		}
		written, isThere := lastWritten(c.SessionID)
		if isThere && !here.cannotHaveSeen(written) {
			return false
		}
		isConfirmed = isConfirmed || isThere
	}
	return isConfirmed
}

// Turn is work that a transcript records.
type Turn struct {
	Project
	// At is when the turn began, and Written when its transcript last changed.
	At, Written time.Time
	// Joins is the key of a conversation that holds the start of its session, if that is stored.
	Joins string
}

// historyFor returns the history to which a turn belongs. If that is nil, it returns the record of a new one.
func (c Catalog) historyFor(t Turn) (*projectHistory, record) {
	if joined := c.named(namespaceOf(t.Joins)); joined != nil && joined.wasAt(t.Root) {
		return joined, record{}
	}
	here := c.disk.at(t.Root)
	present := c.historyOf(t.Root)
	since := present.sinceOr(here.since())
	isGone := here.kind == "" && present == nil
	beganEarlier := isGone || t.At.Before(since)
	endedEarlier := isGone || beganEarlier && t.Written.Before(since)
	if holder := c.holderAt(t.Root, t.At, present); beganEarlier && holder != nil {
		return holder, record{}
	}
	if !endedEarlier {
		return present, record{}.seenAt(here)
	}
	wasHere := func(h *projectHistory) bool { return h != present && h.wasAt(t.Root) }
	if earlier := cmp.Or(c.holderAt(t.Root, t.Written, present), c.first(wasHere)); earlier != nil {
		return earlier, record{}
	}
	if here.cannotHaveSeen(t.At) && here.cannotHaveSeen(t.Written) {
		return nil, record{root: t.Root, Kind: replaced}
	}
	return present, record{}.seenAt(here)
}

// sinceOr returns when the project began, or else the given time. There may be no project.
func (h *projectHistory) sinceOr(other time.Time) time.Time {
	if h == nil || h.Since.IsZero() {
		return other
	}
	return h.Since
}

// holderAt returns the project, other than the present one, that is known to have had a root at a time.
func (c Catalog) holderAt(root string, at time.Time, present *projectHistory) (holder *projectHistory) {
	for _, h := range c.histories {
		if h == present || !h.wasAt(root) || h.Since.IsZero() || h.Since.After(at) {
			continue
		}
		if holder == nil || h.Since.After(holder.Since) {
			holder = h
		}
	}
	return holder
}

// Namespace returns the start of the keys of a turn's project, and the title for a conversation of it.
// It reports whether the project is on record. If not, the catalog must hold all conversations whose keys start with Prefix.
func (c Catalog) Namespace(t Turn) (namespace, title string, isKnown bool) {
	h, fresh := c.historyFor(t)
	switch {
	case h == nil:
		return c.freeNamespace(t.Project), fresh.title(), false
	case h.root == "":
		return h.namespace, fresh.title(), false
	}
	return h.namespace, h.title(), true
}

func (c Catalog) freeNamespace(p Project) string {
	namespace := p.plainNamespace()
	for attempt := 0; c.named(namespace) != nil; attempt++ {
		namespace = p.markedNamespace(attempt)
	}
	return namespace
}

// IsContested reports whether a root has belonged to a project other than the one that is there now.
func (c Catalog) IsContested(root string) bool { return c.predecessors(root) != nil }

func (c Catalog) predecessors(root string) (all []*projectHistory) {
	present := c.historyOf(root)
	for _, h := range c.histories {
		if h != present && h.wasAt(root) {
			all = append(all, h)
		}
	}
	return all
}

// Retitlings returns new titles, by conversation, for the projects at some roots and for those that are known only by their paths.
func (c Catalog) Retitlings(roots []string) map[int64]string {
	titles := map[int64]string{}
	for _, h := range c.histories {
		if h.Kind != "" || h.root == "" {
			continue
		}
		roots = append(roots, h.root)
		if h.predates(c.disk.at(h.root)) {
			h.retitle(titles, record{root: h.root, Kind: replaced})
		}
	}
	for _, root := range roots {
		if h := c.historyOf(root); h != nil {
			h.retitle(titles, h.seenAt(c.disk.at(root)))
		}
	}
	return titles
}

// retitle leaves other importers' titles alone.
func (h *projectHistory) retitle(titles map[int64]string, r record) {
	title := r.title()
	for _, c := range h.conversations {
		if c.Title != title && IsAbsolute(c.Title) {
			titles[c.ID] = title
		}
	}
}

// IsOutdated reports whether the record of the project at a root lacks more than its latest commit.
func (c Catalog) IsOutdated(root string) bool {
	h := c.historyOf(root)
	if h == nil || h.root == "" {
		return false
	}
	now := h.seenAt(c.disk.at(root))
	now.Tip = h.Tip
	return now.title() != h.title()
}
