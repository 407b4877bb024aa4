package config

import (
	"os"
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

// SettingsAreExposed reports whether other users can change the settings file, or read what may be a secret in it.
func (c Config) SettingsAreExposed() bool {
	info, err := os.Stat(c.EnvFile)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	holdsSecret := false
	for name, value := range c.saved {
		holdsSecret = holdsSecret || Mask(name, value.Text) != value.Text
	}
	// Where each user has a group of their own, the usual umask lets that group write.
	othersMayWrite := info.Mode().Perm()&0o002 != 0
	return othersMayWrite || holdsSecret && info.Mode().Perm()&0o077 != 0
}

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
