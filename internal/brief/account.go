package brief

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/summarize"
)

// depth is how fully a session is told.
type depth struct {
	// lead is the tokens that are sure to be quoted of its first request and of its last exchange, and work those for its work.
	lead, work int
	// weight is its claim on the room that is left.
	weight int
	// reach is how many bytes are read of its newest talk, and of its work, which bounds the time.
	reach int
}

var (
	// depths are those of the sessions in their order, and so say how many are told.
	depths = []depth{
		{lead: 60, work: 320, weight: 12, reach: 64_000},
		{lead: 30, work: 90, weight: 7, reach: 32_000},
		{lead: 24, work: 70, weight: 6, reach: 24_000},
		{lead: 16, weight: 5, reach: 12_000},
		{lead: 16, weight: 5, reach: 12_000},
	}
	depthOfOwn      = depth{lead: 100, work: 400, weight: 40, reach: 100_000}
	depthOfIncluded = depth{lead: 40, weight: 6, reach: 20_000}
)

// account tells one session: what was asked and concluded, from its first request to its last reply, and then its work.
type account struct {
	*section
	depth depth
	notes *summarize.Notes
	// course is where in the section the quotes from the notes belong.
	course int
	// labels has those of the messages that open and end it, in place of their speakers'.
	labels map[int64]string
}

// tell reads the stays of one session, oldest first.
func (w *writer) tell(ctx context.Context, title string, d depth, stays ...stay) (*account, error) {
	var passages []message.Passage
	for _, s := range stays {
		some, err := w.readStay(ctx, s, d.reach/len(stays), d.work > 0)
		if err != nil {
			return nil, err
		}
		passages = append(passages, some...)
	}
	a := &account{section: newSection(title + ": " + w.describe(stays)), depth: d, labels: map[int64]string{}}
	if err := w.addBeginning(ctx, a, stays[0]); err != nil {
		return nil, err
	}
	a.course = len(a.lines)
	a.notes = summarize.Read(passages, nil)
	entries := ledger.Of(passages)
	if last := stays[len(stays)-1]; w.past.endOf(last) != last {
		a.add(state, "It then continued "+w.where(w.past.endOf(last).branch())+".")
	}
	a.markEnding(entries.Statements, passages)
	switch first := stays[0]; {
	case first.followsGap:
		a.labels[first.Opening] = "user"
	case a.course > 0:
		a.labels[first.Opening] = "first request here"
	default:
		a.labels[first.Opening] = "first request"
	}
	a.addWork(entries.Work, w.Project.Root)
	return a, nil
}

// describe names a session with its branches and times.
func (w *writer) describe(stays []stay) string {
	var places []string
	for _, s := range stays {
		if s.in.Imported() {
			places = append(places, w.where(s.branch()))
		}
	}
	first, last := stays[0].First.In(w.Zone), stays[len(stays)-1].Last.In(w.Zone)
	until := last.Format("2006-01-02 15:04 MST")
	if w.day(first) == w.day(last) {
		until = last.Format("15:04 MST")
	}
	return fmt.Sprintf("%s, %s to %s", strings.TrimSpace(nameOf(stays[0].Session)+" "+strings.Join(slices.Compact(places), ", then ")),
		first.Format("2006-01-02 15:04"), until)
}

// addBeginning quotes the first request of a session that began on another branch.
func (w *writer) addBeginning(ctx context.Context, a *account, s stay) error {
	first := w.past.beginningOf(s)
	if first == s {
		return nil
	}
	opening, err := w.opening(ctx, first, 2*a.depth.lead)
	if opening != "" {
		a.add(state, "It began "+onBranch(first.branch())+" with: "+opening)
	}
	return err
}

// markEnding labels the last thing that the user said, and the last that the assistant said after it.
func (a *account) markEnding(statements []ledger.Statement, passages []message.Passage) {
	if len(statements) > 0 {
		last := statements[len(statements)-1]
		passages = passages[last.Passage+1:]
		a.labels[last.MessageID] = last.Label()
	}
	for _, p := range slices.Backward(passages) {
		switch p.Kind {
		case message.Assistant:
			a.labels[p.MessageID] = "last reply"
			return
		case message.ToolCall:
			a.add(state, "Its record ends in the middle of that work.")
			return
		}
	}
	if len(statements) > 0 {
		a.add(state, "No reply to that is recorded.")
	}
}

// addWork gives the files, commits, checks and tasks, with the paths from the project's root.
func (a *account) addWork(done ledger.Work, root string) {
	if a.depth.work == 0 {
		return
	}
	done.Actions = withoutFailures(done.Actions)
	if a.depth.work < depths[0].work {
		// Later sessions have outdated these.
		done.Actions, done.Checks = nil, nil
	}
	done.Files = filesIn(root, done.Files)
	for text := range strings.Lines(done.Render(a.depth.work)) {
		a.add(work, text)
	}
}

// filesIn gives the paths from the root. Of a session that worked there it leaves out the scratch files
// elsewhere: those that were deleted, and those in hidden folders, where hosts keep their plans.
func filesIn(root string, files []ledger.File) (kept []ledger.File) {
	hasWorkedInRoot := false
	for _, file := range files {
		relative, isInside := strings.CutPrefix(file.Path, root+"/")
		hasWorkedInRoot = hasWorkedInRoot || isInside
		isScratch := path.IsAbs(relative) && (file.Change == ledger.Deleted || strings.Contains(path.Dir(relative), "/."))
		if !isScratch {
			file.Path = relative
			file.From = strings.TrimPrefix(file.From, root+"/")
			kept = append(kept, file)
		}
	}
	if !hasWorkedInRoot {
		return files
	}
	return kept
}
