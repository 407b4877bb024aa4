package upkeep

import (
	"lcmd/internal/gitfile"
	"lcmd/internal/openclaw"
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
	Proposals int  `json:"proposals"`
	// Error says why the file, or OpenClaw's record of it, could not be read.
	Error string `json:"error,omitempty"`
}

// Status returns each file's standing.
func (k *Keeper) Status() []Standing {
	all := []Standing{}
	for _, f := range k.files() {
		all = append(all, k.standing(f, true))
	}
	return all
}

// standing counts a clean-up that is due as a proposal only if mayBeDue is set.
func (k *Keeper) standing(f file, mayBeDue bool) Standing {
	s := Standing{Path: f.Path}
	o, err := k.open(f)
	if err != nil {
		s.Error = err.Error()
		return s
	}
	host, limit := f.limit()
	s.Host, s.Load, s.Proposals = host, limit.Measure(o.content), len(o.proposals(mayBeDue))
	if s.Load.Cut != nil {
		mask := o.masker()
		for i, line := range s.Load.Cut {
			s.Load.Cut[i].Text = mask(line.Text)
		}
	}
	trust, err := o.trust()
	if err != nil {
		s.Error = err.Error()
	}
	s.Untrusted, s.AtRisk = trust == openclaw.Untrusted, trust == openclaw.Stale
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
			d.Destination, d.Err = k.history.Destination(f.real, o.content)
			all = append(all, d)
		}
	}
	return all
}
