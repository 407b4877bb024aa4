package main

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"lcmd/internal/display"
)

// withJSON gives a command the --json flag.
func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print the result as JSON")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool {
	flag := cmd.Flag("json")
	return flag != nil && flag.Value.String() == "true"
}

// show prints a result as JSON or as text.
func show(cmd *cobra.Command, value any, text func(display.Style) string) error {
	out := cmd.OutOrStdout()
	if !wantsJSON(cmd) {
		_, err := io.WriteString(out, text(display.StyleFor(out)))
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// showVerdict is show for a result that may tell of a failure.
func showVerdict(cmd *cobra.Command, ok bool, value any, text func(display.Style) string) error {
	if err := show(cmd, value, text); err != nil || ok {
		return err
	}
	return errReported
}
