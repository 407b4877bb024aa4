package llm

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// strictSchema fits a schema to the makers' subsets: an enum of strings gets its
// type, and the given keywords go. It keeps the order of properties, in which a
// model writes them, and which a map would lose.
func strictSchema(schema string, without ...string) json.RawMessage {
	return json.RawMessage(rewriteSchema(gjson.Parse(schema), false, without))
}

// rewriteSchema takes a schema or a list of them, or with byName an object of them.
func rewriteSchema(node gjson.Result, byName bool, without []string) string {
	var parts []string
	if node.IsArray() {
		for _, each := range node.Array() {
			parts = append(parts, rewriteSchema(each, false, without))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	if !node.IsObject() {
		return node.Raw
	}
	if !byName && !node.Get("type").Exists() && node.Get("enum.0").Type == gjson.String {
		parts = append(parts, `"type":"string"`)
	}
	node.ForEach(func(key, value gjson.Result) bool {
		if byName || !slices.Contains(without, key.Str) {
			holdsNames := !byName && (key.Str == "properties" || key.Str == "$defs")
			parts = append(parts, key.Raw+":"+rewriteSchema(value, holdsNames, without))
		}
		return true
	})
	return "{" + strings.Join(parts, ",") + "}"
}
