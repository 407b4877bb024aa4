package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/mapper"
	"lcmd/internal/model/provider"
	"lcmd/internal/options"
	"lcmd/internal/state"
)

type mapFlags struct {
	input, output, prompt, schema, agent, timeout string
	concurrency, retries                          int
	readOnly                                      bool
}

func newMapCommand() *cobra.Command {
	var f mapFlags
	cmd := &cobra.Command{
		Use:   "map --input FILE --output FILE --prompt TEXT [--schema FILE] [--agent COMMAND]",
		Short: "Ask a model or an agent about each line of a JSONL file",
		Long: "map makes one call for each line of the input, checks the answer against the schema, and writes one line for each,\n" +
			"in order, with its result or its error. Running it again does only the lines that have no result.\n" +
			"It calls the model in LCM_SUMMARY_MODEL, or starts the program in --agent.",
		Example: "  lcmd map --input data.jsonl --output results.jsonl " +
			"--prompt \"Extract the entities\" --schema schema.json --concurrency 16\n" +
			"  lcmd map -i files.jsonl -o reviews.jsonl -p \"Review this file\" --agent \"claude -p\" --read-only --timeout 5m",
		Args: arguments(cobra.NoArgs),
		RunE: configured(f.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.input, "input", "i", "", "the JSONL `file` to read, or - for standard input")
	flags.StringVarP(&f.output, "output", "o", "", "the JSONL `file` of results")
	flags.StringVarP(&f.prompt, "prompt", "p", "", "the `text` that says what to do with each line")
	flags.StringVarP(&f.schema, "schema", "s", "", "the JSON schema of a result, as a `file` or inline; without it a result is text")
	flags.IntVarP(&f.concurrency, "concurrency", "c", 0, "the `number` of calls in flight (default LCMD_CONCURRENCY)")
	flags.IntVar(&f.retries, "retries", 2, "ask again this `number` of times for an answer that fails its check")
	flags.StringVar(&f.timeout, "timeout", "", "the longest `time` for one call, such as 90s (default LCMD_CALL_TIMEOUT)")
	flags.StringVar(&f.agent, "agent", "", "give each line to this `command` on its standard input")
	flags.BoolVar(&f.readOnly, "read-only", false, "leave the agent only tools that read; refused for any but claude")
	return withJSON(cmd)
}

func (f *mapFlags) check(given func(flag string) bool) error {
	const mostRetries = 20
	switch {
	case f.input == "", f.output == "":
		return errors.New("map needs --input and --output; see `lcmd map --help`")
	case f.output == "-":
		return errors.New("--output must name a file, as that records which lines are done")
	case strings.TrimSpace(f.prompt) == "" && !given("agent"):
		return errors.New("map needs a --prompt that says what to do with each line")
	case given("schema") && f.schema == "":
		return errors.New("--schema is empty; name a file, or leave the flag out")
	case f.readOnly && !given("agent"):
		return errors.New("--read-only belongs to --agent")
	case given("concurrency") && (f.concurrency < 1 || f.concurrency > 1024):
		return fmt.Errorf("--concurrency is %d, but must be from 1 to 1024", f.concurrency)
	case f.retries < 0 || f.retries > mostRetries:
		return fmt.Errorf("--retries is %d, but must be from 0 to %d", f.retries, mostRetries)
	}
	return nil
}

// job checks all that can be without reading the input.
func (f *mapFlags) job(cfg config.Config, given func(flag string) bool) (job mapper.Job, err error) {
	if err := f.check(given); err != nil {
		return job, err
	}
	job = mapper.Job{
		Input: f.input, Output: f.output, Prompt: strings.TrimSpace(f.prompt), Retries: f.retries,
		Concurrency: cmp.Or(f.concurrency, cfg.Concurrency), MaxRunTime: cfg.MaxRunTime,
	}
	if given("timeout") {
		if _, err := strconv.ParseFloat(f.timeout, 64); err == nil {
			f.timeout += "s"
		}
		cfg.Model.Timeout, err = time.ParseDuration(f.timeout)
		if err != nil || cfg.Model.Timeout <= 0 {
			return job, fmt.Errorf("--timeout is %q, but must be a time such as 90s or 5m", f.timeout)
		}
	}
	if f.schema != "" {
		job.Schema, err = mapper.LoadSchema(f.schema)
		if err != nil {
			return job, err
		}
	}
	if !given("agent") {
		job.Answerer, err = mapper.Models(options.ModelsWith(cfg, func(o *provider.Options) { o.Timeout = cfg.Model.Timeout }))
		return job, err
	}
	agent, err := provider.NewAgent(f.agent, cfg.Model.Timeout, f.readOnly)
	if err == nil {
		job.Answerer = mapper.Agent(agent, agent.Words())
	}
	return job, err
}

func (f *mapFlags) run(cmd *cobra.Command, _ []string, cfg config.Config) (err error) {
	job, err := f.job(cfg, cmd.Flags().Changed)
	if err != nil {
		return usageError{err}
	}
	ctx := cmd.Context()
	// An agent has a process group of its own, which would outlive a closed terminal.
	if !signal.Ignored(syscall.SIGHUP) {
		var release context.CancelFunc
		ctx, release = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer release()
	}
	job.State, err = state.Share(ctx, cfg.StateDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, job.State.Close()) }()

	monitor := display.NewMonitor(cmd.ErrOrStderr(), cfg.LogLevel, "Lines")
	job.Log, job.Progress = monitor.Log, monitor.Progress
	report, err := job.Run(ctx)
	monitor.Close()
	if _, isInput := errors.AsType[mapper.InputError](err); isInput {
		return usageError{err}
	} else if err != nil {
		return err
	}
	return showVerdict(cmd, report.OK, report, func(s display.Style) string { return s.Batch(report) })
}
