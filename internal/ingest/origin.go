package ingest

import "slices"

// hostOrigins are the kinds of origin, in Claude Code, and of provenance, in OpenClaw, that no person has.
var hostOrigins = []string{"task-notification", "coordinator", "peer", "inter_session", "internal_system"}

// isByHost reports whether a record or its message says, beside its text, that no person wrote it.
func isByHost(o object) bool {
	return slices.Contains(hostOrigins, o.get("origin", "provenance").Get("kind").Str) || o.get("commandMode").Str == "task-notification"
}
