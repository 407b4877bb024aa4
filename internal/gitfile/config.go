package gitfile

import (
	"slices"
	"strings"
)

// config holds the last value of each key. Sections and names are in lower case.
type config map[string]string

func (c config) enabled(key string, fallback bool) bool {
	value, isSet := c[key]
	if !isSet {
		return fallback
	}
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
}

func (c config) hasRemote() bool {
	for key, value := range c {
		isAddress := isKey(key, "remote", "url") || isKey(key, "remote", "pushurl")
		isUpstream := isKey(key, "branch", "remote") || isKey(key, "branch", "pushremote")
		if isAddress || isUpstream && value != "." {
			return true
		}
	}
	return false
}

// isKey matches section.name with any subsection.
func isKey(key, section, name string) bool {
	return strings.HasPrefix(key, section+".") && strings.HasSuffix(key, "."+name)
}
