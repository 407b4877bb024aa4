package recall

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"lcmd/internal/content"
	"lcmd/store"
	"lcmd/store/history"
)

func idOf(ref store.Ref) string {
	if ref.IsMessage() {
		return content.MessageID(ref.MessageID)
	}
	return ref.SummaryID
}

func typeOf(ref store.Ref) string {
	if ref.IsMessage() {
		return content.TypeMessage
	}
	return content.TypeSummary
}

const mostIDs = 200

func tooManyIDs(ids []string) error {
	return badRequest("%d ids were given, and %d are allowed", len(ids), mostIDs)
}

// target is a message, a summary or a file.
type target struct {
	store.Ref
	file string
}

func (t target) id() string { return cmp.Or(t.file, idOf(t.Ref)) }

// parseID reads an id as it is printed, copied or typed.
func parseID(id string) (target, error) {
	text := strings.Trim(id, " \t\r\n[]<>\"'`,.")
	// lossless-claw labels a hit [conv=2 msg#1710].
	if label, rest, ok := strings.Cut(text, " "); ok && strings.HasPrefix(label, "conv=") {
		text = rest
	}
	lower := strings.ToLower(text)
	// Ids are stored in lower case, but for those that another program made up.
	if _, digits, _ := strings.Cut(lower, "_"); strings.Trim(digits, "0123456789abcdef") == "" {
		text = lower
	}
	switch {
	case strings.HasPrefix(lower, "sum_"):
		return target{Ref: store.Ref{SummaryID: text}}, nil
	case strings.HasPrefix(lower, "file_"):
		return target{file: text}, nil
	}
	number := strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(lower, "message"), "msg"), "#_:- ")
	if n, err := strconv.ParseUint(number, 10, 63); err == nil {
		return target{Ref: store.Ref{MessageID: int64(n)}}, nil
	}
	return target{}, badRequest("%q is not an id; an id looks like msg#123, sum_0123456789abcdef or file_0123456789abcdef", shortened(id))
}

// item is what an id names. Exactly one field is set.
type item struct {
	message *store.Message
	summary *store.Summary
	file    *history.File
}

func (it item) target() target {
	switch {
	case it.message != nil:
		return target{Ref: store.Ref{MessageID: it.message.ID}}
	case it.summary != nil:
		return target{Ref: store.Ref{SummaryID: it.summary.ID}}
	}
	return target{file: it.file.ID}
}

func (l *Library) lookUp(ctx context.Context, f history.Filter, id string) (it item, err error) {
	t, err := parseID(id)
	switch {
	case err != nil:
		return it, err
	case t.file != "":
		id = t.file
		it.file, err = first(l.db.Files(ctx, []string{id}, history.Filter{Conversations: f.Conversations}))
	case t.IsMessage():
		id = content.MessageID(t.MessageID)
		it.message, err = first(l.content.Messages(ctx, f, t.MessageID))
	default:
		id = t.SummaryID
		it.summary, err = first(l.content.Summaries(ctx, f, id))
	}
	if err == nil && it == (item{}) {
		err = l.notFound(shortened(id))
	}
	return it, err
}

func first[T any](all []T, err error) (*T, error) {
	if len(all) == 0 {
		return nil, err
	}
	return &all[0], err
}
