package memoryjob

import (
	"fmt"
	"slices"
	"strings"

	"lcmd/internal/gitfile"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/secrets"
	"lcmd/memoryfile"
)

// Standing is how a file stands with its host.
type Standing struct {
	Path string          `json:"path"`
	Host string          `json:"host,omitempty"`
	Load memoryfile.Load `json:"load,omitzero"`
	// Untrusted is set if OpenClaw leaves the file out of every new session, and
	// AtRisk if it will do so after the agent's next write.
	Untrusted bool `json:"untrusted,omitempty"`
	AtRisk    bool `json:"at_risk,omitempty"`
	// Warning says what else keeps lcmd from the file, with the cure.
	Warning   string `json:"warning,omitempty"`
	Proposals int    `json:"proposals"`
	// Rules counts those of the proposals that are rules given in chat.
	Rules int `json:"rules,omitempty"`
	// Marks accounts for what a model has marked and what has not left the file.
	Marks Marks `json:"marks,omitzero"`
	// SecretLines has the numbers of the lines that hold a secret.
	SecretLines []int `json:"secret_lines,omitempty"`
	// Folder is set for Claude Code's index.
	Folder *FolderStanding `json:"folder,omitempty"`
	// Error says why the file, or OpenClaw's record of it, could not be read.
	Error string `json:"error,omitempty"`
}

// Marks is what became of a model's marks, where they were not applied.
type Marks struct {
	// FailedExam is set if the model may only propose moves.
	FailedExam bool              `json:"failed_exam,omitempty"`
	Kept       []memoryfile.Kept `json:"kept,omitempty"`
	// Strays counts those that pointed at no line.
	Strays int `json:"strays,omitempty"`
}

func (o *opened) marksStanding(proposals []memoryfile.Proposal) Marks {
	review := o.record.Review
	if review.IsEmpty() {
		return Marks{Strays: review.Strays}
	}
	marks := Marks{FailedExam: review.Examined && !review.Trusted, Strays: review.Strays}
	marks.Kept = memoryfile.ListKept(o.content, o.circumstances(), proposals)
	mask := o.masker()
	for i, line := range marks.Kept {
		marks.Kept[i].Text = shortened(mask(line.Text))
	}
	return marks
}

func secretLines(content []byte) (numbers []int) {
	values := secrets.Find(string(content))
	if len(values) == 0 {
		return nil
	}
	for i, line := range memoryfile.Lines(content) {
		if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(line.Text, value) }) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// Status returns each file's standing.
func (k *Keeper) Status() []Standing {
	all := []Standing{}
	for _, f := range k.files() {
		all = append(all, k.standing(f, extras{dueCleanUp: true, cutLines: true}))
	}
	return append(all, k.lostWorkspaces()...)
}

// extras are the parts of a standing that take time, and that a night mostly has no use for.
type extras struct {
	// dueCleanUp counts what the next run would do as a proposal.
	dueCleanUp bool
	cutLines   bool
}

func (k *Keeper) standing(f file, with extras) Standing {
	s := Standing{Path: f.Path}
	o, err := k.open(f)
	if err != nil {
		s.Error = err.Error()
		return s
	}
	host, limit := f.limit()
	s.Host = host
	if with.cutLines {
		s.Load = limit.Measure(o.content)
	} else {
		s.Load = limit.Size(o.content)
	}
	s.Folder = o.folderStanding(s.Load)
	proposals := o.proposals(with.dueCleanUp)
	s.Proposals = len(proposals)
	s.Rules = countRules(proposals)
	s.Marks = o.marksStanding(proposals)
	s.SecretLines = secretLines(o.content)
	if s.Load.Cut != nil {
		mask := o.masker()
		for i, line := range s.Load.Cut {
			s.Load.Cut[i].Text = mask(line.Text)
		}
	}
	verdict, err := o.verdict()
	if err != nil {
		s.Error = err.Error()
	}
	s.Untrusted = verdict.Trust == openclaw.Untrusted
	s.AtRisk = verdict.Trust == openclaw.Stale
	switch {
	case verdict.Trust == openclaw.Unsure:
		s.Warning = fmt.Sprintf("OpenClaw has a trust record under another path that may be that of %s, so lcmd does not edit it. "+
			"If the gateway runs in a container, run lcmd there (docs/docker.md). If not, this ends with the agent's next write", f.Path)
	case verdict.Trust == openclaw.Trusted && verdict.Elsewhere && !openclaw.HasCommand():
		s.Warning = fmt.Sprintf("OpenClaw trusts %s under another path, so only its gateway may edit it; %s", f.Path, containerCure)
	}
	return s
}

// Destination is where a file's rewrites are committed.
type Destination struct {
	Path string
	gitfile.Destination
	Err error
}

// Destinations returns one for each file that can be read.
func (k *Keeper) Destinations() (all []Destination) {
	for _, f := range k.files() {
		if o, err := k.open(f); err == nil {
			d := Destination{Path: f.Path}
			d.Destination, d.Err = o.committer().Destination(f.real, o.content)
			all = append(all, d)
		}
	}
	return all
}
