package capture

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"lcmd/internal/tokens"
	"lcmd/store"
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
		return payload{e.role, "application/json", []string{"[", b.raw, "]"}, jsonText}, true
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

// write stores the payload of a message's block. Its id follows from the
// message, so a second process, or a run after a crash, writes the same file.
func (f payloadFolder) write(e *entry, block int, p payload) (store.NewFile, error) {
	extension := cmp.Or(extensions[p.mimeType], ".bin")
	file := store.NewFile{ID: "file_" + digest(e.identity, strconv.Itoa(block))[:16], Name: label(p.name) + extension, MimeType: label(p.mimeType)}
	var seen glimpse
	var err error
	if file.Path, err = filepath.Abs(filepath.Join(f.dir, "imported", file.ID+extension)); err != nil {
		return file, err
	}
	err = replaceFile(file.Path, func(out *os.File) error {
		return errors.Join(p.copyTo(io.MultiWriter(out, &seen), e.long), out.Sync())
	})
	if err != nil {
		return file, fmt.Errorf("cannot store a large payload: %w", err)
	}
	file.Bytes, file.Summary = seen.bytes, fmt.Sprintf("An attachment of the type %s.", file.MimeType)
	if p.encoding != base64Text {
		file.Lines, file.Summary = seen.lines(), seen.describe()
	}
	return file, nil
}

// replaceFile gives path its whole content at once, and keeps it private.
func replaceFile(path string, write func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// label makes a name fit between the bars of a reference.
func label(name string) string {
	return excerpt(strings.NewReplacer("|", "_", "]", "_").Replace(name), 80)
}

// reference stands for a file in its message, in the form that the gateway's tools know.
func reference(e *entry, file store.NewFile) string {
	about := "File: " + file.ID + " | " + file.Name + " | " + file.MimeType
	if e.role == store.RoleTool && file.MimeType == "text/plain" {
		about = "Tool Output: " + file.ID + " | tool=" + label(cmp.Or(e.tool, "unknown"))
	}
	return "[LCM " + about + " | " + humanize.Comma(file.Bytes) + " bytes]" + store.FileSummaryHeading + file.Summary
}
