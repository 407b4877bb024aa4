package mapper

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"encoding/json"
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

func (j Job) openInput() (*os.File, error) {
	file := os.Stdin
	if j.Input != "-" {
		var err error
		file, err = os.Open(j.Input)
		if err != nil {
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
func (r *run) makePlan(ctx context.Context, input *os.File) (err error) {
	r.plan.file, err = os.CreateTemp(filepath.Dir(r.output.path), ".lcmd-plan-")
	if err != nil {
		return err
	}
	if err := os.Remove(r.plan.file.Name()); err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(r.plan.file, 64<<10)
	earlier := r.output.earlierRows()
	if err := r.planLines(ctx, input, earlier, gob.NewEncoder(buffer)); err != nil {
		return err
	}
	for ctx.Err() == nil {
		row, err := earlier.next()
		if errors.Is(err, io.EOF) {
			return buffer.Flush()
		}
		if err != nil {
			return err
		}
		if err := r.setAside(row); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// planLines writes an item for each line of the input. After a malformed line it only looks for more.
func (r *run) planLines(ctx context.Context, file *os.File, earlier *rowReader, items *gob.Encoder) error {
	question := []byte(hash([]byte(r.Answerer.identity), []byte(r.Prompt), []byte(r.Schema.String())))
	input := newLines(file)
	var bad malformed
	for input.next() && ctx.Err() == nil {
		compacted, err := compact(input.text)
		if err != nil {
			bad.add(fmt.Errorf("%s: line %d is not JSON: %w", file.Name(), input.number, err))
		}
		if bad.count > 0 {
			continue
		}
		it, err := r.planItem(Row{Line: input.number, ID: hash(question, compacted)}, input.text, earlier)
		if err != nil {
			return err
		}
		if err := items.Encode(it); err != nil {
			return err
		}
	}
	if err := input.err(); err != nil {
		return refuse("the input %s cannot be read: %w", file.Name(), err)
	}
	return bad.err()
}

// planItem takes the result from the next earlier row, if that is about the same line.
func (r *run) planItem(row Row, text []byte, earlier *rowReader) (item, error) {
	old, err := earlier.next()
	if err != nil && !errors.Is(err, io.EOF) {
		return item{}, err
	}
	r.plan.items++
	if old.ID != row.ID {
		return item{Row: row, Text: string(text)}, r.setAside(old)
	}
	if !r.isSound(old.Result) {
		return item{Row: row, Text: string(text)}, nil
	}
	r.plan.answered++
	r.plan.hadResults = true
	row.Result, row.Fallback = old.Result, old.Fallback
	return item{Row: row}, nil
}

// isSound checks a result again, as anyone may have edited it.
func (r *run) isSound(result json.RawMessage) bool {
	return result != nil && r.Schema.check(result) == nil
}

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

func (m *malformed) add(err error) {
	m.count++
	if m.count <= mostListed {
		m.first = append(m.first, err)
	}
}

func (m *malformed) err() error {
	if m.count == 0 {
		return nil
	}
	if more := m.count - len(m.first); more > 0 {
		m.first = append(m.first, fmt.Errorf("and %d more", more))
	}
	return refuse("%w\nno call was made; each line must be one whole JSON value, as `jq -c` writes them", errors.Join(m.first...))
}
