package transcript

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"lcmd/internal/text/prose"
)

// longestName bounds the ids, names and paths that a record gives.
const longestName = 4096

// object holds the members of a JSON object, found in one pass.
type object []member

type member struct {
	key   string
	value gjson.Result
}

func objectOf(value gjson.Result) object {
	if !value.IsObject() {
		return nil
	}
	o := make(object, 0, 6)
	for key, v := range value.ForEach {
		o = append(o, member{key.Str, v})
	}
	return o
}

// get returns the first of the keys that has a value.
func (o object) get(keys ...string) gjson.Result {
	for _, key := range keys {
		for i := range o {
			if o[i].key == key && o[i].value.Type != gjson.Null {
				return o[i].value
			}
		}
	}
	return gjson.Result{}
}

func (o object) has(keys ...string) bool    { return o.get(keys...).Exists() }
func (o object) object(key string) object   { return objectOf(o.get(key)) }
func (o object) text(keys ...string) string { return textOf(o.get(keys...)) }

// name returns a short string that does not keep its line in memory.
func (o object) name(keys ...string) string {
	value := o.get(keys...)
	if value.Type == gjson.Number {
		value.Str = value.Raw
	}
	return strings.Clone(validText(value.Str[:min(len(value.Str), longestName)]))
}

func kindOf(record object) string { return strings.ToLower(strings.TrimSpace(record.get("type").Str)) }

// textOf is empty for anything but a string.
func textOf(value gjson.Result) string {
	// gjson swallows the escape that follows half of a surrogate pair, and turns such a pair into U+FFFD.
	if value.Type == gjson.String && strings.Contains(value.Str, "\ufffd") {
		return unquote(value.Raw)
	}
	return value.Str
}

func unquote(quoted string) (text string) {
	_ = json.Unmarshal([]byte(quoted), &text) // its line was found valid
	return text
}

// validText reads bytes that are not UTF-8 as the hosts do.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// timeOf reads an ISO time, or Unix seconds or milliseconds. It is zero for anything else.
func timeOf(value gjson.Result) time.Time {
	const firstMillis, lastMillis = 1e11, 253402300799999
	switch {
	case value.Type == gjson.String:
		return parseTime(value.Str)
	case value.Num >= firstMillis && value.Num <= lastMillis:
		return time.UnixMilli(int64(value.Num))
	case value.Num > 0 && value.Num < firstMillis:
		return time.UnixMilli(int64(value.Num * 1000))
	}
	return time.Time{}
}

func parseTime(text string) time.Time {
	t, isTime := prose.ParseTimestamp(text, time.UTC)
	if !isTime || t.Unix() <= 0 || t.UTC().Year() > 9999 {
		return time.Time{}
	}
	return t
}

// listOf returns the values of a list, or a single value as a list of one.
func listOf(content gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if content.IsArray() {
			content.ForEach(func(_, value gjson.Result) bool { return yield(value) })
		} else if content.Type != gjson.Null {
			yield(content)
		}
	}
}

func isEmpty(content gjson.Result) bool {
	for range listOf(content) {
		return content.Raw == `""`
	}
	return true
}

// textsIn joins the strings of a list, and the texts of its objects that are not thoughts.
func textsIn(list gjson.Result, separator string) string {
	var texts []string
	for value := range listOf(list) {
		part := objectOf(value)
		if text := cmp.Or(textOf(value), part.text("text")); text != "" && !part.get("thought").Bool() {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, separator)
}

// parseStart reads the head of a file. It closes the string in which that may end, which would otherwise not count.
func parseStart(head string) gjson.Result { return gjson.Parse(strings.TrimLeft(head, filler) + `"`) }

func startsWithAny(text string, starts []string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
}
