package mcpserver

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// tidyArguments takes arguments in the forms in which models write them, before the SDK checks them against the schema.
func (s *server) tidyArguments(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil && s.schemas[call.Params.Name] != nil {
			call.Params.Arguments = tidied(call.Params.Arguments, s.schemas[call.Params.Name])
		}
		return next(ctx, method, request)
	}
}

// tidied drops nulls, and gives each name and value its schema's form. What it cannot read is left to be refused.
func tidied(arguments json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	given := gjson.ParseBytes(arguments)
	if !given.IsObject() {
		return arguments
	}
	bare := strings.NewReplacer("_", "", "-", "").Replace
	all := map[string]any{}
	for name, value := range given.Map() {
		kind := ""
		for known, property := range schema.Properties {
			if strings.EqualFold(bare(name), bare(known)) {
				name = known
				kind = property.Type
			}
		}
		if value.Type != gjson.Null {
			all[name] = converted(value, kind)
		}
	}
	encoded, _ := json.Marshal(all) // all of it came from JSON
	return encoded
}

func converted(value gjson.Result, kind string) any {
	// A number, truth value or list may come inside a string.
	if kind != "string" && value.Type == gjson.String && gjson.Valid(value.Str) {
		value = gjson.Parse(value.Str)
	}
	switch {
	case kind == "array":
		items := []any{}
		for _, item := range value.Array() {
			items = append(items, converted(item, "string"))
		}
		return items
	case kind == "string" && value.Type == gjson.Number:
		return value.Raw
	case kind == "integer" && value.Type == gjson.Number:
		// In lossless-claw's schemas these are any number.
		return int64(max(min(value.Num, 1<<53), -1<<53))
	}
	return value.Value()
}
