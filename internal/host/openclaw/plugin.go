package openclaw

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// PluginName is lossless-claw's id, as a plugin and as a context engine.
const PluginName = "lossless-claw"

// ContextEngine names the plugin that OpenClaw gives its conversations to, or is empty if openclaw.json does not say.
func (c Config) ContextEngine() string {
	return dig[string](c.root, "plugins", "slots", "contextEngine")
}

// Plugin is lossless-claw's block in openclaw.json.
type Plugin struct {
	block         object
	isSwitchedOff bool
	origin        string
}

// Plugin returns lossless-claw's block, which may be empty.
func (c Config) Plugin() Plugin {
	entry := dig[object](c.root, "plugins", "entries", PluginName)
	return Plugin{
		block:         dig[object](entry, "config"),
		isSwitchedOff: entry["enabled"] == false,
		origin:        "lossless-claw's block in " + c.Path,
	}
}

// Setting returns a key's value as a variable would hold it. A blank string counts as unset, but an empty list does not.
func (p Plugin) Setting(key string) (text string, isSet bool) {
	if key == "enabled" && p.isSwitchedOff {
		return "false", true
	}
	value := p.block[key]
	if s, isText := value.(string); isText {
		return s, strings.TrimSpace(s) != ""
	}
	return asText(value), value != nil
}

func asText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []any:
		entries := make([]string, len(v))
		for i, entry := range v {
			entries[i] = asText(entry)
		}
		return strings.Join(entries, ",")
	}
	return fmt.Sprint(value)
}

// TimeZone names the zone of the times in summaries, or is blank.
func (p Plugin) TimeZone() string { return dig[string](p.block, "timezone") }

// SummaryModel is the model that is chosen for summaries.
func (p Plugin) SummaryModel() ModelRef {
	return ModelRef{dig[string](p.block, "summaryProvider"), modelName(p.block["summaryModel"]), p.origin}
}

// FallbackModels are the models to try after that.
func (p Plugin) FallbackModels() (refs []ModelRef) {
	for _, entry := range dig[[]any](p.block, "fallbackProviders") {
		name := cmp.Or(dig[string](entry), modelName(dig[any](entry, "model")))
		refs = append(refs, ModelRef{dig[string](entry, "provider"), name, p.origin})
	}
	return refs
}

// Override is a rule under contextThresholdOverrides, as it was written.
type Override struct {
	SessionPattern string
	DependsOnModel bool

	ContextThreshold, FreshTailCount, LeafChunkTokens string
}

// Overrides returns the rules in order.
func (p Plugin) Overrides() (overrides []Override) {
	for _, rule := range dig[[]any](p.block, "contextThresholdOverrides") {
		match := dig[object](rule, "match")
		overrides = append(overrides, Override{
			SessionPattern:   dig[string](match, "sessionPattern"),
			DependsOnModel:   match["model"] != nil || match["modelContextWindowMin"] != nil || match["modelContextWindowMax"] != nil,
			ContextThreshold: asText(dig[any](rule, "contextThreshold")),
			FreshTailCount:   asText(dig[any](rule, "freshTailCount")),
			LeafChunkTokens:  asText(dig[any](rule, "leafChunkTokens")),
		})
	}
	return overrides
}
