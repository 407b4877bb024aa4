package recall

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/search"
	"lcmd/internal/text/markup"
	"lcmd/internal/text/prose"
	"lcmd/internal/verify"
)

//go:embed instructions.txt
var instructions string

// DefaultAnswerTokens is the longest answer, as in lossless-claw.
const DefaultAnswerTokens = 2000

// Question is something to find out. Only Prompt is required.
type Question struct {
	Selection
	Prompt string
	// Query holds the words to search for, if not those of Prompt.
	Query string
	// Role, if set, confines the search to what that role wrote.
	Role string
	// SummaryIDs confines the search to what these stand for.
	SummaryIDs []string
	// SourceTokens bounds what the model reads, and AnswerTokens what comes back. 0 is the default.
	SourceTokens, AnswerTokens int
	// Patience, if positive, is how long the models get.
	Patience time.Duration
}

func (q Question) check() error {
	const longest = 16_000
	switch {
	case strings.TrimSpace(q.Prompt) == "":
		return badRequest("the question is empty")
	case len(q.Prompt)+len(q.Query) > longest:
		return badRequest("the question has %d bytes, and %d are allowed", len(q.Prompt)+len(q.Query), longest)
	case min(q.SourceTokens, q.AnswerTokens) < 0:
		return badRequest("a number of tokens cannot be negative")
	}
	return nil
}

// Answer is a model's answer with its sources, or else the best passages.
type Answer struct {
	Answer string `json:"answer"`
	Model  string `json:"model,omitempty"`
	// Cited are the ids in Answer. Each is that of a passage which the model was given.
	Cited []string `json:"cited_ids"`
	// Passages are those cited, or the best if there are none.
	Passages     []search.Hit `json:"passages"`
	SourceTokens int          `json:"source_tokens"`
	// Truncated is set if the budget left passages out.
	Truncated bool `json:"truncated"`
	// Note says why there is no answer, or what was taken out of it.
	Note string `json:"note,omitempty"`
	// ByMeaning is set if vectors had a part in the search, and SearchNote says why they could not.
	ByMeaning  bool   `json:"by_meaning,omitempty"`
	SearchNote string `json:"search_note,omitempty"`
	// Failure is the error of a model that was configured but could not answer.
	Failure error `json:"-"`
}

// Ask searches, and has the configured model answer from what it found. All of that is masked.
func (l *Library) Ask(ctx context.Context, q Question) (Answer, error) {
	evidence, err := l.Gather(ctx, q)
	if err != nil {
		return Answer{}, err
	}
	return evidence.Answer(ctx), nil
}

// Evidence is a question with the passages that bear on it. It needs the Library no longer.
type Evidence struct {
	question Question
	found    search.Hits
	models   model.Options
}

// Gather is the first half of Ask.
func (l *Library) Gather(ctx context.Context, q Question) (Evidence, error) {
	l = l.orMasked()
	err := q.check()
	if err != nil {
		return Evidence{}, err
	}
	q.SourceTokens = cmp.Or(q.SourceTokens, l.MaxTokens)
	q.AnswerTokens = cmp.Or(q.AnswerTokens, DefaultAnswerTokens)
	if !l.Models.Chosen.IsBuiltin() && !q.namesSessions() && q.SummaryIDs == nil {
		l, err = l.sendable(ctx)
		if err != nil {
			return Evidence{}, err
		}
	}
	found, err := l.findPassages(ctx, q)
	if err != nil {
		return Evidence{}, err
	}
	known, err := l.secretsAmong(ctx, found.Hits)
	if err != nil {
		return Evidence{}, err
	}
	q.Prompt = known.Hide(q.Prompt)
	return Evidence{q, found, l.Models}, nil
}

// Answer is the second half, which waits for the model.
func (e Evidence) Answer(ctx context.Context) Answer {
	q, found := e.question, e.found.Hits
	a := Answer{Cited: []string{}, ByMeaning: e.found.ByMeaning, SearchNote: e.found.Note}
	a.Passages, a.SourceTokens = within(found, min(q.SourceTokens, q.AnswerTokens))
	a.Truncated = len(a.Passages) < len(found)
	switch {
	case len(found) == 0:
		a.Note = "Nothing in the history bears on this question."
		return a
	case e.models.Chosen.IsBuiltin():
		a.Note = "No model is configured (LCM_SUMMARY_MODEL), so these are the best passages."
		return a
	}
	if q.Patience > 0 {
		var stop func()
		ctx, stop = context.WithTimeoutCause(ctx, q.Patience, fmt.Errorf("it gave no answer within %v", q.Patience))
		defer stop()
	}
	a.Failure = a.askModels(ctx, e.models, q, found)
	if a.Failure != nil {
		a.Note = "The model failed, so these are the best passages."
	}
	return a
}

// askModels fills in the answer of the first model that gives one.
func (a *Answer) askModels(ctx context.Context, opts model.Options, q Question, found []search.Hit) error {
	connector := model.NewConnector(opts)
	models, err := connector.Connect(ctx)
	if err != nil {
		return err
	}
	if len(models) == 0 {
		a.Note = "No model was chosen, so these are the best passages. " + connector.NotInherited()
		return nil
	}
	_, err = model.NewChain(models, 1).Ask(ctx, func(turn *model.Turn) error { return a.consult(ctx, turn, q, found) })
	if errors.Is(err, model.ErrTokenLimit) {
		return errors.New("the question would take more tokens than LCMD_MAX_TOKENS allows")
	}
	return err
}

// consult has one model answer, from fewer passages if they do not fit.
func (a *Answer) consult(ctx context.Context, turn *model.Turn, q Question, found []search.Hit) error {
	m := turn.Model()
	request := model.Request{System: instructions, MaxTokens: min(q.AnswerTokens, m.Window()/4)}
	room := m.Window() - request.MaxTokens - cost(instructions+q.Prompt)
	// Ids and logs take more real tokens than the estimate.
	for budget := min(q.SourceTokens, room*2/3); ; budget /= 2 {
		given, spent := within(found, budget)
		request.User = prompt(q.Prompt, given)
		err := turn.Call(ctx, request, func(reply model.Reply) error {
			a.Model = m.Name()
			a.SourceTokens = spent
			a.Truncated = len(given) < len(found)
			a.accept(reply, request.User, given)
			return nil
		})
		if !errors.Is(err, model.ErrOverflow) {
			return err
		}
		if len(given) <= 1 {
			return fmt.Errorf("the question does not fit the context of %s", m.Name())
		}
	}
}

// prompt lists the passages in order of time. Their text is indented, so that none can pose as another.
func prompt(question string, given []search.Hit) string {
	byTime := func(a, b search.Hit) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.MessageID, b.MessageID)) }
	indent := strings.NewReplacer("\n", "\n\t", "\r", "")
	var b strings.Builder
	for _, p := range slices.SortedStableFunc(slices.Values(given), byTime) {
		origin := prose.OneLine(p.Origin())
		fmt.Fprintf(&b, "[%s] %s, %s\n\t%s\n", p.Label(), origin, p.At.Format("Monday 2006-01-02 15:04"), indent.Replace(p.Snippet))
	}
	return b.String() + "\nQuestion: " + question
}

// accept keeps of a reply what its source bears out: no id that the model was not given, and no value that it did not read.
func (a *Answer) accept(reply model.Reply, source string, given []search.Hit) {
	said, _ := markup.WithoutReasoning(reply.Text)
	said = message.Clean(said)
	text := verify.WithoutInventions(withCheckedIDs(said, given), source)
	var cited []search.Hit
	for _, p := range given {
		if regexp.MustCompile(regexp.QuoteMeta(p.Label()) + `\b`).MatchString(text) {
			cited = append(cited, p)
			if !slices.Contains(a.Cited, p.Label()) {
				a.Cited = append(a.Cited, p.Label())
			}
		}
	}
	a.Answer = text
	if cited != nil {
		a.Passages = cited
	}
	switch {
	case text == "":
		a.Note = "The model gave no answer that the passages bear out, so these are the best of them."
	case cited == nil:
		a.Note = "The model cited no passage, so check its answer against these."
	case reply.CutOff:
		a.Note = "The answer was cut off at its limit."
	case len(strings.Fields(text)) < len(strings.Fields(said)):
		a.Note = "What the passages do not bear out was removed from the answer."
	}
}

// removedID holds the place of an id until the punctuation around it has gone too.
const removedID = "\x00"

// withCheckedIDs writes each id in text as its passage has it, and removes the ids of no passage.
func withCheckedIDs(text string, given []search.Hit) string {
	ids := regexp.MustCompile(`(?i)\b(?:msg[#_: ]{0,2}\d+|message[#_ ]?#\d+|(?:sum|file)_[0-9a-z]*\d[0-9a-z]*|sum_[a-f]{8,})\b(?::\d+)?`)
	removedWithPunctuation := regexp.MustCompile(` ?[\[(](?:\x00[,; ]*)+[\])]|[,;] ?\x00|\x00[,;]? ?`)
	text = ids.ReplaceAllStringFunc(text, func(written string) string { return checkedID(written, given) })
	return removedWithPunctuation.ReplaceAllString(text, "")
}

// checkedID returns the label of the passage that written names, a file's id that a passage holds, or else removedID.
func checkedID(written string, given []search.Hit) string {
	if slices.ContainsFunc(given, func(p search.Hit) bool { return p.Label() == written }) {
		return written
	}
	named, err := parseID(written)
	if err != nil || named.file != "" {
		id, _, _ := strings.Cut(written, ":")
		named, _ = parseID(id) // what is still no id matches no passage
	}
	if i := slices.IndexFunc(given, func(p search.Hit) bool { return p.ID == named.id() }); i >= 0 {
		return given[i].Label()
	}
	if named.file != "" && slices.ContainsFunc(given, func(p search.Hit) bool { return strings.Contains(p.Snippet, written) }) {
		return written
	}
	return removedID
}
