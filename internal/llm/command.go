package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"lcmd/internal/tokens"
)

// command pipes the prompt to a program, and takes its output for the answer.
type command struct {
	name  string
	words []string
}

func newCommand(opts Options) (backend, error) {
	words, err := splitWords(opts.Model)
	return command{opts.Name(), words}, err
}

func (c command) inspect(context.Context) (limits, error) {
	if _, err := exec.LookPath(c.words[0]); err != nil {
		return limits{}, c.cannotRun(err)
	}
	return limits{}, nil
}

func (c command) cannotRun(err error) error {
	return callError{message: fmt.Sprintf("%s cannot be run (%v); install it, or give its full path in LCM_SUMMARY_MODEL", c.name, err)}
}

func (c command) send(ctx context.Context, request Request) (answer, error) {
	prompt := request.System + "\n\n" + request.User
	if request.Schema != "" {
		prompt += "\n\nAnswer with nothing but JSON that follows this schema:\n" + request.Schema
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// A program cannot be told the limit, so it is stopped once it is surely past it.
	const mostBytesPerToken, keptBytes = 16, 64 << 10
	stdout := &head{limit: max(mostBytesPerToken*request.MaxTokens, keptBytes), whenFull: stop}
	stderr := &tail{limit: keptBytes}
	program := exec.CommandContext(ctx, c.words[0], c.words[1:]...)
	program.Stdin, program.Stdout, program.Stderr = strings.NewReader(strings.TrimLeft(prompt, "\n")+"\n"), stdout, stderr
	program.WaitDelay = time.Second
	cancelAsGroup(program)
	if err := program.Start(); err != nil {
		return answer{}, c.cannotRun(err)
	}
	err := program.Wait()
	if errors.Is(err, exec.ErrWaitDelay) {
		// It succeeded, but left a child that holds its output open.
		_, err = program.Cancel(), nil
	}
	output := strings.TrimSpace(string(stdout.data))
	if !stdout.full && (err != nil || output == "") {
		return answer{}, c.explain(err, lastLine(string(stderr.data))+" "+lastLine(output))
	}
	text, rest := tokens.Cut(output, request.MaxTokens)
	got := answer{text: text, cutOff: rest != "" || stdout.full, usage: usage{reply: tokens.Estimate(text)}}
	got.dropThoughts()
	if fenced := codeFence.FindStringSubmatch(got.text); fenced != nil && request.Schema != "" {
		got.text = fenced[1]
	}
	return got, nil
}

var codeFence = regexp.MustCompile("(?s)^```\\w*\n(.*)\n```$")

// explain asks for no retry: such programs make their own.
func (c command) explain(err error, said string) error {
	if isOverflow(said) {
		return errOverflow
	}
	why := strings.TrimSuffix(fmt.Sprintf("%v: %s", cmp.Or(err, errors.New("no output")), quote(said, secretsInEnvironment()...)), ": ")
	return callError{
		message:      fmt.Sprintf("%s failed (%s); run the command in LCM_SUMMARY_MODEL by hand, and check that it is signed in", c.name, why),
		mayBeRequest: true, cost: mayCostPrompt,
	}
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
	if h.full = len(h.data) == h.limit; h.full {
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
