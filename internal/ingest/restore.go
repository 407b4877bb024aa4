package ingest

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"lcmd/internal/ingest/transcript"
	"lcmd/internal/payloads"
	"lcmd/store/history"
	"lcmd/store/intake"
)

// readStoredFiles lists the database's payloads, once they are needed.
func (r *run) readStoredFiles(ctx context.Context) error {
	if r.storedFiles != nil {
		return nil
	}
	files, err := r.db.Files(ctx, nil, history.Filter{})
	r.storedFiles = make(map[string]history.File, len(files))
	for _, f := range files {
		r.storedFiles[f.ID] = f
	}
	return err
}

// complete gives a stored message the payloads that it has lost, and the results that it never had.
func (r *run) complete(ctx context.Context, c *candidate) error {
	if err := r.readStoredFiles(ctx); err != nil {
		return err
	}
	for i := 0; i < len(c.Blocks) && len(r.storedFiles) > 0; i++ {
		if f, isStored := r.storedFiles[fileID(c.Identity, strconv.Itoa(i))]; isStored {
			if err := r.restore(c.source, f, formsOf(&c.Message, c.Blocks[i])); err != nil {
				return err
			}
		}
	}
	files, err := r.storeResults(c)
	r.attach(c.source, c.Identity, files)
	return err
}

// completeForeign gives a message that the gateway stored the payloads that it has lost.
func (r *run) completeForeign(ctx context.Context, s *source, m *transcript.Message, ids []string) error {
	if ids == nil || r.DryRun {
		return nil
	}
	if err := r.readStoredFiles(ctx); err != nil {
		return fatal{err}
	}
	forms := []content{payload{pieces: []string{m.Text()}}.content(m)}
	for _, b := range m.Blocks {
		forms = append(forms, formsOf(m, b)...)
	}
	for _, id := range ids {
		// Its size is all that tells the gateway's file.
		if f := r.storedFiles[id]; f.Bytes > 0 {
			if err := r.restore(s, f, forms); err != nil {
				return fatal{err}
			}
		}
	}
	return nil
}

// formsOf returns all that may have been stored for a block. Which it was depended on the settings of that day.
func formsOf(m *transcript.Message, b transcript.Block) (forms []content) {
	b = b.Decoded()
	all := []payload{
		{pieces: []string{b.Text}},
		{pieces: []string{b.Input}, encoding: jsonText},
		{pieces: []string{b.Raw}, encoding: jsonText},
	}
	if b.IsRest {
		all = []payload{restOf(m, b)}
	} else if media, isMedia := mediaOf(m, b); isMedia {
		all = append(all, media)
	}
	for _, p := range all {
		if p.pieces[0] != "" {
			forms = append(forms, p.content(m))
		}
	}
	return forms
}

// restore writes a file again if it is lost or damaged, and one of the forms is plainly what it held.
func (r *run) restore(s *source, f history.File, forms []content) error {
	folders := payloads.FoldersOf(r.FilesDir, r.db.Path())
	present, path, err := folders.Read(f, io.Discard)
	seemsWhole := err == nil && present.Fits(f)
	// Our files with no checksum are compared with the transcript. The gateway's may rightly differ from it.
	if seemsWhole && (payloads.Checksum(f) != "" || !payloads.IsImported(f)) {
		s.mark.notePayload(path, present.Bytes)
		return nil
	}
	original, sum, err := onlyFitting(f, forms)
	if err != nil || original == nil {
		return err
	}
	if !seemsWhole || sum != present {
		path = filepath.Join(r.FilesDir, folders.Place(f))
		draft, err := draftOf(filepath.Dir(path), original)
		if err == nil {
			defer draft.Discard()
			err = draft.Commit(path)
		}
		if err != nil {
			return fmt.Errorf("cannot restore a large payload: %w", err)
		}
		r.report.Restored++
	}
	s.mark.notePayload(path, sum.Bytes)
	return nil
}

// onlyFitting returns nil if no form fits the file's record, or if two different ones do.
func onlyFitting(f history.File, forms []content) (found content, foundSum payloads.Sum, err error) {
	for _, form := range forms {
		var sum payloads.Sum
		if err := form(&sum); err != nil {
			return nil, sum, err
		}
		if !sum.Fits(f) {
			continue
		}
		if found != nil && sum != foundSum {
			return nil, sum, nil
		}
		found, foundSum = form, sum
	}
	return found, foundSum, nil
}

// attach queues the records of files whose message is in the database already.
func (r *run) attach(s *source, identity string, files []intake.NewFile) {
	for _, file := range files {
		r.attachments = append(r.attachments, intake.Attachment{Identity: identity, NewFile: file})
		r.attachedFor = append(r.attachedFor, s)
		s.mark.notePayload(file.Path, file.Bytes)
		s.queued++
	}
}

func (r *run) commitAttachments(ctx context.Context) error {
	if len(r.attachments) == 0 {
		return nil
	}
	if err := r.openForWriting(ctx); err != nil {
		return err
	}
	added, err := r.appender.Attach(ctx, r.attachments)
	if err != nil {
		return err
	}
	r.report.Payloads += added
	for _, s := range r.attachedFor {
		s.queued--
	}
	r.attachments, r.attachedFor = nil, nil
	return nil
}
