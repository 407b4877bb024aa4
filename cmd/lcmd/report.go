package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lcmd/internal/admin"
	"lcmd/internal/display"
	"lcmd/internal/files"
)

func newReportCommand() *cobra.Command {
	var (
		html, list     bool
		format, output string
	)
	cmd := withJSON(&cobra.Command{
		Use:   "report [RUN]",
		Short: "Show what a run did, by default the last",
		Example: "  lcmd report\n  lcmd report --list\n" +
			"  lcmd report 12 --html --output night.html",
		Args: arguments(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			format = strings.ToLower(format)
			if !slices.Contains([]string{"text", "json", "html"}, format) {
				return usageError{fmt.Errorf("--format is %q, but must be text, json or html", format)}
			}
			html = html || format == "html"
			if format == "json" {
				_ = cmd.Flags().Set("json", "true")
			}
			if html && (list || wantsJSON(cmd)) {
				return usageError{errors.New("the HTML page goes with neither --list nor --json")}
			}
			var written bytes.Buffer
			if output != "" {
				cmd.SetOut(&written)
			}
			err := withOperator(cmd, toRead, func(o admin.Operator) error {
				if err := o.CheckOutput("--output", output); err != nil {
					return usageError{err}
				}
				if list {
					runs, err := o.State.Runs()
					return errors.Join(err, show(cmd, runs, func(s display.Style) string { return s.Journal(runs) }))
				}
				return showAccount(cmd, o, strings.Join(args, ""), html)
			})
			if err != nil || output == "" {
				return err
			}
			// It quotes conversations.
			return files.Replace(output, written.Bytes(), 0o600)
		},
	})
	flags := cmd.Flags()
	flags.BoolVar(&html, "html", false, "print one self-contained HTML page")
	flags.StringVar(&format, "format", "text", "the `form` of the report: text, json or html")
	flags.StringVarP(&output, "output", "o", "", "write to this `file`, with mode 0600")
	flags.BoolVar(&list, "list", false, "list the runs in the journal")
	return cmd
}

func showAccount(cmd *cobra.Command, o admin.Operator, run string, html bool) error {
	account, err := o.Account(cmd.Context(), run)
	switch {
	case errors.Is(err, admin.ErrNoRun) && !html:
		return show(cmd, nil, func(display.Style) string { return "No run is on record yet. `lcmd --run-now` does one.\n" })
	case err != nil:
		return err
	case html:
		return display.Page(cmd.OutOrStdout(), account)
	}
	return show(cmd, account, func(s display.Style) string { return s.Account(account) })
}
