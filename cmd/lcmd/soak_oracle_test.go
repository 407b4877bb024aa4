package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

const memoryHeading = "# Memory\n\n"

// oracle knows what must be in the database and the memory file from what the gateway did, and asks lcmd nothing.
type oracle struct {
	db     *testkit.DB
	memory string
	// texts are the stored messages, and histories those that each context must lead to.
	texts     map[int64]string
	histories map[int64][]int64
	facts     []string
}

func newOracle(db *testkit.DB, memory string) *oracle {
	return &oracle{db: db, memory: memory, texts: map[int64]string{}, histories: map[int64][]int64{}}
}

func (o *oracle) said(conversation int64, ids []int64, messages []sample.Message) {
	o.histories[conversation] = append(o.histories[conversation], ids...)
	for i, id := range ids {
		o.texts[id] = fmt.Sprintf("%d|%d|%s|%s", id, conversation, messages[i].Role, messages[i].Text)
	}
}

func (o *oracle) pruned(conversation int64, ids []int64) {
	o.histories[conversation] = slices.DeleteFunc(o.histories[conversation], func(id int64) bool { return slices.Contains(ids, id) })
	maps.DeleteFunc(o.texts, func(id int64, _ string) bool { return slices.Contains(ids, id) })
}

func (o *oracle) forgotText(text string) {
	for id, row := range o.texts {
		o.texts[id] = strings.ReplaceAll(row, text, "[forgotten]")
	}
}

func (o *oracle) forgotConversation(conversation int64) {
	delete(o.histories, conversation)
	maps.DeleteFunc(o.texts, func(id int64, row string) bool {
		return strings.HasPrefix(row, fmt.Sprintf("%d|%d|", id, conversation))
	})
}

func (o *oracle) cleared(conversation int64, before, after []int64) error {
	err := o.compare(conversation, before)
	o.histories[conversation] = after
	return err
}

func (o *oracle) compare(conversation int64, got []int64) error {
	want := o.histories[conversation]
	if slices.Equal(got, want) {
		return nil
	}
	without := func(a, b []int64) []int64 {
		return slices.DeleteFunc(slices.Clone(a), func(id int64) bool { return slices.Contains(b, id) })
	}
	return fmt.Errorf("conversation %d leads to %d messages in place of its %d; lost are %v, and back are %v",
		conversation, len(got), len(want), without(want, got), without(got, want))
}

// verify says if a message or a fact has been lost, changed, repeated, reordered, invented or brought back.
func (o *oracle) verify() error {
	var texts []string
	for _, id := range slices.Sorted(maps.Keys(o.texts)) {
		texts = append(texts, o.texts[id])
	}
	if !slices.Equal(texts, o.db.Rows(`SELECT message_id, conversation_id, role, content FROM messages ORDER BY 1`)) {
		return fmt.Errorf("the stored messages are not the %d that were said", len(texts))
	}
	tx, err := o.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it only read
	for conversation := range o.histories {
		got, err := testkit.Unfold(tx, conversation)
		if err == nil {
			err = o.compare(conversation, got)
		}
		if err != nil {
			return err
		}
	}
	lines, err := o.remembered()
	if got, want := slices.Compact(slices.Sorted(slices.Values(lines))),
		slices.Sorted(slices.Values(o.facts)); err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("the memory file has\n%s\nand should have\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return err
}

func (o *oracle) remembered() ([]string, error) {
	content, err := os.ReadFile(o.memory)
	return strings.FieldsFunc(strings.TrimPrefix(string(content), memoryHeading), func(r rune) bool { return r == '\n' }), err
}

// tidy says if the memory file has a fact twice.
func (o *oracle) tidy() error {
	lines, err := o.remembered()
	if err == nil && len(lines) != len(o.facts) {
		return fmt.Errorf("the memory file has %d lines for %d facts:\n%s", len(lines), len(o.facts), strings.Join(lines, "\n"))
	}
	return err
}

// bounded says if the context before the fresh tail is larger than soakSettings allow, however long the history.
func (o *oracle) bounded(conversation int64) error {
	// The prefix target, the least backlog, and as much again for summaries that have no neighbour of their depth.
	const bound = 2 * (1500 + 1500)
	const items = `FROM context_items c LEFT JOIN messages m USING (message_id) LEFT
		JOIN summaries s USING (summary_id) WHERE c.conversation_id = ?1`
	size := o.db.Int(`SELECT coalesce(sum(coalesce(m.token_count, s.token_count)), 0) `+items+`
		AND ordinal < (SELECT ordinal `+items+` AND role = 'user'
			AND ordinal <= (SELECT max(ordinal) - 6 `+items+`) ORDER BY 1 DESC LIMIT 1)`, conversation)
	size = max(size, o.db.Int(`SELECT coalesce(sum(s.token_count), 0) `+items, conversation))
	if size > bound {
		return fmt.Errorf("conversation %d has %d tokens before its tail, at the depths\n%v",
			conversation, size, o.db.Rows(`SELECT depth, coalesce(m.token_count, s.token_count) `+items+` ORDER BY ordinal`, conversation))
	}
	return nil
}
