package provider

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"lcmd/internal/model"

	"github.com/tidwall/gjson"
)

// withSchemaInPrompt suits a request to a model that takes no format.
func withSchemaInPrompt(request model.Request) model.Request {
	if !strings.Contains(request.System, request.Schema) {
		request.User += "\n\n" + model.SchemaOrder(request.Schema)
	}
	request.Schema = ""
	return request
}

var codeFence = regexp.MustCompile("(?ms)^```\\w*\r?\n(.*?)\r?\n```\r?$")

// unfence returns the one block of code in text, or else all of text.
func unfence(text string) string {
	if blocks := codeFence.FindAllStringSubmatch(text, 2); len(blocks) == 1 {
		return blocks[0][1]
	}
	return text
}

// The keywords whose value is a schema or a list of them, and those whose value is an object of them.
var (
	holdsSchemas = []string{"items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"}
	holdsNames   = []string{"properties", "patternProperties", "$defs", "definitions"}
)

// dialect is the part of JSON Schema that a maker takes.
type dialect struct {
	without []string
	// closed is set if an object must rule out further properties.
	closed bool
}

// fit rewrites a schema: an enum of strings also gets its type. It keeps the
// order of properties, in which a model writes them, and which a map would lose.
func (d dialect) fit(schema string) json.RawMessage {
	return json.RawMessage(d.rewrite(gjson.Parse(schema), false))
}

// rewrite takes a schema or a list of them, or with byName an object of them.
func (d dialect) rewrite(node gjson.Result, byName bool) string {
	var parts []string
	if node.IsArray() {
		for _, each := range node.Array() {
			parts = append(parts, d.rewrite(each, false))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	if !node.IsObject() {
		return node.Raw
	}
	if !byName && isUntypedStringEnum(node) {
		parts = append(parts, `"type":"string"`)
	}
	for key, value := range node.ForEach {
		switch {
		case byName, slices.Contains(holdsSchemas, key.Str):
			parts = append(parts, key.Raw+":"+d.rewrite(value, false))
		case slices.Contains(holdsNames, key.Str):
			parts = append(parts, key.Raw+":"+d.rewrite(value, true))
		case !slices.Contains(d.without, key.Str):
			parts = append(parts, key.Raw+":"+value.Raw)
		}
	}
	if d.closed && !byName && isOpenObject(node) {
		parts = append(parts, `"additionalProperties":false`)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func isUntypedStringEnum(schema gjson.Result) bool {
	values := schema.Get("enum").Array()
	isNoString := func(value gjson.Result) bool { return value.Type != gjson.String }
	return !schema.Get("type").Exists() && len(values) > 0 && !slices.ContainsFunc(values, isNoString)
}

func isOpenObject(schema gjson.Result) bool {
	return schema.Get("properties").Exists() && !schema.Get("additionalProperties").Exists()
}

// isStrict reports whether each object requires all its properties and allows
// no others. OpenAI enforces such a schema, and takes any other only as advice.
func isStrict(node gjson.Result) bool {
	if properties := node.Get("properties"); properties.Exists() || node.Get("type").Str == "object" {
		if node.Get("additionalProperties").Type != gjson.False || len(node.Get("required").Array()) != len(properties.Map()) {
			return false
		}
	}
	for key, value := range node.ForEach {
		var inner []gjson.Result
		if slices.Contains(holdsSchemas, key.Str) {
			inner = value.Array()
		} else if slices.Contains(holdsNames, key.Str) {
			inner = value.Get("@values").Array()
		}
		if slices.ContainsFunc(inner, func(each gjson.Result) bool { return !isStrict(each) }) {
			return false
		}
	}
	return true
}
