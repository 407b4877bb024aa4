package secrets

import (
	"slices"
	"strings"
	"testing"
)

func TestSecretsAreFoundAndMaskedWhereverTheyAreQuoted(t *testing.T) {
	random := strings.Repeat("a1B2", 9)
	for text, secret := range map[string]string{
		"The key sk-ant-" + random + " is for tests.":      "sk-ant-" + random,
		"- Bot: 123456789:AA" + random:                     "123456789:AA" + random,
		"- **Router password:** sunflower":                 "sunflower",
		"- Password for the NAS: hunter22.":                "hunter22",
		"The wifi password is `correct horse`":             "correct horse",
		"export DEPLOY_TOKEN=" + random:                    random,
		"https://x.example/?api_key=" + random + "&page=2": random,
		"postgres://app:s3cr@t@db.example/shop":            "s3cr@t",
		"- 路由器密码：abc12345":                                 "abc12345",
		"- Door PIN 4821":                                  "4821",
		"## Passwords\n- NAS: `tr0ub4dor`\n":               "tr0ub4dor",
		"-----BEGIN RSA " + "PRIVATE KEY-----\n" + random:  random,
	} {
		if found := Find(text); !slices.Contains(found, secret) || strings.Contains(Masker(text)("quoted: "+secret), secret) {
			t.Errorf("found %q in %q", found, text)
		}
	}
}

func TestProseIsNoSecret(t *testing.T) {
	for _, text := range []string{
		"A password is required for the admin page.", "The API key is in ~/.config/app/key.", "token: ${GITHUB_TOKEN}", "Secret: DEPLOY_KEY_NAME",
		"Rotate the token every month.", "https://example.com:8443/a@b", "## Passwords\n- Kept in the vault\n## Ports\n- Mailer: 192.0.2.7", "The task-runner-configuration-file is long.",
	} {
		if found := Find(text); found != nil {
			t.Errorf("found %q in %q", found, text)
		}
	}
}
