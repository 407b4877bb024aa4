package openclaw

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// After these errors, Edit has changed nothing.
var (
	// ErrRefused means that OpenClaw cannot or may not make this edit.
	ErrRefused = errors.New("cannot edit through OpenClaw")
	// ErrConflict means that someone else has written the file, or is about to.
	ErrConflict = errors.New("the file has another writer")
)

func refused(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrRefused}, args...)...)
}

func conflict(reason string) error { return fmt.Errorf("%w: %s", ErrConflict, reason) }

// change is one edit of one file.
type change struct {
	host          Host
	at            place
	before, after []byte
}

// Edit changes a Trusted file from before to after with the agent's own file
// tools, so that it stays Trusted. An empty agent is OpenClaw's default one.
//
// OpenClaw trusts whatever is written this way, so after must hold no new text
// from a model. On success the file is after, plus anything that the agent has
// appended meanwhile. After an error other than ErrRefused and ErrConflict, the
// edit may have been made.
func (h Host) Edit(ctx context.Context, agent, workspace, name string, before, after []byte) error {
	at, err := locate(workspace, name)
	if err != nil {
		return refused("%w", err)
	}
	c := change{h, at, before, after}
	if err := c.ready(); err != nil || bytes.Equal(before, after) {
		return err
	}
	// A run that the gateway has queued must not write long after we stop waiting.
	p, err := newPlan(at.name, string(before), string(after), time.Now().Add(commandTimeout))
	if err != nil {
		return err
	}
	script, err := p.script()
	if err != nil {
		return err
	}

	id, err := h.create(ctx, agent, p.Tool, script)
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case err != nil:
		err = refused("%w", err)
	default:
		// That took seconds, and the script sees neither line ends, the record nor the lock.
		err = c.ready()
	}
	if err != nil {
		h.removeOurs(ctx, id)
		return err
	}

	ended, err := h.run(ctx, id)
	if !ended {
		// Removal stops the run, so it has to come before we look at the file.
		h.removeOurs(ctx, id)
		return c.verifyCutShort(ctx, err)
	}
	defer h.removeOurs(ctx, id)
	return c.verify(err)
}

// ready checks that an edit now would keep the file whole and trusted.
func (c change) ready() error {
	if c.at.outside {
		return refused("the file is a link to outside the workspace")
	}
	now, err := os.ReadFile(c.at.path())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return conflict("it is gone")
	case err != nil:
		return refused("%w", err)
	case !bytes.Equal(now, c.before):
		return conflict("it has changed since it was read")
	}
	switch trust, err := c.host.Trust(c.at.workspace, c.at.name, now); {
	case err != nil:
		return refused("%w", err)
	case trust == Stale:
		return conflict("it has changed since the agent last wrote it")
	case trust != Trusted:
		return refused("the file is not one that it trusts (%s)", trust)
	}
	switch promoting, err := c.host.Promoting(c.at.workspace); {
	case err != nil:
		return refused("%w", err)
	case promoting:
		return conflict("OpenClaw is promoting memories")
	}
	return nil
}

// verify judges a run that has ended by the file and its record. failure is the run's own error.
func (c change) verify(failure error) error {
	now, trust, err := c.look()
	switch {
	case err != nil:
		return fmt.Errorf("check OpenClaw's edit: %w", err)
	case bytes.Equal(now, c.after) || failure == nil && c.appendedTo(now):
		if trust != Trusted {
			return fmt.Errorf("OpenClaw edited %s, but its record now says: %s", c.at.name, trust)
		}
		return nil
	case bytes.Equal(now, c.before) && failure == nil:
		return refused("the agent edited another copy, perhaps a sandbox's")
	case bytes.Equal(now, c.before):
		return refused("%w", failure)
	case failure != nil:
		return conflict("it has changed since it was read")
	}
	return fmt.Errorf("OpenClaw edited %s, but it does not hold the expected text", c.at.name)
}

// verifyCutShort judges a run that was not seen to end.
func (c change) verifyCutShort(ctx context.Context, failure error) error {
	if failure == nil {
		failure = errors.New("the script was not run")
	}
	switch err := c.verify(failure); {
	case errors.Is(err, ErrRefused) && ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrConflict):
		return fmt.Errorf("%s has changed, and OpenClaw did not say whether it made the edit: %w", c.at.name, failure)
	default:
		return err
	}
}

// appendedTo reports whether now is after and more. Where the edit took lines
// off the end, that is also true of a file which still has them.
func (c change) appendedTo(now []byte) bool {
	return bytes.HasPrefix(now, c.after) && (len(c.after) > len(c.before) || !bytes.HasPrefix(now, c.before))
}

// look reads the file and its record. They disagree for a moment during each write by the agent.
func (c change) look() (now []byte, trust Trust, err error) {
	for try := 1; ; try++ {
		now, err = os.ReadFile(c.at.path())
		if err == nil {
			trust, err = c.host.Trust(c.at.workspace, c.at.name, now)
		}
		if err != nil || trust != Stale && trust != Unsure || try == 4 {
			return now, trust, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
