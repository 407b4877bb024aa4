package memoryjob

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lcmd/memoryfile"
)

// Proposal is an edit for the user to accept or reject. Its texts have their secrets masked.
type Proposal struct {
	ID      string              `json:"id"`
	File    string              `json:"file"`
	Changes []memoryfile.Change `json:"changes"`
	Diff    string              `json:"diff"`
	// Archive is where the removed lines go, if this is a move.
	Archive string `json:"archive,omitempty"`
	// After is what the host would load after a move.
	After memoryfile.Load `json:"after,omitzero"`
}

// proposals are derived from the file as it is now, so none is ever out of date.
func (o *opened) proposals(withCleanUp bool) (all []memoryfile.Proposal) {
	if withCleanUp {
		if due, _ := o.due(memoryfile.Clean(o.content, o.record.Protected)); due.Changes != nil {
			all = append(all, memoryfile.Propose(o.content, due))
		}
	}
	all = append(all, o.proposedMoves()...)
	isOffered := map[string]bool{}
	for _, p := range all {
		for _, id := range p.Protects {
			isOffered[id] = true
		}
	}
	for _, doubt := range memoryfile.Doubts(o.content, o.record.Findings, o.record.Protected) {
		if !isOffered[doubt.Protects[0]] {
			all = append(all, doubt)
		}
	}
	return slices.Concat(all, o.ruleProposals(), o.folderProposals())
}

// proposedMoves returns the moves that may not be made unattended.
func (o *opened) proposedMoves() (all []memoryfile.Proposal) {
	c := o.circumstances()
	if !o.settings.Archive {
		if debris := memoryfile.MoveDebris(o.content, c); debris.Changes != nil {
			all = append(all, memoryfile.Propose(o.content, debris))
		}
	}
	if !o.movesOnModelsWord() {
		if marked, ok := memoryfile.ProposeMarked(o.content, c); ok {
			all = append(all, marked)
		}
	}
	// What a model that has passed the exam did not mark is in force, whatever its date.
	if o.record.Trusted && o.settings.MaxRemovals > 0 {
		return all
	}
	if unrecalled, ok := memoryfile.ProposeUnrecalled(o.content, c); ok {
		all = append(all, unrecalled)
	}
	if oldest, ok := memoryfile.ProposeArchive(o.content, c); ok {
		all = append(all, oldest)
	}
	return all
}

// Proposals lists what waits for the user's word, and the errors of files that cannot be read.
func (k *Keeper) Proposals() (all []Proposal, errs error) {
	all = []Proposal{}
	for _, f := range k.files() {
		o, err := k.open(f)
		if err != nil {
			errs = errors.Join(errs, fmt.Errorf("%s: %w", f.Path, err))
			continue
		}
		for _, p := range o.proposals(true) {
			shown := Proposal{ID: p.ID(f.real), File: f.Path}
			shown.Changes = masked(p.Changes, o.masker())
			shown.Diff = maskedDiff(o.content, p.Content)
			if p.Archive != "" {
				_, limit := f.limit()
				shown.After = limit.Size(p.Content)
				shown.Archive, err = o.archivePath()
			}
			all = append(all, shown)
			errs = errors.Join(errs, err)
		}
	}
	return all, errs
}

var errNoProposal = errors.New("no such proposal is waiting; `lcmd memory review` lists them")

func (k *Keeper) find(id string) (*opened, memoryfile.Proposal, error) {
	for _, f := range k.files() {
		if o, err := k.open(f); err == nil {
			for _, p := range o.proposals(true) {
				if p.ID(f.real) == id {
					return o, p, o.recover()
				}
			}
		}
	}
	return nil, memoryfile.Proposal{}, fmt.Errorf("%s: %w", id, errNoProposal)
}

// Accept writes and commits a proposal.
func (k *Keeper) Accept(ctx context.Context, id string) (*Commit, error) {
	o, p, err := k.find(id)
	if err != nil {
		return nil, err
	}
	if err := o.createIfAbsent(); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Path, err)
	}
	message := o.commitMessage("Apply a reviewed edit to", o.quotable(p.Changes, p.Content), nil)
	commit, err := o.write(ctx, message, p.Result)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Path, err)
	}
	return o.describe(commit), nil
}

// Reject remembers that a proposal's lines are to stay.
func (k *Keeper) Reject(id string) error {
	o, p, err := k.find(id)
	if err != nil {
		return err
	}
	o.protect(p.Protects)
	return o.save()
}
