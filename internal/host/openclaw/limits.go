package openclaw

import (
	"os"
	"path/filepath"

	"lcmd/memoryfile"
)

// Limits are the most characters that OpenClaw loads of one file, and of all that start a session.
type Limits struct{ MaxChars, TotalChars int }

// DefaultLimits are those of an agent that sets none.
func (c Config) DefaultLimits() Limits { return c.limitsOf(nil) }

func (c Config) limitsOf(entry any) Limits {
	limit := func(key string, usual int) int {
		for _, settings := range []any{entry, dig[any](c.root, "agents", "defaults")} {
			if chars := dig[float64](settings, key); chars > 0 {
				return int(chars)
			}
		}
		return usual
	}
	return Limits{MaxChars: limit("bootstrapMaxChars", 20_000), TotalChars: limit("bootstrapTotalMaxChars", 60_000)}
}

// loadedFirst are the files that come before MEMORY.md, in order.
var loadedFirst = []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md"}

// InstructionFiles lists where the other files may be that start a session. Older releases load TOOLS.md too.
func InstructionFiles(workspace string) (paths []string) {
	for _, name := range append([]string{"TOOLS.md"}, loadedFirst...) {
		paths = append(paths, filepath.Join(workspace, name))
	}
	return paths
}

// LeftForMemory returns how much of a workspace's MEMORY.md is loaded, after the files that come before it.
func (l Limits) LeftForMemory(workspace string) memoryfile.Limit {
	const userFileChars, leastChars = 4000, 64
	left := l.TotalChars
	for _, name := range loadedFirst {
		most := l.MaxChars
		if name == "USER.md" {
			most = min(most, userFileChars)
		}
		if content, err := os.ReadFile(filepath.Join(workspace, name)); err == nil {
			left -= min(memoryfile.Units(content), most, left)
		}
	}
	if left < leastChars {
		left = 0
	}
	return memoryfile.Limit{Units: min(l.MaxChars, left)}
}
