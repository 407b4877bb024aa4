package intake

import (
	"context"
	"database/sql"
	"errors"

	"lcmd/store/internal/conn"
)

// Attachment is a file that belongs to an imported message, which does not name it.
type Attachment struct {
	Identity string
	NewFile
}

// Attach records files in the conversations of their messages, which stay as they are. It returns how many were new.
func (a *Appender) Attach(ctx context.Context, attachments []Attachment) (added int, err error) {
	if err := a.pause(); err != nil {
		return 0, err
	}
	err = a.db.Write(ctx, func(tx conn.Tx) error {
		added = 0
		b := newBatch(tx)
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
	id, err := b.insertFile(a.NewFile, conversation, created)
	return id != 0, err
}

// insertFile returns 0 if the file is on record already.
func (b *batch) insertFile(f NewFile, conversation int64, created any) (int64, error) {
	return b.insertFields("large_files", " ON CONFLICT DO NOTHING",
		conn.Set("file_id", f.ID), conn.Set("conversation_id", conversation),
		conn.Set("file_name", f.Name), conn.Set("mime_type", f.MimeType),
		conn.Set("byte_size", f.Bytes), conn.Set("line_count", f.Lines), conn.Set("storage_uri", f.Path),
		conn.Set("exploration_summary", f.Summary), conn.Set("created_at", created))
}
