package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// prompt asks questions on standard error, and reads their answers from standard input.
type prompt struct {
	cmd     *cobra.Command
	answers chan string
}

func newPrompt(cmd *cobra.Command) prompt {
	p := prompt{cmd, make(chan string)}
	go func() {
		defer close(p.answers)
		for lines := bufio.NewScanner(cmd.InOrStdin()); lines.Scan(); {
			p.answers <- strings.ToLower(strings.TrimSpace(lines.Text()))
		}
	}()
	return p
}

// ask returns the answer in lower case: "" at the end of the input, and "q" on a signal.
func (p prompt) ask(question string) string {
	fmt.Fprint(p.cmd.ErrOrStderr(), question)
	defer fmt.Fprintln(p.cmd.ErrOrStderr())
	select {
	case answer := <-p.answers:
		return answer
	case <-p.cmd.Context().Done():
		return "q"
	}
}

// confirm returns an error unless the answer is yes.
func (p prompt) confirm(question string) error {
	if answer := p.ask("\n" + question + " [y/N] "); answer != "y" && answer != "yes" {
		return errors.New("nothing was changed; answer y, or pass --yes")
	}
	return nil
}

// askUnseen reads a line from a terminal without showing it. A signal ends the wait, and the terminal shows its input again.
func askUnseen(cmd *cobra.Command, terminal int, question string) (string, error) {
	before, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	fmt.Fprint(cmd.ErrOrStderr(), question)
	defer fmt.Fprintln(cmd.ErrOrStderr())
	var line []byte
	read := make(chan error, 1)
	go func() {
		var err error
		line, err = term.ReadPassword(terminal)
		read <- err
	}()
	select {
	case err := <-read:
		return string(line), err
	case <-cmd.Context().Done():
		return "", errors.Join(context.Cause(cmd.Context()), term.Restore(terminal, before))
	}
}
