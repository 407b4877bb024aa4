package brief

import (
	"context"
	"math"
	"slices"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/sessionkey"
	"lcmd/store"
)

const (
	// The recent sessions are looked for in so many conversations.
	recentConversations = 8
	mostIncluded        = 4
	// In a hurry, so many new messages are read of a conversation that is told in full, and so many of any other.
	hurriedInFull, hurriedInBrief = 600, 48
)

// stay is a visit with its conversation.
type stay struct {
	*visit
	in store.Conversation
}

func (s stay) branch() string {
	_, branch := s.in.Place()
	return branch
}

// past is what a briefing draws on. Each list has the latest first.
type past struct {
	// stays are those of the project.
	stays []stay
	// included has the last stay in each of the other conversations that were asked for.
	included []stay
	// hasGap is set if some of the branch's history has not been read.
	hasGap bool
	// isOutdated is that of the project's History.
	isOutdated bool
}

// survey brings the index up to date where a briefing is most likely to need it.
func (r *reader) survey(ctx context.Context, request Request) (p past, err error) {
	project, err := request.Project.History(ctx, r.content.DB)
	if err != nil {
		return p, err
	}
	p.isOutdated = project.IsOutdated
	included, err := r.includedConversations(ctx, request, project.Conversations)
	if err != nil {
		return p, err
	}
	own := slices.DeleteFunc(project.Conversations, func(c store.Conversation) bool { return r.isLeftOut(c, &request.Project) })
	isNewBranch := !slices.ContainsFunc(own, request.isOnBranch)
	for i, c := range own {
		o := r.index.Outlines[c.ID]
		isOnBranch := request.isOnBranch(c)
		if isOnBranch || i < recentConversations || o == nil && !request.IsHurried {
			o, err = r.update(ctx, c.ID, request.mostRead(isOnBranch || isNewBranch && i == 0))
		}
		if err != nil {
			return p, err
		}
		p.stays = append(p.stays, staysIn(c, o)...)
		p.hasGap = p.hasGap || isOnBranch && o.hasGap
	}
	slices.SortStableFunc(p.stays, latestFirst)
	p.included, err = r.lastStays(ctx, included)
	return p, err
}

// lastStays returns the last stay in each of the conversations, of which it reads only the end.
func (r *reader) lastStays(ctx context.Context, conversations []store.Conversation) (last []stay, err error) {
	for _, c := range conversations {
		o, err := r.update(ctx, c.ID, hurriedInFull/len(conversations))
		if err != nil {
			return nil, err
		}
		if stays := staysIn(c, o); stays != nil {
			last = append(last, slices.MinFunc(stays, latestFirst))
		}
	}
	return last, nil
}

func (q Request) isOnBranch(c store.Conversation) bool {
	_, branch := c.Place()
	return branch == q.Project.Branch
}

func (q Request) mostRead(isToldInFull bool) int {
	switch {
	case !q.IsHurried:
		return math.MaxInt32
	case isToldInFull:
		return hurriedInFull
	}
	return hurriedInBrief
}

func latestFirst(a, b stay) int { return b.Last.Compare(a.Last) }

// staysIn returns those in which something was said, the one that was stored last first. o may be nil.
func staysIn(c store.Conversation, o *outline) (stays []stay) {
	if o == nil {
		return nil
	}
	for _, v := range slices.Backward(o.Visits) {
		if len(v.Talk)+len(v.Work)+len(v.Plans) > 0 {
			stays = append(stays, stay{v, c})
		}
	}
	return stays
}

func (r *reader) isLeftOut(c store.Conversation, project *claudecode.Project) bool {
	return c.Archived || c.IsOfSubagents() || claudecode.IsIgnored(c, project, r.Ignore)
}

// includedConversations returns the most recent of the other conversations that were asked for.
func (r *reader) includedConversations(ctx context.Context, request Request, own []store.Conversation) ([]store.Conversation, error) {
	if request.Include == nil {
		return nil, nil
	}
	all, err := r.content.DB.Titles(ctx, "")
	var included []store.Conversation
	for _, c := range all {
		isAskedFor := slices.ContainsFunc(request.Include, func(p sessionkey.Pattern) bool { return p.Matches(c.SessionKey) })
		if isAskedFor && len(included) < mostIncluded && !r.isLeftOut(c.Conversation, nil) && !slices.Contains(own, c.Conversation) {
			included = append(included, c.Conversation)
		}
	}
	return included, err
}

// sessionNamed returns the id of the session that is being briefed, or "" if that has no history or may be one of several.
func (p past) sessionNamed(request Request) string {
	var starting []string
	for _, s := range p.stays {
		switch {
		case s.ID == request.Session:
			return s.ID
		case !request.IsHurried && sessionkey.StartsID(request.Session, s.ID) && !slices.Contains(starting, s.ID):
			starting = append(starting, s.ID)
		}
	}
	if len(starting) != 1 {
		return ""
	}
	return starting[0]
}
