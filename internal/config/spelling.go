package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Misspelt points out each variable that looks like a setting, but is none.
func (c Config) Misspelt() (warnings []string) {
	known := knownNames()
	for _, name := range slices.Sorted(maps.Keys(c.vars)) {
		upper := strings.ToUpper(name)
		isOurs := strings.HasPrefix(upper, "LCMD_")
		if !isOurs && !strings.HasPrefix(upper, "LCM_") || slices.Contains(known, name) {
			continue
		}
		warning := c.vars.Locate(name) + " is not a setting, and has no effect."
		// lossless-claw has many more LCM_ settings than lcmd reads, so only a near miss counts.
		const nearMiss = 2
		switch nearest, distance := nearestTo(upper, known); {
		case distance <= nearMiss, isOurs && distance <= len(name)/3:
			warnings = append(warnings, warning+" Did you mean "+nearest+"?")
		case isOurs:
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func nearestTo(name string, known []string) (nearest string, least int) {
	differ := diffmatchpatch.New()
	for _, candidate := range known {
		if distance := differ.DiffLevenshtein(differ.DiffMain(name, candidate, false)); nearest == "" || distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest, least
}
