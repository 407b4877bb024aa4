package provider

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// joinChunks turns the events of a streamed chat completion into the body that it has unstreamed.
// A stream that broke off has no choices.
func joinChunks(events []byte) []byte {
	var content, reasoning, refusal strings.Builder
	var finishReason string
	whole := object{}
	for line := range bytes.Lines(events) {
		data, isData := bytes.CutPrefix(line, []byte("data:"))
		if !isData {
			continue
		}
		chunk := gjson.ParseBytes(data)
		if chunk.Get("error").Type != gjson.Null {
			return data
		}
		for _, name := range []string{"usage", "timings"} {
			if counts := chunk.Get(name); counts.IsObject() {
				whole[name] = counts.Value()
			}
		}
		choice := chunk.Get("choices.0")
		content.WriteString(choice.Get("delta.content").Str)
		refusal.WriteString(choice.Get("delta.refusal").Str)
		reasoning.WriteString(choice.Get("delta.reasoning").Str + choice.Get("delta.reasoning_content").Str)
		if reason := choice.Get("finish_reason").Str; reason != "" {
			finishReason = reason
		}
	}
	if finishReason != "" {
		message := object{"content": content.String(), "reasoning": reasoning.String(), "refusal": refusal.String()}
		whole["choices"] = []object{{"message": message, "finish_reason": finishReason}}
	}
	body, _ := json.Marshal(whole) // it holds only what JSON can
	return body
}
