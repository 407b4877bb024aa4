package openclaw

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// mainAgent is the id of an agent that is given none.
const mainAgent = "main"

// NotesFolder is the folder of a workspace that OpenClaw's memory search covers.
const NotesFolder = "memory"

// Agent is one of the gateway's agents.
type Agent struct {
	ID, Workspace string
	// Configured is set if a setting gives the workspace's path, so that a missing folder is worth a warning.
	Configured bool
	Limits
}

// MemoryFile is the path of the agent's MEMORY.md, which need not exist.
func (a Agent) MemoryFile() string { return filepath.Join(a.Workspace, "MEMORY.md") }

// roster is the entries of the agents by id.
type roster map[string]any

// Agents lists the agents in order of id, by the rules of OpenClaw 2026.9. workspaceDir is the value of OPENCLAW_WORKSPACE_DIR.
func (c Config) Agents(workspaceDir string) (agents []Agent) {
	entries := c.roster()
	base := c.ExpandHome(strings.TrimSpace(dig[string](c.root, "agents", "defaults", "workspace")))
	given := cmp.Or(base, workspaceDir)
	shared := cmp.Or(given, filepath.Join(c.StateDir, "workspace"))
	for _, id := range entries.ids() {
		agent := Agent{ID: id, Limits: c.limitsOf(entries[id])}
		own := strings.TrimSpace(dig[string](entries[id], "workspace"))
		switch {
		case own != "":
			agent.Workspace = c.ExpandHome(own)
		case len(entries) == 1:
			agent.Workspace = shared
		default:
			agent.Workspace = c.workspaceAmong(entries, id, base, shared)
		}
		// An agent that has never run has no folder under the base yet, which is no fault.
		isUnderLostBase := base != "" && agent.Workspace == filepath.Join(base, id) && !isFolder(base)
		agent.Configured = own != "" || agent.Workspace == given || isUnderLostBase
		agents = append(agents, agent)
	}
	return agents
}

func (c Config) roster() roster {
	entries := roster{}
	for id, entry := range dig[object](c.root, "agents", "entries") {
		entries[strings.ToLower(id)] = entry
	}
	for _, entry := range dig[[]any](c.root, "agents", "list") {
		entries[idOf(entry)] = entry
	}
	if len(entries) == 0 {
		entries[mainAgent] = nil
	}
	return entries
}

func (r roster) ids() []string { return slices.Sorted(maps.Keys(r)) }

func idOf(entry any) string { return strings.ToLower(cmp.Or(dig[string](entry, "id"), mainAgent)) }

// workspaceAmong finds the workspace of one of several agents. Releases differ, so the first place that has a memory file is taken.
func (c Config) workspaceAmong(entries roster, id, base, shared string) string {
	var places []string
	if id == c.defaultAgent(entries) && dig[string](c.root, "agents", "ownership") != "explicit" {
		places = append(places, shared)
	}
	if base != "" {
		places = append(places, filepath.Join(base, id))
	}
	places = append(places, filepath.Join(c.StateDir, "workspace-"+id))
	for _, workspace := range places {
		if _, err := os.Lstat(Agent{Workspace: workspace}.MemoryFile()); err == nil {
			return workspace
		}
	}
	return places[0]
}

// defaultAgent has the shared workspace in older rosters. It is the one marked as default, or else the first.
func (c Config) defaultAgent(entries roster) string {
	for _, id := range entries.ids() {
		if dig[bool](entries[id], "default") {
			return id
		}
	}
	if list := dig[[]any](c.root, "agents", "list"); len(list) > 0 {
		return idOf(list[0])
	}
	return mainAgent
}
