package testkit

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"log"
	"net/rpc"
	"os"
	"os/exec"
	"testing"

	"lcmd/internal/sample"
	"lcmd/internal/sqlite"
)

// Gateway is a stand-in for the gateway in a process of its own, so that it
// meets lcmd only through files and their locks. Its methods are remote calls.
type Gateway struct {
	db     *DB
	memory string
	passes map[int64]Pass
}

// Act is what a call to a Gateway is about. Each method says which fields it reads.
type Act struct {
	Conversation int64
	Messages     []sample.Message
	Text         string
	Number       int
}

// Effect is what came of a call.
type Effect struct {
	IDs, Before      []int64
	Summary, Refusal string
}

type pipes struct {
	io.Reader
	io.WriteCloser
}

// exitT ends the process where a test would end.
type exitT struct{}

func (exitT) Helper()                           {}
func (exitT) Cleanup(func())                    {}
func (exitT) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

// GatewayMain is the main function of the command "gateway DATABASE MEMORY_FILE".
func GatewayMain() {
	Must(exitT{}, rpc.Register(&Gateway{db: OpenDB(exitT{}, os.Args[1]), memory: os.Args[2], passes: map[int64]Pass{}}))
	rpc.ServeConn(pipes{os.Stdin, os.Stdout})
}

// StartGateway runs that command until the test ends, and returns the way to call its methods.
func StartGateway(t *testing.T, database, memory string) func(method string, act Act) Effect {
	cmd := exec.Command("gateway", database, memory)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	Must(t, errors.Join(inErr, outErr, cmd.Start()))
	client := rpc.NewClient(pipes{out, in})
	t.Cleanup(func() { Must(t, errors.Join(client.Close(), cmd.Wait())) })
	return func(method string, act Act) (effect Effect) {
		t.Helper()
		if err := client.Call("Gateway."+method, act, &effect); err != nil {
			t.Fatalf("the gateway failed at %s: %v", method, err)
		}
		return effect
	}
}

// Append stores Messages, and returns their ids.
func (g *Gateway) Append(act Act, effect *Effect) (err error) {
	if err = g.db.Append(act.Conversation, act.Messages...); err == nil {
		effect.IDs, err = sqlite.Column[int64](g.db,
			`SELECT * FROM (SELECT message_id FROM messages ORDER BY 1 DESC LIMIT ?) ORDER BY 1`, len(act.Messages))
	}
	return err
}

// Prune deletes the messages that mention Text and are in no summary, and returns their ids. It renumbers nothing.
func (g *Gateway) Prune(act Act, effect *Effect) error {
	const pruned = `(SELECT message_id FROM messages WHERE conversation_id = ?1
		AND instr(content, ?2) EXCEPT SELECT message_id FROM summary_messages)`
	return sqlite.InTx(context.Background(), g.db.DB, func(tx *sql.Tx) (err error) {
		effect.IDs, err = sqlite.Column[int64](tx, `SELECT * FROM `+pruned, act.Conversation, act.Text)
		for _, rows := range []string{"context_items WHERE message_id", "messages_fts WHERE rowid", "messages WHERE message_id"} {
			if err == nil {
				_, err = tx.Exec(`DELETE FROM `+rows+` IN `+pruned, act.Conversation, act.Text)
			}
		}
		return err
	})
}

// New does /new with Number as the depth to keep, and returns what the context led to before and after.
func (g *Gateway) New(act Act, effect *Effect) error {
	return sqlite.InTx(context.Background(), g.db.DB, func(tx *sql.Tx) error {
		var beforeErr, afterErr error
		effect.Before, beforeErr = Unfold(tx, act.Conversation)
		_, err := tx.Exec(newSession, act.Conversation, act.Number)
		effect.IDs, afterErr = Unfold(tx, act.Conversation)
		return errors.Join(beforeErr, err, afterErr)
	})
}

// Reset archives the conversation, if there is one, and returns the id of a new one with the key Text.
func (g *Gateway) Reset(act Act, effect *Effect) (err error) {
	g.db.Do(`UPDATE conversations SET active = 0, archived_at = datetime('now'), updated_at = datetime('now') WHERE conversation_id = ?`,
		act.Conversation)
	effect.IDs, err = sqlite.Column[int64](g.db,
		`INSERT INTO conversations (session_id, session_key) VALUES (hex(randomblob(8)), ?) RETURNING conversation_id`, act.Text)
	return err
}

// StartPass picks up to Number items of the type Text, or refuses if there are not two.
func (g *Gateway) StartPass(act Act, effect *Effect) error {
	pass := g.db.StartPass(act.Conversation, act.Text, act.Number)
	if len(pass.sources) < 2 {
		effect.Refusal = "too few items"
	}
	g.passes[act.Conversation] = pass
	return nil
}

// FinishPass stores a summary with the content Text, as releases from 0.6.2 do.
func (g *Gateway) FinishPass(act Act, effect *Effect) error {
	return g.finish(act, effect, Pass.Finish)
}

// FinishPassInSteps does so as older releases do.
func (g *Gateway) FinishPassInSteps(act Act, effect *Effect) error {
	return g.finish(act, effect, Pass.FinishInSteps)
}

func (g *Gateway) finish(act Act, effect *Effect, finish func(Pass) error) error {
	pass := g.passes[act.Conversation]
	pass.content, effect.Summary = act.Text, pass.ID
	if err := finish(pass); err != nil {
		effect.Refusal = err.Error()
	}
	return nil
}

// Remember appends Text to the memory file.
func (g *Gateway) Remember(act Act, _ *Effect) error {
	file, err := os.OpenFile(g.memory, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(act.Text)
	return errors.Join(err, file.Close())
}

// Unfold lists the messages that a context leads to, in order.
func Unfold(tx *sql.Tx, conversation int64) (messages []int64, err error) {
	var unfold func(query string, key any)
	unfold = func(query string, key any) {
		rows, queryErr := tx.Query(query, key)
		if err = errors.Join(err, queryErr); err != nil {
			return
		}
		defer rows.Close()
		for rows.Next() {
			var message sql.NullInt64
			var summary sql.NullString
			if err = errors.Join(err, rows.Scan(&message, &summary, new(int))); message.Valid {
				messages = append(messages, message.Int64)
				continue
			}
			unfold(`SELECT message_id, NULL, ordinal FROM summary_messages WHERE summary_id = ?1
				UNION ALL SELECT NULL, parent_summary_id, ordinal FROM summary_parents WHERE summary_id = ?1 ORDER BY 3`, summary.String)
		}
		err = errors.Join(err, rows.Err())
	}
	unfold(`SELECT message_id, summary_id, ordinal FROM context_items WHERE conversation_id = ? ORDER BY 3`, conversation)
	return messages, err
}
