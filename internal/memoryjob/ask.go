package memoryjob

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/text/tokens"
	"lcmd/memoryfile"
)

// smallestQuestion is in tokens.
const smallestQuestion = 250

var errNothingFits = errors.New("no part of it fits the model's context; raise LCMD_CONTEXT_WINDOW")

func (n *night) fingerprint(content []byte) string {
	return fmt.Sprint(n.ModelName, " ", memoryfile.QuestionsVersion(), " ", digestOf(content))
}

// review has the model read content, unless it has already, and records what it says.
func (n *night) review(ctx context.Context, o *opened, content []byte) error {
	if n.ModelName == "" || slices.Contains(o.record.Reviewed, n.fingerprint(content)) {
		return nil
	}
	if n.chain == nil {
		models, err := n.Connect(ctx)
		if len(models) == 0 {
			return err
		}
		n.chain = model.NewChain(models, 1)
	}
	if n.DryRun {
		return n.estimate(o, content)
	}
	var review memoryfile.Review
	asked, err := n.chain.Ask(ctx, func(turn *model.Turn) (err error) {
		review, err = o.askInParts(ctx, turn, content)
		return err
	})
	n.usage.Add(asked.Usage)
	if err != nil {
		return err
	}
	info, err := os.Stat(o.real)
	if err != nil {
		return err
	}
	review.Follow(o.record.Review, info.ModTime(), time.Now())
	o.record.Review = review
	o.record.Reviewed = []string{n.fingerprint(content)}
	return o.save()
}

// estimate counts the first question. The others depend on its answer.
func (n *night) estimate(o *opened, content []byte) error {
	count := func(q memoryfile.Question) error {
		n.usage.Calls++
		n.usage.PromptTokens += tokens.Estimate(q.Instructions + q.Text)
		return nil
	}
	interview := memoryfile.Interview{Ask: count, Limit: questionTokens(n.chain.Models()[0]), Mask: o.masker()}
	_, err := interview.Mark(content, time.Now())
	return err
}

func answerTokens(m model.Model) int { return min(2000, m.Window()/4) }

// questionTokens is well inside a model's window, as numbered lines take more real tokens than the estimate.
func questionTokens(m model.Model) int {
	const instructions = 600
	return max((m.Window()-answerTokens(m)-instructions)/2, smallestQuestion)
}

// askInParts has one model read a whole file, in smaller parts each time that one does not fit.
func (o *opened) askInParts(ctx context.Context, turn *model.Turn, content []byte) (memoryfile.Review, error) {
	interview := memoryfile.Interview{Mask: o.masker(), Ask: func(q memoryfile.Question) error { return ask(ctx, turn, q) }}
	for interview.Limit = questionTokens(turn.Model()); interview.Limit >= smallestQuestion; interview.Limit /= 2 {
		review, err := o.interview(interview, turn.Model().Name(), content)
		if !errors.Is(err, model.ErrOverflow) {
			return review, err
		}
	}
	return memoryfile.Review{}, errNothingFits
}

// interview asks the first question and, if the model marks anything and has passed the exam, the second.
func (o *opened) interview(interview memoryfile.Interview, modelName string, content []byte) (memoryfile.Review, error) {
	review, err := interview.Mark(content, time.Now())
	if err != nil || review.IsEmpty() {
		return review, err
	}
	review.Examined = true
	review.Trusted, err = o.hasPassedExam(interview, modelName)
	if err != nil || !review.Trusted || review.KeepWhole {
		return review, err
	}
	c := o.circumstances()
	c.Review = review
	return interview.Confirm(content, c)
}

// hasPassedExam gives a model the exam, unless it has taken it before.
func (k *Keeper) hasPassedExam(interview memoryfile.Interview, modelName string) (bool, error) {
	version := memoryfile.QuestionsVersion()
	passed, isKnown, err := k.state.ExamResult(modelName, version)
	if err != nil || isKnown {
		return passed, err
	}
	// The file's secrets are not the exam's, and masking them there could change its words.
	interview.Mask = func(text string) string { return text }
	passed, err = interview.Exam()
	if err != nil {
		return false, err
	}
	return passed, k.state.SaveExamResult(modelName, version, passed)
}

// ask puts a question, and once more if its answer is rejected.
func ask(ctx context.Context, turn *model.Turn, q memoryfile.Question) error {
	request := model.Request{System: q.Instructions, User: q.Text, MaxTokens: answerTokens(turn.Model()), Schema: q.Schema}
	check := func(reply model.Reply) error { return q.Read(reply.Text) }
	err := turn.Call(ctx, request, check)
	if errors.As(err, &model.Rejection{}) {
		err = turn.Call(ctx, request, check)
	}
	return err
}
