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

	"lcmd/internal/files"
	"lcmd/internal/ingest/transcript"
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

// fitsInRow reports whether a block is within the threshold and room bytes, and whole in memory.
func (f payloadFolder) fitsInRow(m *transcript.Message, b transcript.Block, room int) bool {
	size := len(b.Text) + len(b.Raw) + len(b.Input)
	hasRoom := size < smallestPayload || size <= room
	isWhole := !m.Long.OccurIn(b.Text) && !m.Long.OccurIn(cmp.Or(b.Raw, b.Input))
	return hasRoom && isWhole && !f.isLarge(cmp.Or(b.Text, b.Input, b.Raw)) && !isTooDeep(b.Raw)
}

// payloadOf returns the payload of a block that does not fit in its row, or holds an image.
func (f payloadFolder) payloadOf(m *transcript.Message, b transcript.Block, room int) (p payload, ok bool) {
	if b.IsRest {
		return restOf(m, b), true
	}
	if b.PartType == "file" || b.RawType == "document" {
		if media, isMedia := mediaOf(m, b); isMedia {
			return media, true
		}
	}
	switch {
	case f.fitsInRow(m, b, room):
		return payload{}, false
	case b.PartType == "tool":
		return payload{cmp.Or(b.Tool, "tool") + "-input", "application/json", []string{b.Input}, jsonText}, true
	case b.Raw == "" || b.PartType == "reasoning" && f.isLarge(b.Text):
		return payload{cmp.Or(m.Tool, m.Role), "text/plain", []string{b.Text}, plainText}, true
	}
	return payload{cmp.Or(m.Tool, m.Role), "application/json", []string{b.Raw}, jsonText}, true
}

func restOf(m *transcript.Message, b transcript.Block) payload {
	return payload{m.Role, "application/json", []string{"[", b.Raw, "]"}, jsonText}
}

// mediaOf returns the data of an image or document, if it is sound base64.
func mediaOf(m *transcript.Message, b transcript.Block) (payload, bool) {
	mimeType, data := b.Media()
	p := payload{b.RawType, cmp.Or(mimeType, "application/octet-stream"), []string{data}, base64Text}
	return p, data != "" && p.copyTo(io.Discard, m.Long) == nil
}

// copyTo writes the payload piece by piece.
func (p payload) copyTo(w io.Writer, long transcript.LongStrings) error {
	var undecoded string
	out := bufio.NewWriterSize(struct{ io.Writer }{w}, 1<<16) // with no WriteString, which would copy a long piece whole
	write := func(piece string) (err error) {
		if p.encoding != base64Text {
			_, err = out.WriteString(piece)
			return err
		}
		undecoded += piece
		whole := len(undecoded) - len(undecoded)%4
		data, err := base64.StdEncoding.Strict().DecodeString(undecoded[:whole])
		undecoded = undecoded[whole:]
		if err == nil {
			_, err = out.Write(data)
		}
		return err
	}
	for _, piece := range p.pieces {
		if err := long.Restore(piece, p.encoding == jsonText, write); err != nil {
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

func (p payload) content(m *transcript.Message) content {
	return func(w io.Writer) error { return p.copyTo(w, m.Long) }
}

// fileID follows from the message, so a second process, or a run after a crash, writes the same file.
func fileID(identity, part string) string { return "file_" + transcript.Digest(identity, part)[:16] }

func extensionOf(mimeType string) string { return cmp.Or(extensions[mimeType], ".bin") }

// write stores the payload of a message's block.
func (f payloadFolder) write(m *transcript.Message, block int, p payload) (intake.NewFile, error) {
	id := fileID(m.Identity, strconv.Itoa(block))
	file := intake.NewFile{ID: id, Name: label(p.name) + extensionOf(p.mimeType), MimeType: label(p.mimeType)}
	return f.save(file, p.encoding != base64Text, p.content(m))
}

// save writes a file, and fills in the rest of its record.
func (f payloadFolder) save(file intake.NewFile, isText bool, from content) (intake.NewFile, error) {
	dir, err := filepath.Abs(filepath.Join(f.dir, payloads.Imported))
	if err != nil {
		return file, err
	}
	var seen payloadSample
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
	file.Bytes = seen.bytes
	file.Summary = fmt.Sprintf("An attachment of the type %s.", file.MimeType)
	if isText {
		file.Lines = seen.lines()
		file.Summary = seen.describe()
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
func reference(m *transcript.Message, file intake.NewFile) string {
	about := "File: " + file.ID + " | " + file.Name + " | " + file.MimeType
	if m.Role == store.RoleTool && file.MimeType == "text/plain" {
		about = "Tool Output: " + file.ID + " | tool=" + label(cmp.Or(m.Tool, "unknown"))
	}
	return "[LCM " + about + " | " + humanize.Comma(file.Bytes) + " bytes]" + intake.FileSummaryHeading + file.Summary
}
