package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"lcmd/internal/model"
)

// keptBytes is how much of a program's output is kept at the least.
const keptBytes = 64 << 10

// errCannotRun marks a program that did not start.
var errCannotRun = errors.New("cannot be run")

// program is the words of a command line. No shell runs it.
type program []string

func (p program) find() error {
	if _, err := exec.LookPath(p[0]); err != nil {
		return fmt.Errorf("%w (%w)", errCannotRun, err)
	}
	return nil
}

// exit is a program's failure, with the last words that it wrote.
type exit struct {
	err  error
	said string
}

func (e exit) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%v: %s", e.err, quote(e.said, secretsInEnvironment()...)), ": ")
}

// run pipes a request to the program, with each @ of its data in disguise, and takes the output
// for the answer. When ctx ends, or the output reaches limit bytes, its whole process group is killed.
func (p program) run(ctx context.Context, request model.Request, at disguise, limit int) (answer, error) {
	p = p.withoutTranscript()
	data := strings.ReplaceAll(request.User, "@", at.sign)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stdout := &head{limit: limit, whenFull: stop}
	stderr := &tail{limit: keptBytes}
	process := exec.CommandContext(ctx, p[0], p[1:]...)
	process.Env = append(os.Environ(), claudeSwitches...)
	process.Stdin = strings.NewReader(strings.TrimLeft(request.System+"\n\n"+data, "\n") + "\n")
	process.Stdout = stdout
	process.Stderr = stderr
	process.WaitDelay = time.Second
	cancelAsGroup(process)
	if err := process.Start(); err != nil {
		return answer{}, fmt.Errorf("%w (%w)", errCannotRun, err)
	}
	err := process.Wait()
	if errors.Is(err, exec.ErrWaitDelay) {
		// It succeeded, but left a child that holds its output open.
		_ = process.Cancel()
		err = nil
	}
	output := strings.TrimSpace(string(stdout.data))
	if !stdout.full && (err != nil || output == "") {
		return answer{}, exit{cmp.Or(err, errors.New("no output")), lastLine(string(stderr.data)) + " " + lastLine(output)}
	}
	if data != request.User {
		output = at.undo.Replace(output)
	}
	return answer{text: output, cutOff: stdout.full}, nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// secretsInEnvironment are the values that a program inherits and may print.
func secretsInEnvironment() (secrets []string) {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= 8 && mentions(name, "key", "token", "secret", "password") {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// head keeps the start of what is written to it.
type head struct {
	data     []byte
	limit    int
	full     bool
	whenFull func()
}

func (h *head) Write(p []byte) (int, error) {
	h.data = append(h.data, p[:min(len(p), h.limit-len(h.data))]...)
	h.full = len(h.data) == h.limit
	if h.full {
		h.whenFull()
	}
	return len(p), nil
}

// tail keeps the end of what is written to it.
type tail struct {
	data  []byte
	limit int
}

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	t.data = t.data[max(len(t.data)-t.limit, 0):]
	return len(p), nil
}
