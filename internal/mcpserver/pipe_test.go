package mcpserver

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestALineThatIsNoRequestIsAnsweredAndTheNextIsRead(t *testing.T) {
	const next = `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
	for line, want := range map[string]string{
		`{bad`: `[null,-32700]`,
		`"` + strings.Repeat("a", 2*longestLine) + `"`: `[null,-32700]`,
		`[]`:                                  `[null,-32600]`,
		`{"jsonrpc":"2.0","id":4,"method":1}`: `[4,-32600]`,
		`{"jsonrpc":"2.0","id":null,"method":"ping"}`: `[null,-32600]`,
		`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`:  `[null,-32600]`,
	} {
		var answers, passed strings.Builder
		p := &pipe{out: &answers, pending: map[string]bool{}}
		err := p.forward(strings.NewReader(line+"\r\n"+next), &passed)
		if got := gjson.Get(answers.String(), "[id,error.code]").Raw; got != want || passed.String() != next || !errors.Is(err, io.EOF) {
			t.Errorf("%.50s: answered %s, passed on %.50q, and ended with %v", line, got, &passed, err)
		}
	}
}
