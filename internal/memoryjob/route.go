package memoryjob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"lcmd/internal/files"
	"lcmd/internal/host/openclaw"
	"lcmd/memoryfile"
)

// OpenClaw holds its lock only while it writes.
const promotionWait = 5 * time.Second

// containerCure is how lcmd comes to reach a gateway that sees the workspace under another path.
const containerCure = "run lcmd inside the gateway's container, or give it an `openclaw` command that reaches the gateway (docs/docker.md)"

var (
	errPromoting = errors.New("OpenClaw is promoting memories into it")
	errElsewhere = errors.New("OpenClaw's trust record under another path, such as a container's, allows no safe edit from here; " +
		"run lcmd where it sees the gateway's paths (docs/docker.md)")
)

// verdict says what OpenClaw makes of the file.
func (o *opened) verdict() (openclaw.Verdict, error) {
	verdict, err := o.host.Judge(o.workspace(), filepath.Base(o.Path), o.content)
	if err != nil {
		return verdict, fmt.Errorf("cannot tell whether OpenClaw trusts it: %w", err)
	}
	if verdict.Trust == openclaw.Unsure && o.isClaudeCodes() {
		return openclaw.Verdict{}, nil // it shares only its name with OpenClaw's files
	}
	return verdict, nil
}

func (o *opened) trust() (openclaw.Trust, error) {
	verdict, err := o.verdict()
	return verdict.Trust, err
}

// replace writes in the way that keeps the file in the agent's sessions.
// OpenClaw drops a file that it has a matching record of and that is then edited from outside.
func (o *opened) replace(ctx context.Context, verdict openclaw.Verdict, after []byte) error {
	if err := o.awaitPromotion(ctx); err != nil {
		return err
	}
	if verdict.Trust != openclaw.Trusted {
		return memoryfile.Replace(o.real, o.content, after)
	}
	err := o.editThroughGateway(ctx, cmp.Or(o.Agent, verdict.Agent), after)
	if verdict.Elsewhere && errors.Is(err, openclaw.ErrRefused) {
		return fmt.Errorf("%w. Its trust record is under another path, as in a container: %s", err, containerCure)
	}
	return err
}

func (o *opened) editThroughGateway(ctx context.Context, agent string, after []byte) (err error) {
	// The openclaw command writes in the state folder, as whoever runs it.
	if !files.IsRoots(o.host.Database()) {
		handover := files.Watch(o.host.StateDir)
		defer func() { err = errors.Join(err, handover.Close()) }()
	}
	return o.host.Edit(ctx, agent, o.workspace(), filepath.Base(o.Path), o.content, after)
}

// route waits for a promotion to end, and returns the verdict that picks the way to write, or why there is none.
func (o *opened) route(ctx context.Context) (openclaw.Verdict, error) {
	if err := memoryfile.Writable(o.real); err != nil {
		return openclaw.Verdict{}, err
	}
	if err := o.awaitPromotion(ctx); err != nil {
		return openclaw.Verdict{}, err
	}
	verdict, err := o.verdict()
	if err != nil {
		return verdict, err
	}
	return verdict, o.obstacle(verdict)
}

// obstacle says why there is no route at all, or returns nil.
func (o *opened) obstacle(verdict openclaw.Verdict) error {
	isTrusted := verdict.Trust == openclaw.Trusted
	switch {
	case isTrusted && o.Agent == "" && verdict.Agent == "":
		return fmt.Errorf("%w: no agent in its config has this workspace", openclaw.ErrRefused)
	case !isTrusted && verdict.Elsewhere && !o.isReverting:
		// A revert goes ahead: there is no trust left to lose, and the old text may match the record again.
		return errElsewhere
	}
	return nil
}

func (o *opened) awaitPromotion(ctx context.Context) error {
	for deadline := time.Now().Add(promotionWait); ; time.Sleep(100 * time.Millisecond) {
		if promoting, err := o.host.Promoting(o.workspace()); err != nil || !promoting {
			return err
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return errPromoting
		}
	}
}
