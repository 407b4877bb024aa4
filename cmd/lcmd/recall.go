package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/options"
	"lcmd/internal/recall"
	"lcmd/internal/search"
)

// otherSpellings are the names that lossless-claw's tools, and ours over MCP, have for the flags.
var otherSpellings = map[string]string{
	"session-key": "session", "session-key-prefix": "prefix", "session-prefix": "prefix", "conversation-id": "conversation",
	"after": "since", "until": "before", "token-cap": "max-tokens", "tokens": "max-tokens", "budget": "max-tokens",
	"token-budget": "max-tokens", "max-depth": "depth", "file-id": "file", "summary-id": "summary", "continue": "cursor",
}

// recallCommand gives cmd the flags that all of recall has, and runs it on the store.
func recallCommand(cmd *cobra.Command, s *recall.Selection, run func(l *recall.Library, args []string) error) *cobra.Command {
	flags := withJSON(cmd).Flags()
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		name = strings.ReplaceAll(name, "_", "-")
		if otherSpellings[name] != "" {
			name = otherSpellings[name]
		}
		return pflag.NormalizedName(name)
	})
	flags.StringVar(&s.Session, "session", "", "only the sessions whose key or id matches this `glob`")
	flags.StringVar(&s.Prefix, "prefix", "", "only the sessions whose key starts with this `text`")
	flags.Int64Var(&s.Conversation, "conversation", 0, "only the conversation with this `number`")
	cmd.RunE = configured(func(cmd *cobra.Command, args []string, cfg config.Config) error {
		opts := options.Recall(cfg)
		opts.KeepIndex = true
		l, err := recall.Open(cmd.Context(), opts)
		if err != nil {
			return err
		}
		err = errors.Join(run(l, args), l.Close())
		if _, isMistake := errors.AsType[recall.BadRequest](err); isMistake {
			return usageError{err}
		}
		return err
	})
	return cmd
}

const roleUsage = "only what this `role` wrote: user, assistant, tool or system"

func addPeriod(cmd *cobra.Command, s *recall.Selection) {
	cmd.Flags().StringVar(&s.Since, "since", "", "only from this `time` on, such as 2026-03-02, 2026-03-02T08:30:00Z or 7d")
	cmd.Flags().StringVar(&s.Before, "before", "", "only before this `time`")
}

func newGrepCommand() *cobra.Command {
	var q recall.Query
	cmd := &cobra.Command{
		Use:   "grep PATTERN",
		Short: "Search all of history",
		Long: "Search messages with their tool calls and results, summaries, externalized files and memory notes.\n" +
			"Each hit names the summary that now covers it. A regular expression has RE2 syntax, and finds the newest first.\n" +
			"Full text finds all the given words and \"quoted phrases\" in any inflection, the best first;\n" +
			"if nothing has all of a sentence, it gives the best partial matches.\n" +
			"Semantic takes a question, and with LCMD_EMBEDDING_MODEL also goes by its meaning.",
		Example: "  lcmd grep 'port \\d{5}'\n" +
			"  lcmd grep --mode full_text 'failing backups' --since 30d\n" +
			"  lcmd grep -i timeout --scope messages --session 'agent:main:*'",
		Args: arguments(cobra.ExactArgs(1)),
	}
	flags := cmd.Flags()
	flags.StringVar(&q.Mode, "mode", recall.ModeRegex, "the `kind` of pattern: regex, full_text or semantic")
	flags.StringVar(&q.Role, "role", "", roleUsage)
	flags.StringVar(&q.Scope, "scope", "", "`what` to search: all, messages, summaries, both, files or memory")
	flags.StringVar(&q.Sort, "sort", "", "the `order` of full_text and semantic: relevance, recency or hybrid")
	flags.BoolVarP(&q.IgnoreCase, "ignore-case", "i", false, "let a regular expression match in any case")
	flags.StringSliceVar(&q.FileIDs, "file", nil, "search only the externalized file with this `id`")
	flags.IntVarP(&q.Limit, "limit", "n", recall.DefaultLimit, "the most hits")
	addPeriod(cmd, &q.Selection)
	return recallCommand(cmd, &q.Selection, func(l *recall.Library, args []string) error {
		q.Pattern = args[0]
		found, err := l.Grep(cmd.Context(), q)
		if err != nil {
			return err
		}
		return showHits(cmd, found)
	})
}

// showHits is show for a result that can be too large to hold a second time as text.
func showHits(cmd *cobra.Command, found search.Hits) error {
	const atOnce = 1000
	advice := "Raise --limit, or narrow the search."
	if len(found.Hits) == recall.MostHits {
		advice = "No more can be shown at once, so narrow the search."
	}
	if wantsJSON(cmd) && len(found.Hits) > atOnce {
		return streamHits(cmd.OutOrStdout(), found)
	}
	for {
		some := found
		if len(found.Hits) > atOnce {
			some = search.Hits{Hits: found.Hits[:atOnce]}
		}
		some.Note = found.Note
		err := show(cmd, some, func(s display.Style) string { return s.Hits(some, advice) })
		found.Note = ""
		found.Hits = found.Hits[len(some.Hits):]
		if err != nil || len(found.Hits) == 0 {
			return err
		}
	}
}

// streamHits writes JSON with a line for each hit.
func streamHits(to io.Writer, found search.Hits) error {
	withoutHits := found
	withoutHits.Hits = nil
	rest, err := json.Marshal(withoutHits)
	separator, after, _ := strings.Cut(string(rest), "null")
	separator += "[\n"
	out := bufio.NewWriter(to)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i := 0; i < len(found.Hits) && err == nil; i++ {
		_, _ = out.WriteString(separator) // Flush reports it
		separator, err = ",", encoder.Encode(found.Hits[i])
	}
	_, _ = out.WriteString("]" + after + "\n")
	return errors.Join(err, out.Flush())
}

func newDescribeCommand() *cobra.Command {
	var s recall.Selection
	cmd := &cobra.Command{
		Use:     "describe ID",
		Short:   "Show a message, summary or file with its lineage",
		Example: "  lcmd describe sum_4f1c09a7be21c3d0\n  lcmd describe 1204          the message msg#1204",
		Args:    arguments(cobra.ExactArgs(1)),
	}
	maxTokens := cmd.Flags().Int("max-tokens", 0, "cut its text to this size (default LCM_MAX_EXPAND_TOKENS)")
	return recallCommand(cmd, &s, func(l *recall.Library, args []string) error {
		d, err := l.Describe(cmd.Context(), s, args[0], *maxTokens)
		if err != nil {
			return err
		}
		return show(cmd, d, func(s display.Style) string { return s.Description(d) })
	})
}

func newExpandCommand() *cobra.Command {
	var e recall.Expansion
	cmd := &cobra.Command{
		Use:   "expand ID...",
		Short: "Print the original messages behind a summary, word for word",
		Long: "Follow summaries down to their original messages, and print those in order with their tool calls.\n" +
			"The id of a message or an externalized file prints that. A page that is cut ends with the cursor for the next.",
		Example: "  lcmd expand sum_4f1c09a7be21c3d0\n" +
			"  lcmd expand sum_4f1c09a7be21c3d0 --all | less\n" +
			"  lcmd expand file_28bd4dc589d44637 --start-line 200 --end-line 240",
		Args: arguments(cobra.ArbitraryArgs),
	}
	flags := cmd.Flags()
	flags.IntVar(&e.MaxTokens, "max-tokens", 0, "the size of a page (default LCM_MAX_EXPAND_TOKENS)")
	flags.StringVar(&e.Cursor, "cursor", "", "go on at the `cursor` with which a page ended")
	all := flags.Bool("all", false, "print every page")
	flags.IntVar(&e.MaxDepth, "depth", 0, "stop this many levels down, at summaries")
	flags.BoolVar(&e.SummariesOnly, "summaries", false, "print the summaries on the way, and no message")
	flags.StringVar(&e.Query, "query", "", "instead of ids, expand what best matches these `words`")
	flags.IntVar(&e.StartLine, "start-line", 0, "the first line of a file")
	flags.IntVar(&e.EndLine, "end-line", 0, "the last line of a file")
	return recallCommand(cmd, &e.Selection, func(l *recall.Library, args []string) error {
		e.IDs = args
		if *all && e.MaxTokens == 0 {
			e.MaxTokens = recall.MostTokens
		}
		for {
			page, err := l.Expand(cmd.Context(), e)
			if err != nil {
				return err
			}
			err = show(cmd, page, func(s display.Style) string {
				if page.Truncated && !*all {
					return s.Expansion(page) + fmt.Sprintf("\nThere is more. To continue, add --cursor %s, or --all.\n", page.Next)
				}
				return s.Expansion(page)
			})
			e.Cursor = page.Next
			if err != nil || !page.Truncated || !*all {
				return err
			}
		}
	})
}

func newAskCommand() *cobra.Command {
	var q recall.Question
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Answer a question from history, with sources",
		Long: "Search history for what bears on a question, and have the configured model answer from that.\n" +
			"Ids and values that the passages do not hold are removed from its answer. With no model, print the best passages.",
		Example: "  lcmd ask 'Which port did we choose for the mailer?'\n  lcmd ask --summary sum_4f1c09a7be21c3d0 'What was left open?'",
		Args:    arguments(cobra.MinimumNArgs(1)),
	}
	flags := cmd.Flags()
	flags.StringVar(&q.Query, "query", "", "search for these `words` instead of the question's")
	flags.StringVar(&q.Role, "role", "", roleUsage)
	flags.StringSliceVar(&q.SummaryIDs, "summary", nil, "look only below the summary with this `id`")
	flags.IntVar(&q.SourceTokens, "max-tokens", 0, "how much history the model reads (default LCM_MAX_EXPAND_TOKENS)")
	flags.IntVar(&q.AnswerTokens, "answer-tokens", recall.DefaultAnswerTokens, "the longest answer")
	addPeriod(cmd, &q.Selection)
	return recallCommand(cmd, &q.Selection, func(l *recall.Library, args []string) error {
		q.Prompt = strings.Join(args, " ")
		a, err := l.Ask(cmd.Context(), q)
		if err != nil {
			return err
		}
		return errors.Join(show(cmd, a, func(s display.Style) string { return s.Answer(a) }), a.Failure)
	})
}

func newContextCommand() *cobra.Command {
	var s recall.Selection
	var opts recall.Budget
	cmd := &cobra.Command{
		Use:   "context [SESSION]",
		Short: "Print a session's summaries and fresh tail, to resume from",
		Long: "Print the summaries and newest messages of a session, in the form in which lossless-claw gives them to a model.\n" +
			"Secrets are masked, and private text is left out.\n" +
			"With no session, it is that of the project in this folder. Outside a project it is the one that was last used.",
		Example: "  lcmd context agent:main:main\n  lcmd context --max-tokens 8000 > checkpoint.txt",
		Args:    arguments(cobra.MaximumNArgs(1)),
	}
	cmd.Flags().IntVar(&opts.MaxTokens, "max-tokens", 32_000, "the budget in tokens")
	cmd.Flags().IntVar(&opts.MaxChars, "max-chars", 0, "a budget in characters as well")
	return recallCommand(cmd, &s, func(l *recall.Library, args []string) error {
		if len(args) > 0 {
			s.Session = args[0]
		}
		c, err := l.Masked(nil).Context(cmd.Context(), s, ".", opts)
		if err != nil {
			return err
		}
		if !wantsJSON(cmd) {
			cmd.PrintErrf("The context of %s, in %d tokens.\n", display.Safe(c.Session), c.Tokens)
		}
		return show(cmd, c, func(display.Style) string { return display.Verbatim(c.Text) })
	})
}
