package main

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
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
