package config

import (
	"regexp"
	"slices"
	"strings"

	"lcmd/internal/secrets"
)

const masked = "********"

var (
	secretName  = regexp.MustCompile(`_(?:KEY|TOKEN|PASSWORD)$`)
	addressName = regexp.MustCompile(`(?i)_(?:URL|HOST|PROXY)$`)
	arguments   = regexp.MustCompile(`(?s)([^\s,])\s+[^\s,].*`)
	// An address may carry a secret before its host, as a long part of its path, or as its query.
	addressLogin = regexp.MustCompile(`(?s)^(\s*\w+://)?.*@`)
	addressToken = regexp.MustCompile(`(?s)(\w/)[\w-]{20,}|([?#]).+`)
)

// Mask returns a variable's value as it may be shown. A variable that lcmd does not know may be a secret.
func Mask(name, value string) string {
	_, isSecretURL := settingNamed(name).into.(*secretURL)
	isKnown := slices.Contains(slices.Concat(knownNames(), surroundings, otherPaths), name)
	switch {
	case value == "":
		return ""
	case isSecretURL, secretName.MatchString(name), !isKnown:
		return masked
	case addressName.MatchString(name):
		return addressToken.ReplaceAllString(addressLogin.ReplaceAllString(value, "${1}"+masked+"@"), "${1}${2}"+masked)
	case name == modelVariable, name == providerVariable, name == fallbacksVariable:
		// Only a command has spaces, and any of its arguments may be a secret.
		return arguments.ReplaceAllString(strings.TrimSpace(value), "$1 "+masked)
	case name == "LCM_CUSTOM_INSTRUCTIONS":
		return secrets.Masker(value)(value)
	}
	return value
}
