package mapper

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// item is a line of the input. Its Row has a Result if the output already does.
type item struct {
	Row
	Text string
}

// plan is every item in order. It is kept on the disk, so that the input is
// read only once, may be a pipe, and cannot change under the run.
type plan struct {
	file *os.File
	// items counts them all, and answered those with a Result.
	items, answered int
	// hadResults is set if the output held any result.
	hadResults bool
}

func hash(parts ...[]byte) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}

func (j Job) openInput() (file *os.File, err error) {
	if file = os.Stdin; j.Input != "-" {
		if file, err = os.Open(j.Input); err != nil {
			return nil, refuse("read the input: %w", err)
		}
	}
	if info, _ := file.Stat(); isFile(info, j.Output) {
		return nil, errors.Join(refuse("the output %s is the same file as the input; choose another --output", j.Output), file.Close())
	}
	return file, nil
}

// makePlan checks the whole input, and reads the output beside it. A result that
// is not on its item's row goes to the state file, where an item that moved finds it.
func (r *run) makePlan(ctx context.Context, file *os.File) (err error) {
	p := &r.plan
	if p.file, err = os.CreateTemp(filepath.Dir(r.output.path), ".lcmd-plan-"); err != nil {
		return err
	}
	if err := os.Remove(p.file.Name()); err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(p.file, 64<<10)
	encoder, input, earlierRow := gob.NewEncoder(buffer), newLines(file), r.output.earlierRows()
	question := []byte(hash([]byte(r.Answerer.identity), []byte(r.Prompt), []byte(r.Schema.String())))
	var bad malformed
	for input.next() && ctx.Err() == nil {
		text, err := compact(input.text)
		if bad.note(file.Name(), input.number, err); bad.count > 0 {
			continue
		}
		it := item{Row: Row{Line: input.number, ID: hash(question, text)}}
		row, err := earlierRow()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if row.ID == it.ID && r.isSound(row) {
			it.Result, it.Fallback, p.answered, p.hadResults = row.Result, row.Fallback, p.answered+1, true
		} else if it.Text = string(input.text); row.ID != it.ID {
			if err := r.setAside(row); err != nil {
				return err
			}
		}
		p.items++
		if err := encoder.Encode(it); err != nil {
			return err
		}
	}
	if err := input.err(); err != nil {
		return refuse("the input %s cannot be read: %w", file.Name(), err)
	}
	if bad.count > 0 {
		return bad.err()
	}
	for ctx.Err() == nil {
		row, err := earlierRow()
		if errors.Is(err, io.EOF) {
			return buffer.Flush()
		} else if err != nil {
			return err
		}
		if err := r.setAside(row); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// isSound checks a result again, as anyone may have edited it.
func (r *run) isSound(row Row) bool { return row.Result != nil && r.Schema.check(row.Result) == nil }

func (r *run) setAside(row Row) error {
	if row.Result == nil {
		return nil
	}
	r.plan.hadResults = true
	return r.save(row, "")
}

// each visits the items until visit fails.
func (p plan) each(visit func(item) error) error {
	if _, err := p.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoder := gob.NewDecoder(bufio.NewReaderSize(p.file, 64<<10))
	for range p.items {
		var it item
		if err := decoder.Decode(&it); err != nil {
			return err
		}
		if err := visit(it); err != nil {
			return err
		}
	}
	return nil
}

// malformed collects the lines that are not JSON.
type malformed struct {
	count int
	first []error
}

func (m *malformed) note(name string, line int, err error) {
	if err == nil {
		return
	}
	if m.count++; m.count <= mostListed {
		m.first = append(m.first, fmt.Errorf("%s: line %d is not JSON: %w", name, line, err))
	}
}

func (m *malformed) err() error {
	if more := m.count - len(m.first); more > 0 {
		m.first = append(m.first, fmt.Errorf("and %d more", more))
	}
	return refuse("%w\nno call was made; each line must be one whole JSON value, as `jq -c` writes them", errors.Join(m.first...))
}
