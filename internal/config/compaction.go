package config

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/kelseyhightower/envconfig"

	"lcmd/compaction"
	"lcmd/internal/sessionkey"
)

func (h host) compactionSettings(v variables, plugin object) (s compaction.Settings, err error) {
	s = compaction.Settings{
		FreshTailCount: max(int(v.FreshTailCount), 0), FreshTailMaxTokens: int(v.FreshTailMaxTokens),
		PrefixTargetTokens: int(v.PrefixTarget), MaxTokenBudget: int(v.MaxTokenBudget),
		LeafChunkTokens: int(v.LeafChunkTokens), LeafTargetTokens: int(v.LeafTarget), CondensedTargetTokens: int(v.CondensedTarget),
		LeafFanout: int(v.LeafFanout), CondensedFanout: int(v.CondensedFanout), HardFanout: int(v.HardFanout),
		MaxDepth: int(v.MaxDepth), ContextThreshold: float64(v.ContextThreshold),
		Ignore: v.Ignore, InjectedTags: v.InjectedTags, Instructions: string(v.Instructions), Zone: time.Local,
		IdleAfter: time.Duration(v.IdleAfter), MinBacklog: int(v.MinBacklog), IncludeArchived: bool(v.IncludeArchived),
	}
	if v.SkipStateless {
		s.Stateless = v.Stateless
	}
	if zone := dig[string](plugin, "timezone"); !isBlank(zone) && os.Getenv("TZ") == "" {
		if s.Zone, err = time.LoadLocation(strings.Replace(zone, "utc", "UTC", 1)); err != nil {
			return s, fmt.Errorf("timezone in %s is %q, but must be a zone such as Europe/Berlin", h.configPath, zone)
		}
	}
	// The process may have taken its local zone before the settings file was read.
	if _, isAdopted := adopted["TZ"]; isAdopted {
		if zone, err := time.LoadLocation(strings.TrimPrefix(os.Getenv("TZ"), ":")); err == nil {
			s.Zone = zone
		}
	}
	for i, rule := range dig[[]any](plugin, "contextThresholdOverrides") {
		override, err := readOverride(rule, fmt.Sprintf(" of contextThresholdOverrides[%d] in %s", i, h.configPath), v)
		if err != nil {
			return s, err
		}
		s.Overrides = append(s.Overrides, override)
	}
	return s, nil
}

func readOverride(rule any, where string, v variables) (compaction.Override, error) {
	var tail, chunk positive
	threshold := v.ContextThreshold
	for key, into := range map[string]envconfig.Decoder{"contextThreshold": &threshold, "freshTailCount": &tail, "leafChunkTokens": &chunk} {
		if err := decode(into, key+where, dig[any](rule, key)); err != nil {
			return compaction.Override{}, err
		}
	}
	match := dig[object](rule, "match")
	o := compaction.Override{
		DependsOnModel:   cmp.Or(match["model"], match["modelContextWindowMin"], match["modelContextWindowMax"]) != nil,
		ContextThreshold: float64(threshold), FreshTailCount: int(tail), LeafChunkTokens: int(chunk),
	}
	if text := dig[string](match, "sessionPattern"); text != "" {
		pattern, err := sessionkey.ParsePattern(text)
		if err != nil {
			return o, refuse("sessionPattern"+where, text, err)
		}
		o.Session = &pattern
	}
	return o, nil
}
