package openclaw

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"
)

// jobName marks the automations that are ours to remove.
const jobName = "lcmd-memory-edit"

// commandTimeout bounds one command, and the clean-up as a whole. A script has half of it.
var commandTimeout = time.Minute

// reply holds what we use of the answers of `openclaw automations`.
type reply struct {
	ID   string
	Jobs []struct {
		ID, Name string
		Payload  struct{ Kind string }
	}
	Run    struct{ Status, Error string }
	Reason string // why a run was not started
	Error  struct{ Message string }
}

// HasCommand reports whether the openclaw command is on the PATH.
func HasCommand() bool {
	_, err := exec.LookPath("openclaw")
	return err == nil
}

// automations runs one subcommand. Its error is short and meant for the user.
func (h Host) automations(ctx context.Context, stdin []byte, args ...string) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "openclaw", slices.Concat([]string{"automations"}, args, []string{"--json"})...)
	cmd.Env = append(os.Environ(), "NO_COLOR=1", "OPENCLAW_STATE_DIR="+h.StateDir,
		"OPENCLAW_CONFIG_PATH="+cmp.Or(h.ConfigPath, filepath.Join(h.StateDir, "openclaw.json")))
	var stdout, stderr bytes.Buffer
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// The command is a launcher, whose child would outlive it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second

	err := cmd.Run()
	answer, understood := parseReply(stdout.Bytes())
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return answer, errors.New("the openclaw command is not on the PATH")
	case err != nil && ctx.Err() != nil:
		return answer, fmt.Errorf("`openclaw automations %s` did not finish within %s", args[0], commandTimeout)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		why := cmp.Or(answer.Run.Error, answer.Error.Message, answer.Reason, strings.TrimSpace(stderr.String()), err.Error())
		return answer, errors.New(oneLine(why))
	case !understood:
		return answer, fmt.Errorf("`openclaw automations %s` did not answer in JSON", args[0])
	}
	return answer, nil
}

// parseReply finds the JSON object among whatever else a plugin or a wrapper has printed.
func parseReply(output []byte) (reply, bool) {
	start := 0
	for line := range bytes.Lines(output) {
		var answer reply
		if line[0] == '{' && json.NewDecoder(bytes.NewReader(output[start:])).Decode(&answer) == nil {
			return answer, true
		}
		start += len(line)
	}
	return reply{}, false
}

// oneLine cuts a message down to one printable line.
func oneLine(message string) string {
	line, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(message), "Error: "), "\n")
	if _, ours, found := strings.Cut(line, "lcmd: "); found {
		line = ours
	}
	runes := slices.DeleteFunc([]rune(line), unicode.IsControl)
	return strings.TrimRight(string(runes[:min(len(runes), 200)]), ". ")
}

// create stores a script as an automation that never runs by itself.
func (h Host) create(ctx context.Context, agent, tool string, script []byte) (id string, err error) {
	seconds := max(1, int(commandTimeout.Seconds()/2))
	args := []string{
		"create", "--name", jobName, "--description", "One edit of a memory file by lcmd. Safe to remove.",
		"--every", "365d", "--disabled", "--session", "isolated", "--no-deliver", "--tools", "read," + tool,
		"--script", "-", "--script-tool-budget", "200", "--script-timeout-seconds", strconv.Itoa(seconds),
	}
	if agent != "" {
		args = append(args, "--agent="+agent)
	}
	answer, err := h.automations(ctx, script, args...)
	if err == nil && answer.ID == "" {
		err = errors.New("`openclaw automations create` named no automation")
	}
	return answer.ID, err
}

// run runs an automation. Unless it has ended, its outcome is not known.
func (h Host) run(ctx context.Context, id string) (ended bool, err error) {
	timeout := fmt.Sprintf("%dms", commandTimeout.Milliseconds())
	answer, err := h.automations(ctx, nil, "run", id, "--wait", "--poll-interval", "250ms", "--wait-timeout", timeout)
	return answer.Run.Status != "", err
}

// removeOurs removes the automation id, if any, and those that killed runs have left.
// One that stays is disabled, soon expires, and goes with the next edit.
func (h Host) removeOurs(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandTimeout)
	defer cancel()
	if id != "" {
		_, _ = h.automations(ctx, nil, "rm", id)
	}
	answer, _ := h.automations(ctx, nil, "list", "--all")
	for _, job := range answer.Jobs {
		if job.Name == jobName && job.Payload.Kind == "script" {
			_, _ = h.automations(ctx, nil, "rm", job.ID)
		}
	}
}
