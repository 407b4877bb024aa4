package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"lcmd/compaction"
	"lcmd/internal/env"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/sessionkey"
)

// completeCompaction adds to the settings that we share with lossless-claw.
func (c *Config) completeCompaction(own ownSettings) (err error) {
	s := &c.Compaction
	s.FreshTailCount = max(s.FreshTailCount, 0)
	s.IdleAfter = time.Duration(own.IdleAfter)
	s.MinBacklog = int(own.MinBacklog)
	s.IncludeArchived = bool(own.IncludeArchived)
	if !c.skipStateless {
		s.Stateless = nil
	}
	s.Zone, err = c.zone()
	if err != nil {
		return err
	}
	for i, rule := range c.OpenClaw.Plugin().Overrides() {
		where := fmt.Sprintf(" of contextThresholdOverrides[%d] in %s", i, c.OpenClaw.Path)
		override, err := decodeOverride(rule, where, s.ContextThreshold)
		if err != nil {
			return err
		}
		s.Overrides = append(s.Overrides, override)
	}
	return nil
}

// zone is that of the times in summaries.
func (c Config) zone() (*time.Location, error) {
	tz, isSet := c.vars["TZ"]
	// The process may have taken its local zone before the settings file was read.
	if isSet && tz.Origin != env.Process {
		if zone, err := time.LoadLocation(strings.TrimPrefix(tz.Text, ":")); err == nil {
			return zone, nil
		}
	}
	if name := c.OpenClaw.Plugin().TimeZone(); tz.Text == "" && !isBlank(name) {
		zone, err := time.LoadLocation(strings.Replace(name, "utc", "UTC", 1))
		if err != nil {
			return nil, fmt.Errorf("timezone in %s is %q, but must be a zone such as Europe/Berlin", c.OpenClaw.Path, name)
		}
		return zone, nil
	}
	return time.Local, nil
}

func decodeOverride(rule openclaw.Override, where string, threshold float64) (compaction.Override, error) {
	o := compaction.Override{DependsOnModel: rule.DependsOnModel, ContextThreshold: threshold}
	err := cmp.Or(
		decode((*fraction)(&o.ContextThreshold), "contextThreshold"+where, rule.ContextThreshold),
		decode((*positive)(&o.FreshTailCount), "freshTailCount"+where, rule.FreshTailCount),
		decode((*positive)(&o.LeafChunkTokens), "leafChunkTokens"+where, rule.LeafChunkTokens),
	)
	if err != nil || rule.SessionPattern == "" {
		return o, err
	}
	pattern, err := sessionkey.ParsePattern(rule.SessionPattern)
	if err != nil {
		return o, refuse("sessionPattern"+where, rule.SessionPattern, err)
	}
	o.Session = &pattern
	return o, nil
}
