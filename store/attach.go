package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Attachment is a file that belongs to an imported message, which does not name it.
type Attachment struct {
	Identity string
	NewFile
}

// Attach records files in the conversations of their messages, which stay as they are. It returns how many were new.
func (a *Appender) Attach(ctx context.Context, attachments []Attachment) (added int, err error) {
	if a.s.writer == nil {
		return 0, fmt.Errorf("%s: %w", a.s.path, ErrReadOnly)
	}
	if err := a.pause(); err != nil {
		return 0, a.s.explain(err)
	}
	err = a.s.write(ctx, func(tx *sql.Tx) error {
		added = 0
		b := newBatch(tx, a.s.schema)
		for _, attachment := range attachments {
			isNew, err := b.attach(attachment)
			if err != nil {
				return err
			}
			if isNew {
				added++
			}
		}
		return nil
	})
	return added, err
}

func (b *batch) attach(a Attachment) (isNew bool, err error) {
	var conversation int64
	var created string
	err = b.scan(`SELECT conversation_id, created_at FROM message_parts JOIN messages USING (message_id) WHERE part_id = ?`,
		[]any{partID(a.Identity, 0)}, &conversation, &created)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil // it was a copy of a message that is stored under another identity
	} else if err != nil {
		return false, err
	}
	row, err := b.insertFile(a.NewFile, conversation, created)
	return row != 0, err
}

// insertFile returns 0 if the file is on record already.
func (b *batch) insertFile(f NewFile, conversation int64, created any) (int64, error) {
	return b.insertFields("large_files", " ON CONFLICT DO NOTHING",
		field{"file_id", f.ID}, field{"conversation_id", conversation}, field{"file_name", f.Name}, field{"mime_type", f.MimeType},
		field{"byte_size", f.Bytes}, field{"line_count", f.Lines}, field{"storage_uri", f.Path},
		field{"exploration_summary", f.Summary}, field{"created_at", created})
}
