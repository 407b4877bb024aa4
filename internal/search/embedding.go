package search

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"lcmd/internal/content"
	"lcmd/internal/model"
	"lcmd/internal/sqlite"
	"lcmd/store/history"
)

// Embedding is a request to give vectors to what was said, and to the notes.
type Embedding struct {
	// Model is the name under which they are kept. Those of any other model are dropped.
	Model string
	// Connect is called only if there is something to embed.
	Connect func(context.Context) (model.Embedder, error)
	// Conversations are those whose text the model may be sent, or nil for all.
	Conversations []int64
	// Most is set by a caller with little time. A backlog of more messages than this is left alone.
	Most int
}

// Embedded says what was done.
type Embedded struct {
	Passages int `json:"passages"`
	// Refused counts those that the model would not take. Their words still find them.
	Refused int `json:"refused_passages,omitempty"`
	// Left counts the messages and notes that are still to do.
	Left   int `json:"left"`
	Calls  int `json:"calls"`
	Tokens int `json:"tokens"`
}

// batch is about how many passages one call has. A caller with little time loses the call that it cuts short.
func (r Embedding) batch() int {
	if r.Most > 0 {
		return 4
	}
	return 16
}

// Embed brings the index up to date and embeds what is new, masked: the notes, and then the newest messages first.
// What it has done stands after any error, and if ctx ends.
func (c Corpus) Embed(ctx context.Context, request Embedding) (Embedded, error) {
	if request.Most > 0 {
		newer, err := c.Content.DB.Count(ctx, history.Filter{}, c.Index().newest(), request.Most+1)
		if err != nil || newer > request.Most {
			return Embedded{Left: newer}, err
		}
	}
	e := &embedding{Corpus: c, Embedding: request}
	err := c.Index().write(func(db *sql.DB) error {
		e.db = db
		return e.run(ctx)
	})
	return e.done, err
}

// embedding is one under way.
type embedding struct {
	Corpus
	Embedding
	db       *sql.DB
	embedder model.Embedder
	done     Embedded
	notes    map[int64]document
	// waiting are the sources that have been read, and passages are theirs.
	waiting  []pendingSource
	passages []passage
}

// pendingSource is one that has no vectors yet.
type pendingSource struct{ id, stamp int64 }

func (e *embedding) run(ctx context.Context) error {
	pending, err := e.findPending(ctx)
	e.done.Left = len(pending)
	if err != nil || len(pending) == 0 || e.Most > 0 && len(pending) > e.Most {
		return err
	}
	e.embedder, err = e.Connect(ctx)
	for i := 0; i < len(pending) && err == nil; i++ {
		err = e.read(ctx, pending[i])
		if err == nil && (len(e.passages) >= e.batch() || i == len(pending)-1) {
			err = e.flush(ctx)
		}
	}
	return err
}

// findPending first indexes the messages and notes that are new.
func (e *embedding) findPending(ctx context.Context) (pending []pendingSource, err error) {
	notes, _ := e.Notes.list(history.Filter{}) // a search names what cannot be listed
	byNumber := map[int64]document{}
	for _, note := range notes {
		byNumber[note.number] = note
	}
	var maker string
	var indexedNotes int
	err = e.db.QueryRow(`SELECT model, (SELECT count(*) FROM sources WHERE `+isIn("id", keysOf(byNumber))+`) FROM about`).
		Scan(&maker, &indexedNotes)
	if err != nil {
		return nil, err
	}
	newer, err := e.Content.DB.Count(ctx, history.Filter{}, e.Index().newest(), 1)
	if err == nil && (newer > 0 || indexedNotes < len(notes)) {
		err = e.Index().update(ctx, e.db, never)
	}
	if err != nil {
		return nil, err
	}
	// Another model's vectors stay until this one has made some, so a mistyped name costs nothing.
	queue := "unembedded"
	if maker != e.Model && maker != "" {
		queue = "(" + everythingToEmbed + ")"
	}
	maySend := "q.source > 0"
	if e.Conversations != nil {
		maySend = among("q.conversation", e.Conversations)
	}
	var p pendingSource
	err = sqlite.Each(e.db, `
		SELECT id, stamp FROM (SELECT source FROM `+queue+` q WHERE `+maySend+` OR `+among("source", keysOf(byNumber))+` LIMIT ?)
		CROSS JOIN sources ON id = source ORDER BY id > 0, at DESC, id DESC`, []any{cmp.Or(e.Most, unlimited) + 1}, []any{&p.id, &p.stamp},
		func() { pending = append(pending, p) })
	e.notes = byNumber
	return pending, err
}

// A note is a document of no conversation.
var everythingToEmbed = `SELECT ` + sourceOf("id") + ` AS source, conversation FROM speech
	UNION SELECT id, conversation FROM sources WHERE id < 0 AND conversation = 0`

// read lines up the masked passages of a source.
func (e *embedding) read(ctx context.Context, source pendingSource) error {
	e.waiting = append(e.waiting, source)
	take := func(p passage) bool {
		isWanted := p.id.kind().isSpeech() || p.id.kind() == kindDocument
		if isWanted {
			e.passages = append(e.passages, passage{id: p.id, text: strings.TrimSpace(strings.ToValidUTF8(p.text, ""))})
		}
		// The rest of a text that is this long was pasted.
		const mostPassages = 200
		return isWanted && p.id.place() < mostPassages
	}
	if note, isNote := e.notes[source.id]; isNote {
		known, err := e.Masker.SecretsOf(ctx, note.Conversation)
		if err == nil {
			err = e.cutDocument(ctx, note, known, take)
		}
		if _, isUnreadable := errors.AsType[unreadableError](err); isUnreadable {
			return nil
		}
		return err
	}
	messages, err := e.Content.Messages(ctx, history.Filter{Conversations: e.Conversations}, source.id)
	if len(messages) == 0 {
		return err
	}
	blocks, err := e.Masker.Blocks(ctx, messages[0])
	if err != nil {
		return err
	}
	return cutMessage(ctx, e.Content, messages[0], blocks, take)
}

// flush embeds and stores what is waiting.
func (e *embedding) flush(ctx context.Context) error {
	vectors := map[passageID][]float32{}
	passages := slices.DeleteFunc(e.passages, func(p passage) bool { return p.text == "" })
	for some := range slices.Chunk(passages, 2*e.batch()) {
		if err := e.embed(ctx, some, vectors); err != nil {
			return err
		}
	}
	// What has been paid for is stored even if the time is up.
	if err := sqlite.InTx(context.WithoutCancel(ctx), e.db, func(tx *sql.Tx) error { return e.store(tx, vectors) }); err != nil {
		return err
	}
	e.done.Passages += len(vectors)
	e.done.Left -= len(e.waiting)
	e.waiting = nil
	e.passages = nil
	return nil
}

// embed passes over a text that the model refuses while it takes others, so that no text holds up the rest for good.
func (e *embedding) embed(ctx context.Context, passages []passage, into map[passageID][]float32) error {
	err := e.call(ctx, passages, into)
	if !errors.Is(err, model.ErrRefused) {
		return err
	}
	if _, trivialErr := e.embedder.EmbedQuestion(ctx, "Hello"); trivialErr != nil {
		return err
	}
	for _, p := range passages {
		err := e.call(ctx, []passage{p}, into)
		// Some servers refuse a text that is too long for their model, and do not cut it.
		if errors.Is(err, model.ErrRefused) {
			p.text = content.Head(p.text, len(p.text)/3+1)
			err = e.call(ctx, []passage{p}, into)
		}
		if errors.Is(err, model.ErrRefused) {
			e.done.Refused++
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (e *embedding) call(ctx context.Context, passages []passage, into map[passageID][]float32) error {
	var texts []string
	for _, p := range passages {
		texts = append(texts, p.text)
	}
	vectors, tokens, err := e.embedder.EmbedPassages(ctx, texts)
	if !errors.Is(err, model.ErrTokenLimit) {
		e.done.Calls++
	}
	e.done.Tokens += tokens
	for i, vector := range vectors {
		into[passages[i].id] = vector
	}
	return err
}
