package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"lcmd/internal/display"
	"lcmd/internal/memoryjob"
)

func newReviewCommand() *cobra.Command {
	var accept, reject []string
	cmd := &cobra.Command{
		Use:     "review",
		Short:   "Accept or reject the edits that lcmd would not make by itself",
		Example: "  lcmd memory review\n  lcmd memory review --accept 3fa91c07 --reject 9b2e55d1",
		Args:    arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) (errs error) {
			if accept == nil && reject == nil {
				return reviewAtPrompt(cmd)
			}
			for i, id := range slices.Concat(reject, accept) {
				errs = errors.Join(errs, decide(cmd, id, i >= len(reject)))
			}
			return errs
		},
	}
	cmd.Flags().StringSliceVar(&accept, "accept", nil, "apply the proposals with these `ids`")
	cmd.Flags().StringSliceVar(&reject, "reject", nil, "keep the lines of the proposals with these `ids` for good")
	return cmd
}

// decide takes the run lock for one decision, so that an open prompt never holds up a night's run.
func decide(cmd *cobra.Command, id string, accepted bool) error {
	return withKeeper(cmd, toChange, func(k *memoryjob.Keeper) error {
		if !accepted {
			if err := k.Reject(id); err != nil {
				return err
			}
			return show(cmd, map[string]string{"rejected": id}, func(display.Style) string {
				return "Rejected " + id + ". Its lines stay.\n"
			})
		}
		commit, err := k.Accept(cmd.Context(), id)
		if err != nil {
			return err
		}
		return show(cmd, commit, func(s display.Style) string { return s.Committed("Changed", commit) })
	})
}

func reviewAtPrompt(cmd *cobra.Command) error {
	var proposals []memoryjob.Proposal
	errs := withKeeper(cmd, toRead, func(k *memoryjob.Keeper) (err error) {
		proposals, err = k.Proposals()
		return err
	})
	if proposals == nil {
		return errs
	}
	if len(proposals) == 0 || wantsJSON(cmd) {
		return errors.Join(errs, show(cmd, proposals, func(display.Style) string { return "No proposal is waiting.\n" }))
	}
	prompt := newPrompt(cmd)
	for _, p := range proposals {
		if err := show(cmd, p, func(s display.Style) string { return s.Proposal(p) }); err != nil {
			return err
		}
		switch prompt.ask("Accept it? [y]es, [n]o and never, [l]ater, [q]uit: ") {
		case "y", "yes", "a", "accept":
			errs = errors.Join(errs, decide(cmd, p.ID, true))
		case "n", "no", "r", "reject":
			errs = errors.Join(errs, decide(cmd, p.ID, false))
		case "q", "quit":
			return errs
		}
	}
	return errs
}
