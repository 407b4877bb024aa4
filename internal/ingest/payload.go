package ingest

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"lcmd/internal/files"
	"lcmd/internal/payloads"
	"lcmd/internal/text/tokens"
	"lcmd/store"
	"lcmd/store/intake"
)

// A payload that is shorter than this gains nothing from a reference.
const smallestPayload = 512

// payloadFolder holds the payloads of more than a number of tokens.
type payloadFolder struct {
	dir       string
	threshold int
}

// payload is something to keep outside the database.
type payload struct {
	name, mimeType string
	// pieces make up its text, and may hold the marks of long strings.
	pieces   []string
	encoding encoding
}

type encoding int

const (
	plainText encoding = iota
	jsonText
	base64Text
)

var extensions = map[string]string{
	"text/plain": ".txt", "application/json": ".json", "application/pdf": ".pdf",
	"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp",
}

func (f payloadFolder) isLarge(text string) bool {
	// No byte weighs more than half a token.
	return len(text) > 2*f.threshold && tokens.Estimate(text) > f.threshold
}

// payloadOf returns the payload of a block that is too large for the threshold or for room bytes, or holds an image.
func (f payloadFolder) payloadOf(e *entry, b block, room int) (p payload, ok bool) {
	if b.isRest {
		return restOf(e, b), true
	}
	if b.partType == "file" || b.rawType == "document" {
		if p, ok = mediaOf(e, b); ok {
			return p, true
		}
	}
	size := len(b.text) + len(b.raw) + len(b.input)
	if !f.isLarge(cmp.Or(b.text, b.input, b.raw)) && (size < smallestPayload || size <= room) &&
		!e.long.occurIn(b.text) && !e.long.occurIn(cmp.Or(b.raw, b.input)) && !isTooDeep(b.raw) {
		return p, false
	}
	switch {
	case b.partType == "tool":
		return payload{cmp.Or(b.tool, "tool") + "-input", "application/json", []string{b.input}, jsonText}, true
	case b.raw == "" || b.partType == "reasoning" && f.isLarge(b.text):
		return payload{cmp.Or(e.tool, e.role), "text/plain", []string{b.text}, plainText}, true
	}
	return payload{cmp.Or(e.tool, e.role), "application/json", []string{b.raw}, jsonText}, true
}

func restOf(e *entry, b block) payload {
	return payload{e.role, "application/json", []string{"[", b.raw, "]"}, jsonText}
}

// mediaOf returns the data of an image or document, if it is sound base64.
func mediaOf(e *entry, b block) (payload, bool) {
	o := objectOf(gjson.Parse(b.raw))
	if source := o.get("source"); source.IsObject() {
		o = objectOf(source)
	}
	p := payload{b.rawType, cmp.Or(o.name("media_type", "mimeType"), "application/octet-stream"), []string{o.get("data").Str}, base64Text}
	return p, p.pieces[0] != "" && o.get("type").Str != "text" && p.copyTo(io.Discard, e.long) == nil
}

// copyTo writes the payload piece by piece.
func (p payload) copyTo(w io.Writer, long longStrings) error {
	var undecoded string
	out := bufio.NewWriterSize(struct{ io.Writer }{w}, 1<<16) // with no WriteString, which would copy a long piece whole
	write := func(piece string) (err error) {
		if p.encoding != base64Text {
			_, err = out.WriteString(piece)
			return err
		}
		undecoded += piece
		whole := len(undecoded) &^ 3
		data, err := base64.StdEncoding.Strict().DecodeString(undecoded[:whole])
		if undecoded = undecoded[whole:]; err == nil {
			_, err = out.Write(data)
		}
		return err
	}
	for _, piece := range p.pieces {
		if err := long.restore(piece, p.encoding == jsonText, write); err != nil {
			return err
		}
	}
	if undecoded != "" {
		return io.ErrUnexpectedEOF
	}
	return out.Flush()
}

// content writes the bytes of a payload, each time that it is called.
type content func(io.Writer) error

func (p payload) content(e *entry) content {
	return func(w io.Writer) error { return p.copyTo(w, e.long) }
}

// fileID follows from the message, so a second process, or a run after a crash, writes the same file.
func fileID(identity, part string) string { return "file_" + digest(identity, part)[:16] }

func extensionOf(mimeType string) string { return cmp.Or(extensions[mimeType], ".bin") }

// write stores the payload of a message's block.
func (f payloadFolder) write(e *entry, block int, p payload) (intake.NewFile, error) {
	id := fileID(e.identity, strconv.Itoa(block))
	file := intake.NewFile{ID: id, Name: label(p.name) + extensionOf(p.mimeType), MimeType: label(p.mimeType)}
	return f.save(file, p.encoding != base64Text, p.content(e))
}

// save writes a file, and fills in the rest of its record.
func (f payloadFolder) save(file intake.NewFile, isText bool, from content) (intake.NewFile, error) {
	dir, err := filepath.Abs(filepath.Join(f.dir, payloads.Imported))
	if err != nil {
		return file, err
	}
	var seen glimpse
	var sum payloads.Sum
	draft, err := draftOf(dir, func(w io.Writer) error { return from(io.MultiWriter(w, &seen, &sum)) })
	if err == nil {
		defer draft.Discard()
		file.Path = filepath.Join(dir, sum.FileName(file.ID, extensionOf(file.MimeType)))
		err = draft.Commit(file.Path)
	}
	if err != nil {
		return file, fmt.Errorf("cannot store a large payload: %w", err)
	}
	file.Bytes, file.Summary = seen.bytes, fmt.Sprintf("An attachment of the type %s.", file.MimeType)
	if isText {
		file.Lines, file.Summary = seen.lines(), seen.describe()
	}
	return file, nil
}

// draftOf writes content aside in a private folder, which it makes if need be.
func draftOf(dir string, from content) (*files.Draft, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return files.NewDraft(dir, from)
}

// label makes a name fit between the bars of a reference.
func label(name string) string {
	return excerpt(strings.NewReplacer("|", "_", "]", "_").Replace(name), 80)
}

// reference stands for a file in its message, in the form that the gateway's tools know.
func reference(e *entry, file intake.NewFile) string {
	about := "File: " + file.ID + " | " + file.Name + " | " + file.MimeType
	if e.role == store.RoleTool && file.MimeType == "text/plain" {
		about = "Tool Output: " + file.ID + " | tool=" + label(cmp.Or(e.tool, "unknown"))
	}
	return "[LCM " + about + " | " + humanize.Comma(file.Bytes) + " bytes]" + intake.FileSummaryHeading + file.Summary
}
