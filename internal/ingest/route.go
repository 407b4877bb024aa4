package ingest

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/internal/host/claudecode"
	"lcmd/store"
	"lcmd/store/intake"
)

// earlierSuffix ends the key of the conversation that takes a branch's late arrivals.
const earlierSuffix = ":earlier"

// A turn that is this much older than a conversation's start would pass for recent at its end.
const lateArrival = time.Hour

// workplace is where a Claude Code session is at work.
type workplace struct {
	// Dir is the first working directory. The agent's later ones do not change its project.
	Dir string `json:"dir,omitempty"`
	// Branch is that of the present turn.
	Branch string `json:"branch,omitempty"`
}

// router finds the conversations for the messages of one session.
type router struct {
	*run
	source  *source
	custody *custody
	workplace

	// The destinations so far. Claude Code's last for one turn, of the agent and of its subagents.
	own, side *intake.Destination
	isIgnored bool
	// joins is the key of the conversation that holds the session's start. It is nil until that is asked for.
	joins *string
}

// route returns nil for a message whose session key is ignored.
func (r *router) route(ctx context.Context, number int, e *entry) *intake.Destination {
	if e.format == claudeCode {
		return r.routeToProject(ctx, e)
	}
	if r.own == nil {
		r.openSession(e)
	}
	switch {
	case r.isIgnored:
		return nil
	case r.custody != nil && !r.custody.continuesWith(number, e):
		return r.side
	}
	return r.own
}

func (r *router) routeToProject(ctx context.Context, e *entry) *intake.Destination {
	r.Dir = cmp.Or(r.Dir, e.dir)
	// A turn stays in one conversation, even if it checks out another branch.
	if e.isPrompt() && !e.bySubagent || r.Branch == "" && e.branch != "" {
		r.Branch, r.own, r.side = cmp.Or(e.branch, r.Branch), nil, nil
	}
	to, suffix := &r.own, ""
	if e.bySubagent {
		to, suffix = &r.side, claudecode.SubagentsSuffix
	}
	if *to == nil {
		*to = r.projectDestination(r.turnOf(ctx, e), suffix, e.session)
	}
	if r.isIgnored {
		return nil
	}
	return *to
}

func (r *router) turnOf(ctx context.Context, e *entry) claudecode.Turn {
	turn := claudecode.Turn{Project: r.projects.of(r.source.Session, r.workplace), At: e.at, Written: r.source.info.ModTime()}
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

// projects remembers the project of each directory.
type projects map[string]claudecode.Project

func (known projects) find(dir string) claudecode.Project {
	p, ok := known[dir]
	if !ok {
		p = claudecode.Find(dir)
		known[dir] = p
	}
	return p
}

// of returns a session's project and branch. The transcript decides, so that a
// hook and a later import agree, unless it was plainly written somewhere else.
func (known projects) of(s Session, w workplace) claudecode.Project {
	if w.Dir != "" && !claudecode.IsAbsolute(w.Dir) {
		w.Dir = filepath.Join(cmp.Or(s.Dir, filepath.Dir(s.Transcript)), w.Dir)
	}
	p := known.find(cmp.Or(w.Dir, s.Dir, filepath.Dir(s.Transcript)))
	if s.Dir == "" {
		p.Branch = cmp.Or(w.Branch, claudecode.NoBranch)
		return p
	}
	if here := known.find(s.Dir); here.Root != p.Root && !claudecode.IsFiledUnder(s.Transcript, w.Dir) {
		if p = here; here.Branch != claudecode.NoBranch {
			return here
		}
	}
	p.Branch = cmp.Or(w.Branch, p.Branch)
	return p
}

// openSession makes the destinations of a session that has a conversation to itself.
func (r *router) openSession(e *entry) {
	c := store.Conversation{SessionID: e.session}
	switch {
	case r.custody != nil:
		c = r.custody.holder.Conversation
	case e.format == claudeLCM:
		c.SessionKey = "claude-lcm:" + e.session
	default:
		c.SessionKey = r.sessionKeys.of(r.source.Transcript, e.session)
	}
	r.isIgnored = r.ignores(c.Name())
	r.own = sessionDestination(c, "")
	if r.custody != nil {
		r.own.Watched, r.own.LastSeq = c.ID, r.custody.lastSeq
		r.side = sessionDestination(store.Conversation{SessionID: e.session + ":missed"}, "Messages that "+c.Name()+" lacks")
	}
}

// sessionDestination leads to c or, if that has no ID, to a conversation of its session outside the projects.
func sessionDestination(c store.Conversation, title string) *intake.Destination {
	return &intake.Destination{SessionID: c.SessionID, Choose: func(known []store.Titled) store.Titled {
		for _, k := range known {
			if k.ID == c.ID || c.ID == 0 && !k.Imported() && (k.SessionKey == c.SessionKey || !strings.HasPrefix(c.SessionKey, "claude-lcm:")) {
				return k
			}
		}
		return store.Titled{Conversation: c, Title: title}
	}}
}

// sessionKeys holds, by folder and session id, the keys in OpenClaw's sessions.json.
type sessionKeys map[string]map[string]string

// of is empty for a session that is not listed. The gateway gives such a conversation its key when it meets the session.
func (known sessionKeys) of(transcript, session string) string {
	dir := filepath.Dir(transcript)
	if known[dir] == nil {
		known[dir] = map[string]string{}
		index, _ := os.ReadFile(filepath.Join(dir, "sessions.json")) // most folders have none
		for key, entry := range gjson.ParseBytes(index).ForEach {
			if strings.HasPrefix(key.Str, "agent:") {
				known[dir][entry.Get("sessionId").Str] = key.Str
			}
		}
	}
	return known[dir][session]
}
