package payloads

import (
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"strings"

	"lcmd/store/history"
)

// Sum is the size and checksum of what is written to it.
type Sum struct {
	Bytes int64
	crc   uint32
}

func (s *Sum) Write(piece []byte) (int, error) {
	s.Bytes += int64(len(piece))
	s.crc = crc32.Update(s.crc, crc32.IEEETable, piece)
	return len(piece), nil
}

func (s Sum) checksum() string { return fmt.Sprintf("%08x", s.crc) }

// FileName is ID.CHECKSUM.EXTENSION, as the database has no column for a checksum.
func (s Sum) FileName(id, extension string) string { return id + "." + s.checksum() + extension }

// Checksum is empty for a file whose name holds none, as the gateway's do not.
func Checksum(f history.File) string {
	parts := strings.Split(filepath.Base(Recorded(f)), ".")
	if !IsImported(f) || len(parts) != 3 {
		return ""
	}
	return parts[1]
}

// Fits reports whether the sum agrees with all that is known of a file.
func (s Sum) Fits(f history.File) bool {
	sizeFits := f.Bytes == 0 || s.Bytes == int64(f.Bytes)
	return sizeFits && (Checksum(f) == "" || Checksum(f) == s.checksum())
}

// Read copies a file to w. It returns the file's sum, and where it was found.
func (folders Folders) Read(f history.File, w io.Writer) (sum Sum, path string, err error) {
	file, err := folders.Open(f)
	if err != nil {
		return sum, "", err
	}
	defer file.Close()
	_, err = io.Copy(io.MultiWriter(w, &sum), file)
	return sum, file.Name(), err
}
