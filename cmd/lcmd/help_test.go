package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !cmd.Hidden && !strings.Contains(cmd.Example+cmd.Long, cmd.CommandPath()) {
			t.Errorf("the help of `%s` has no example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(newRootCommand())
}

func TestWrongArgumentsAreToldWhatWasExpected(t *testing.T) {
	for line, want := range map[string]string{
		"backup":          "got 0 arguments, but the usage is `lcmd backup PATH`",
		"grep two words":  "got 2 arguments, but the usage is `lcmd grep PATTERN`",
		"status now":      "got 1 argument, but the usage is `lcmd status`",
		"stauts":          "did you mean status?",
		"memory rev":      "did you mean revert or review?",
		"run":             "`lcmd --run-now` does a run",
		"unheard-of-word": `unknown command "unheard-of-word" for "lcmd"; see`,
	} {
		root := newRootCommand()
		root.SetArgs(strings.Fields(line))
		if err := root.Execute(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("lcmd %s: got %v, want %q", line, err, want)
		}
	}
}
