package ingest

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/ingest/transcript"
	"lcmd/store"
	"lcmd/store/intake"
)

// earlierSuffix ends the key of the conversation that takes a branch's late arrivals.
const earlierSuffix = ":earlier"

// A turn that is this much older than a conversation's start would pass for recent at its end.
const lateArrival = time.Hour

// workplace is where a session is at work.
type workplace struct {
	// Dir is the first working directory. The agent's later ones do not change its project.
	Dir string `json:"dir,omitempty"`
	// Branch is that of the present turn.
	Branch string `json:"branch,omitempty"`
}

// router finds the conversations for the messages of one session.
type router struct {
	*run
	source   *source
	existing *existingRows
	workplace

	// The destinations so far. In a project they last for one turn, of the agent and of its subagents.
	own, side *intake.Destination
	isIgnored bool
	// resets is that of the messages for which own was made.
	resets int
	// root is that of the project if Dir does not lead there. It is nil until that is asked for.
	root *string
	// joins is the key of the conversation that holds the session's start. It is nil until that is asked for.
	joins *string
}

func (r *run) newRouter(s *source, from workplace) *router {
	// A subagent starts wherever its session has gone by then.
	if _, isSubagent := s.parentSession(); isSubagent && from.Dir == "" {
		from.Dir = transcript.First(s.mainTranscript()).Dir
	}
	return &router{run: r, source: s, workplace: from}
}

// route returns nil for a message whose session key is ignored.
func (r *router) route(ctx context.Context, number int, m *transcript.Message) *intake.Destination {
	if m.Format.InProjects {
		return r.routeToProject(ctx, m)
	}
	if r.own == nil || r.existing == nil && m.Resets != r.resets {
		r.openSession(m)
	}
	switch {
	case r.isIgnored:
		return nil
	case r.existing != nil && !r.existing.continuesWith(number, m):
		return r.side
	}
	return r.own
}

func (r *router) routeToProject(ctx context.Context, m *transcript.Message) *intake.Destination {
	r.Dir = cmp.Or(r.Dir, m.Dir)
	// A turn stays in one conversation, even if it checks out another branch.
	startsTurn := m.Role == store.RoleUser && !m.BySubagent
	if m.Format.MayOmitBranch && (startsTurn || r.Branch == "") {
		m.Branch = r.branchOf(r.sessionDir(ctx, m), m)
	}
	if startsTurn || r.Branch == "" && m.Branch != "" {
		r.Branch = cmp.Or(m.Branch, r.Branch)
		r.own, r.side = nil, nil
	}
	if m.BySubagent && r.side == nil {
		r.side = r.projectDestination(r.turnOf(ctx, m), claudecode.SubagentsSuffix, m.Session)
	}
	if !m.BySubagent && r.own == nil {
		r.own = r.projectDestination(r.turnOf(ctx, m), "", m.Session)
	}
	switch {
	case r.isIgnored:
		return nil
	case m.BySubagent:
		return r.side
	}
	return r.own
}

func (r *router) locatedRoot(ctx context.Context, m *transcript.Message) string {
	if r.root == nil {
		r.root = new(r.locate(ctx, r.source, site{r.Dir, r.Branch, m.Checkout}))
	}
	return *r.root
}

// sessionDir returns the working directory itself, where Dir only stands in for it.
func (r *router) sessionDir(ctx context.Context, m *transcript.Message) string {
	if m.Checkout.DirHash == "" {
		return r.Dir
	}
	return cmp.Or(r.locatedRoot(ctx, m), r.Dir)
}

func (r *router) turnOf(ctx context.Context, m *transcript.Message) claudecode.Turn {
	turn := claudecode.Turn{Project: r.projects.of(r.source.Session, r.workplace), At: m.At, Written: r.source.info.ModTime()}
	if root := r.locatedRoot(ctx, m); root != "" {
		turn.Root = r.projects.find(root).Root
	}
	r.visited[turn.Root] = true
	if r.joins == nil {
		r.joins = new("")
		if r.catalog.IsContested(turn.Root) {
			r.joins = new(r.sessionStart(ctx, r.source))
		}
	}
	turn.Joins = *r.joins
	return turn
}

func (r *router) projectDestination(turn claudecode.Turn, suffix, session string) *intake.Destination {
	namespace, title, isKnown := r.catalog.Namespace(turn)
	r.isIgnored = slices.ContainsFunc(append(turn.Keys(), namespace+turn.Branch), r.ignores)
	if isKnown {
		return &intake.Destination{KeyPrefix: namespace, Choose: func(known []store.Titled) store.Titled {
			return chooseConversation(known, namespace+turn.Branch, suffix, session, title, turn.At)
		}}
	}
	// A new project gets its keys under the write lock, as another may be after the same ones.
	return &intake.Destination{KeyPrefix: turn.Prefix(), Choose: func(known []store.Titled) store.Titled {
		namespace, title, _ := r.disk.Catalog(known).Namespace(turn)
		return chooseConversation(known, namespace+turn.Branch, suffix, session, title, turn.At)
	}}
}

func chooseConversation(known []store.Titled, key, suffix, session, title string, at time.Time) store.Titled {
	find := func(key string) store.Titled {
		c := store.Titled{Conversation: store.Conversation{SessionID: session, SessionKey: key}}
		if i := slices.IndexFunc(known, func(c store.Titled) bool { return c.SessionKey == key && !c.Archived }); i >= 0 {
			c = known[i]
		}
		if !claudecode.IsAbsolute(c.Title) {
			c.Title = title
		}
		return c
	}
	c := find(key + suffix)
	if suffix == "" && c.ID != 0 && c.Started.Sub(at) > lateArrival && c.LastSaid.Sub(at) > lateArrival {
		return find(c.SessionKey + earlierSuffix)
	}
	return c
}

// openSession makes the destinations of a session that has a conversation to itself.
func (r *router) openSession(m *transcript.Message) {
	if r.existing == nil {
		r.openOwn(m)
		return
	}
	holder := r.existing.holder.Conversation
	r.isIgnored = r.ignores(holder.Name())
	r.own = sessionDestination(store.Titled{Conversation: holder}, func(known store.Titled) bool { return known.ID == holder.ID })
	r.own.Watched = holder.ID
	r.own.LastSeq = r.existing.lastSeq
	missed := store.Titled{
		Conversation: store.Conversation{SessionID: m.Session + ":missed"},
		Title:        "Messages that " + holder.Name() + " lacks",
	}
	r.side = sessionDestination(missed, func(known store.Titled) bool { return !known.Imported() })
}

// openOwn makes the destination of a session that no other program has stored.
// What follows a reset gets a conversation of its own, lest a gateway that adopts it bring back what the user has cleared.
func (r *router) openOwn(m *transcript.Message) {
	listing := r.listingOf(m)
	c := store.Conversation{SessionID: cmp.Or(listing.First, m.Session), SessionKey: listing.Key, Archived: listing.HasEnded}
	r.isIgnored = r.ignores(c.Name())
	r.resets = m.Resets
	var since time.Time
	if m.Resets > 0 {
		since = m.At.Truncate(time.Second)
	}
	hasOurKey := m.Format.KeyPrefix != ""
	r.own = sessionDestination(store.Titled{Conversation: c}, func(known store.Titled) bool {
		// A key that we make names its format. One that the gateway gives may have changed.
		return !known.Imported() && !known.Started.Before(since) && (!hasOurKey || known.SessionKey == c.SessionKey)
	})
	if m.Format.OfGateway {
		r.own.Succeeds = cmp.Or(listing.Changed, m.At)
	}
}

// sessionDestination leads to the first conversation of c's session that fits, or else to c.
func sessionDestination(c store.Titled, fits func(store.Titled) bool) *intake.Destination {
	return &intake.Destination{SessionID: c.SessionID, Choose: func(known []store.Titled) store.Titled {
		if i := slices.IndexFunc(known, fits); i >= 0 {
			return known[i]
		}
		return c
	}}
}

// listingOf returns what is known of a message's session. Even its key may be empty.
func (r *router) listingOf(m *transcript.Message) transcript.Listing {
	switch {
	case m.IsFromAgentDatabase():
		return m.Listing
	case m.Format.ListingsIn == nil:
		return transcript.Listing{Key: m.Format.KeyPrefix + m.Session}
	}
	folder := filepath.Dir(r.source.Transcript)
	if r.listings[folder] == nil {
		r.listings[folder] = m.Format.ListingsIn(folder)
	}
	return r.listings[folder][m.Session]
}
