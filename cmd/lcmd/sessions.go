package main

import (
	"errors"

	"github.com/spf13/cobra"

	"lcmd/internal/admin"
	"lcmd/internal/display"
	"lcmd/internal/recall"
)

func newSessionsCommand() *cobra.Command {
	var q recall.SessionQuery
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List the sessions, with the ids that their hosts resume by",
		Long: "List each project's sessions with their host, times, branches and first request, the one that was last used first.\n" +
			"The gateway's conversations are listed too, with their size and the reason why the last run skipped them.",
		Example: "  lcmd sessions --since 7d\n" +
			"  lcmd sessions --file internal/cart.go      those that changed this file\n" +
			"  lcmd sessions --json | jq -r '.sessions[0].resume'",
		Args: arguments(cobra.NoArgs),
	}
	flags := cmd.Flags()
	flags.StringVar(&q.File, "file", "", "only those that changed the file with this `path`, or this end of a path")
	flags.IntVarP(&q.Limit, "limit", "n", recall.DefaultLimit, "the most sessions; 0 for all, as with --json")
	addPeriod(cmd, &q.Selection)
	return recallCommand(cmd, &q.Selection, func(l *recall.Library, _ []string) error {
		if flags.Changed("file") && q.File == "" {
			return usageError{errors.New("--file is empty")}
		}
		if wantsJSON(cmd) && !flags.Changed("limit") {
			q.Limit = 0
		}
		list, err := l.Sessions(cmd.Context(), q)
		if err != nil {
			return err
		}
		err = withOperator(cmd, toRead, func(o admin.Operator) error { return o.AddSkipReasons(list.Sessions) })
		showErr := show(cmd, list, func(s display.Style) string { return s.Sessions(list, "Raise --limit, or narrow the list.") })
		return errors.Join(err, showErr)
	})
}
