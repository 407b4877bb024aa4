package main

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var (
	// A flag's help lists its values, as in "do one `job`: compaction or memory".
	choicesInHelp = regexp.MustCompile(`: ((?:[\w-]+, )*[\w-]+ or [\w-]+)(?:$|[;.,]| \()`)
	// Only a value or an argument that its help calls by one of these names is a path.
	pathInHelp = regexp.MustCompile(`(?i)\b(files?|paths?|folders?|dir|command)\b`)
)

// addCompletion adds `lcmd completion`, and completes each flag and argument
// from its help, so that the two cannot disagree. All commands must be in place.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	if cmd, _, err := root.Find([]string{"completion"}); err == nil && cmd != root {
		cmd.Short, cmd.Args = "Print the completion script for a shell", arguments(cobra.NoArgs)
		cmd.Example = "  source <(lcmd completion bash)\n  lcmd completion fish > ~/.config/fish/completions/lcmd.fish"
		// Without it, cobra would take an unknown shell for a request for help.
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	completeFromHelp(root)
}

func completeFromHelp(cmd *cobra.Command) {
	usage, _, _ := strings.Cut(cmd.Use, "--")
	_, operands, _ := strings.Cut(usage, " ")
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && !pathInHelp.MatchString(operands) {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		name, help := pflag.UnquoteUsage(flag)
		if flag.Value.Type() == "bool" || pathInHelp.MatchString(name) {
			return
		}
		var choices []string
		if found := choicesInHelp.FindStringSubmatch(help); found != nil {
			choices = strings.Split(strings.Replace(found[1], " or ", ", ", 1), ", ")
		}
		// It fails only for a flag that has a completion of its own.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	})
	for _, sub := range cmd.Commands() {
		completeFromHelp(sub)
	}
}
