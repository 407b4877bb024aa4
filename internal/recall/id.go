package recall

import (
	"cmp"
	"strconv"
	"strings"

	"lcmd/store"
)

// The types of things that are found.
const (
	TypeMessage = "message"
	TypeSummary = "summary"
	TypeFile    = "file"
	TypeNote    = "note"
)

func messageID(id int64) string { return "msg#" + strconv.FormatInt(id, 10) }

func idOf(ref store.Ref) string {
	if ref.IsMessage() {
		return messageID(ref.MessageID)
	}
	return ref.SummaryID
}

func typeOf(ref store.Ref) string {
	if ref.IsMessage() {
		return TypeMessage
	}
	return TypeSummary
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
	return target{}, badRequest("%q is not an id; an id looks like msg#123, sum_0123456789abcdef or file_0123456789abcdef", head(id, 80))
}
