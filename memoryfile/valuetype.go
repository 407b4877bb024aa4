package memoryfile

import (
	"strings"

	"lcmd/internal/text/lazy"
)

// valueType keeps a time from replacing an address. A value of no type replaces nothing.
type valueType int

const noType valueType = 0

var valueTypes = []lazy.Regexp{
	properName,
	plainNumber,
	lazy.Compile(`^\d\d?(?::\d\d|(?::\d\d)? ?[ap]m)$`),               // a time of day
	lazy.Compile(`^\d+\.\d+\.\d+\.\d+(?::\d+)?$`),                    // an IP address
	lazy.Compile(`^v?\d+(?:\.\d+){1,2}$`),                            // a version
	lazy.Compile(`^https?://\S+$`),                                   // a URL
	lazy.Compile(`^~?/\S+$`),                                         // a path
	lazy.Compile(`^\S+@\S+$`),                                        // a mail address
	lazy.Compile(`^(?:[$€£]\d[\d,.]*|\d[\d,.]* (?:[A-Z]{3}|[€£]))$`), // money
	lazy.Compile(`^\+?\d{3}[\d -]{4,}$`),                             // a phone number
	lazy.Compile(`^[A-Z][a-z]+/[A-Z]\w+$`),                           // a time zone
	lazy.Compile("^`[^`]+`$"),                                        // code
}

var (
	properName  = lazy.Compile(`^\p{Lu}[\pL\d'’-]*(?: \p{Lu}[\pL\d'’-]*){0,3}$`)
	plainNumber = lazy.Compile(`^\d+$`)
)

const weekdayType = valueType(-1)

func typeOf(value string) valueType {
	singular := strings.TrimSuffix(value, "s")
	if strings.HasSuffix(singular, "day") && weekdays.Is(singular) {
		return weekdayType
	}
	for i, pattern := range valueTypes {
		if pattern().MatchString(value) {
			return valueType(i + 1)
		}
	}
	return noType
}
