package memoryjob

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// lostWorkspaces names each workspace that OpenClaw's settings give and that is not there.
func (k *Keeper) lostWorkspaces() (lost []Standing) {
	seen := map[string]bool{}
	for _, f := range k.settings.Files {
		if !f.Configured || seen[f.Path] {
			continue
		}
		seen[f.Path] = true
		workspace := filepath.Dir(f.Path)
		if _, err := os.Stat(workspace); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		warning := fmt.Sprintf("the workspace of agent %s, %s, cannot be found. "+
			"If that is its path in a container, run lcmd there, or name the file here in LCMD_MEMORY_FILES", f.Agent, workspace)
		if likely := k.host.FindMounted(f.Path); likely != "" {
			warning += "; it is probably " + likely
		}
		lost = append(lost, Standing{Path: f.Path, Warning: warning})
	}
	return lost
}
