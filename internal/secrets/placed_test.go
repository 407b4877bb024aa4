package secrets

import (
	"strings"
	"testing"
)

func TestPlaced(t *testing.T) {
	for text, want := range map[string]string{
		"- Das Kennwort lautet tulpe\n- Drinks tea\n":                  "- Das Kennwort lautet tulpe",
		"- a senha do wifi é tulipa\r\n":                               "- a senha do wifi é tulipa",
		"## Passwords\n- tulip\n### NAS\n- rose\n## Pets\n- Rex\n":     "- tulip|### NAS|- rose",
		"- **Router password:**\n\n  tulip\n- Drinks tea\n":            "  tulip",
		"Recovery codes:\n- one\n- two\n# Pets\n- Rex\n":               "- one|- two",
		"- https://example.com/v1?q=Oslo&id=00112233445566778899aa\n":  "- https://example.com/v1?q=Oslo&id=00112233445566778899aa",
		"- Never store passwords in this file\n- Forgot the password.": "",
		"- Has a ski pass for March\n- Cost per token is low\n":        "",
	} {
		if got := strings.Join(Placed(text), "|"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
