package config

import (
	"errors"
	"strings"

	"lcmd/internal/forget"
	"lcmd/internal/sessionkey"
)

// retention is a list of PATTERN=AGE.
type retention []forget.Rule

func (r *retention) Decode(value string) error {
	*r = nil
	malformed := errors.New("must be PATTERN=AGE with commas between, such as cc:scratch:**=30d, and an age of 1h or more")
	for _, entry := range splitList(value) {
		at := strings.LastIndexByte(entry, '=')
		if at < 1 {
			return malformed
		}
		pattern, err := sessionkey.ParsePattern(strings.TrimSpace(entry[:at]))
		if err != nil {
			return err
		}
		rule := forget.Rule{Pattern: pattern}
		if parseDuration(&rule.Age, strings.ToLower(entry[at+1:]), 0, "") != nil || rule.Age < forget.ShortestAge {
			return malformed
		}
		*r = append(*r, rule)
	}
	return nil
}
