package notify

import (
	"context"
	"fmt"
	"strings"

	"lcmd/internal/files"
)

// labelText escapes a label's value as Prometheus's text format asks.
var labelText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// writeMetrics replaces the file in one step, as the collector may read it at any time.
func writeMetrics(_ context.Context, path string, news News) error {
	var text strings.Builder
	describe := func(name, help string) {
		fmt.Fprintf(&text, "# HELP lcmd_%s %s\n# TYPE lcmd_%[1]s gauge\n", name, help)
	}
	gauge := func(name, help string, value any) {
		describe(name, help)
		fmt.Fprintf(&text, "lcmd_%s %v\n", name, value)
	}
	success := 0
	if news.OK {
		success = 1
	}
	gauge("last_run_success", "Whether the last run succeeded.", success)
	gauge("last_run_timestamp_seconds", "When the last run started.", news.StartedAt.Unix())
	gauge("last_success_timestamp_seconds", "When the last run that succeeded started, or 0.", max(news.LastSuccess.Unix(), 0))
	gauge("last_run_duration_seconds", "How long the last run took.", news.Seconds)
	gauge("last_run_conversations", "Conversations that the last run changed.", news.Conversations)
	gauge("last_run_tokens_before", "Their contexts before it.", news.TokensBefore)
	gauge("last_run_tokens_after", "Their contexts after it.", news.TokensAfter)
	gauge("last_run_model_calls", "Model calls of the last run.", news.Calls)
	gauge("last_run_model_tokens", "Prompt and reply tokens of the last run.", news.ModelTokens)
	gauge("damaged_conversations", "Conversations in which the last run found damage.", news.Damaged)
	perFile := func(name, help string, value func(File) int) {
		for i, f := range news.Files {
			if i == 0 {
				describe(name, help)
			}
			fmt.Fprintf(&text, "lcmd_%s{path=\"%s\"} %d\n", name, labelText.Replace(strings.ToValidUTF8(f.Path, "?")), value(f))
		}
	}
	perFile("memory_file_size", "Size of a memory file, in the unit of its limit.", func(f File) int { return f.Size })
	perFile("memory_file_limit", "How much of a memory file its host loads.", func(f File) int { return f.Limit })
	perFile("memory_file_proposals", "Proposals that wait for review.", func(f File) int { return f.Proposals })
	// The collector runs as another user, whatever our umask.
	return files.Replace(path, []byte(text.String()), 0o644)
}
