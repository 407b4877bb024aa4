package mapper

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"lcmd/internal/files"
	"lcmd/internal/state"
)

// Row is a line of the output. It has a Result or an Error.
type Row struct {
	// Line is the number of the input line, blank ones included.
	Line int `json:"line"`
	// ID is a hash of the input line and of what was asked of whom.
	ID     string          `json:"id"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
	// Fallback names the model that answered, if that was not the chosen one.
	Fallback string `json:"fallback,omitempty"`
}

// output is the file of results. Its next version grows beside it, and then takes its place.
type output struct {
	path    string
	earlier *os.File // nil if there is none yet
	next    *os.File
	rows    *bufio.Writer
	lock    *flock.Flock
}

// openOutput claims path. An error that is the user's to mend is an InputError.
func openOutput(path string) (_ *output, err error) {
	o := &output{}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, refuse("the output %s must be a plain file, as it records which lines are done", path)
	}
	o.path, err = resolve(path)
	if err != nil {
		return nil, refuse("the output %s cannot be written: %w", path, err)
	}
	// The name is fixed, so that what a killed run leaves is used again and not left lying.
	nextPath := filepath.Join(filepath.Dir(o.path), "."+filepath.Base(o.path)+".lcmd-next")
	o.lock = flock.New(nextPath, flock.SetPermissions(0o666))
	locked, err := o.lock.TryLock()
	if err != nil {
		return nil, refuse("the output %s cannot be written: %w", path, err)
	}
	// A run that ended just now may have renamed the file that was locked.
	if held, _ := o.lock.Stat(); !locked || !isFile(held, nextPath) {
		return nil, errors.Join(fmt.Errorf("%w (it is writing %s)", state.ErrRunning, path), o.lock.Unlock())
	}
	defer func() {
		if err != nil {
			o.close()
		}
	}()
	o.next, err = os.OpenFile(nextPath, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return nil, err
	}
	o.rows = bufio.NewWriterSize(o.next, 64<<10)
	o.earlier, err = os.OpenFile(o.path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	if err != nil {
		return nil, refuse("the output cannot be written: %w", err)
	}
	info, err := o.earlier.Stat()
	if err != nil {
		return nil, err
	}
	return o, o.next.Chmod(info.Mode().Perm())
}

// resolve gives a file that may not exist yet its one name. Its folder must exist.
func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return filepath.Abs(resolved)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	folder, name := filepath.Split(path)
	folder, err = filepath.EvalSymlinks(folder + ".")
	if err != nil {
		return "", err
	}
	target, err := os.Readlink(path)
	switch {
	case err != nil:
		return filepath.Abs(filepath.Join(folder, name))
	case filepath.IsAbs(target):
		return resolve(target)
	}
	return resolve(filepath.Join(folder, target))
}

func isFile(info fs.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

// rowReader reads the rows that an earlier run wrote.
type rowReader struct {
	path  string
	lines *lines // nil if there is no file yet
	// isOurs is set once a line has shown that lcmd map wrote the file.
	isOurs bool
}

func (o *output) earlierRows() *rowReader {
	if o.earlier == nil {
		return &rowReader{}
	}
	return &rowReader{path: o.path, lines: newLines(o.earlier)}
}

// next returns io.EOF after the last row. One that was cut short or spoilt is empty, and so is done again.
func (r *rowReader) next() (Row, error) {
	if r.lines == nil {
		return Row{}, io.EOF
	}
	if !r.lines.next() {
		if err := r.lines.err(); err != nil {
			return Row{}, refuse("the output %s cannot be read: %w", r.path, err)
		}
		return Row{}, io.EOF
	}
	row, looksLikeOurs := parseRow(r.lines.text)
	r.isOurs = r.isOurs || looksLikeOurs
	if !r.isOurs {
		return Row{}, refuse("the output %s holds something that lcmd map did not write; move it away, or choose another --output", r.path)
	}
	return row, nil
}

func parseRow(line []byte) (row Row, looksLikeOurs bool) {
	if err := json.Unmarshal(line, &row); err != nil {
		start := []byte(`{"line":`)
		return Row{}, bytes.HasPrefix(line, start) || bytes.HasPrefix(start, line)
	}
	return row, row.Line > 0 && row.ID != ""
}

func (o *output) write(row Row) error {
	data, err := marshal(row)
	if err == nil {
		_, err = o.rows.Write(append(data, '\n'))
	}
	return err
}

// replace puts the new version in place, and on the disk, as it may then be the only copy.
func (o *output) replace() error {
	if err := errors.Join(o.rows.Flush(), o.next.Sync()); err != nil {
		return err
	}
	return files.Rename(o.next.Name(), o.path)
}

// close drops a version that was not put in place.
func (o *output) close() {
	if held, _ := o.lock.Stat(); isFile(held, o.lock.Path()) {
		_ = os.Remove(o.lock.Path())
	}
	_ = o.next.Close()
	_ = o.earlier.Close()
	_ = o.lock.Unlock()
}
