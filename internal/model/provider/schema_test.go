package provider

import (
	"strings"
	"testing"

	"lcmd/internal/model"

	"github.com/tidwall/gjson"
)

func TestADialectLeavesValuesAndNamesAlone(t *testing.T) {
	const kept = `"const":{"minimum":1,"enum":["a"]},"definitions":{"minimum":{"enum":["a",1]}}`
	got := string(dialect{without: anthropicLacks, closed: true}.fit(`{` + kept + `,"minimum":3,"items":{"properties":{}}}`))
	if want := `{` + kept + `,"items":{"properties":{},"additionalProperties":false}}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestOnlyAClosedSchemaIsSentAsStrict(t *testing.T) {
	const closed = `{"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":INNER}}`
	nest := func(inner string) string { return strings.Replace(closed, "INNER", inner, 1) }
	for schema, want := range map[string]bool{
		nest(`{"type":"array","items":` + nest(`{"type":"string"}`) + `}`): true,
		nest(`{"type":"array","items":{"type":"object"}}`):                 false,
		nest(`{"anyOf":[{"type":"null"},{"properties":{"b":{}}}]}`):        false,
		nest(`{},"optional":{}`):                                           false,
	} {
		if isStrict(gjson.Parse(schema)) != want {
			t.Errorf("isStrict is not %t for %s", want, schema)
		}
	}
}

func TestARefusedSchemaGoesInThePrompt(t *testing.T) {
	const schema = `{"type":"array"}`
	for _, provider := range []string{Ollama, OpenAI, Anthropic, Google} {
		fenced := finished(provider)
		fenced.body = strings.Replace(fenced.body, "Done.", "Here:\\n```json\\n[]\\n```", 1)
		s := serve(t, shown, page{status: 400, body: `{"error":"Invalid schema"}`}, fenced)
		client := connect(t, s.options(provider))
		for range 2 {
			reply, err := client.Complete(t.Context(), model.Request{User: "Text.", MaxTokens: 100, Schema: schema})
			if err != nil || reply.Text != "[]" {
				t.Fatalf("%s: got %+v, %v", provider, reply, err)
			}
		}
		calls := s.calls()
		if len(calls) != 3 || strings.Contains(calls[2].Raw, schema) || !strings.Contains(calls[2].Raw, `{\"type\":\"array\"}`) {
			t.Errorf("%s: sent %v", provider, calls)
		}
		if said := client.RefusalOf(schema); said != "Invalid schema" {
			t.Errorf("%s: the refusal is %q", provider, said)
		}
	}
}
