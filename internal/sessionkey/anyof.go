package sessionkey

import (
	"regexp"
	"strings"
)

// AnyOf matches exactly the given keys.
func AnyOf(keys []string) Pattern {
	quoted := make([]string, len(keys))
	for i, key := range keys {
		quoted[i] = regexp.QuoteMeta(strings.ToValidUTF8(key, "\ufffd"))
	}
	return Pattern{strings.Join(keys, ","), regexp.MustCompile("^(?:" + strings.Join(quoted, "|") + ")$")}
}
