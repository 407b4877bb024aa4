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
		"Wifi password is sunflower":                       "sunflower", "Password: correct horse battery staple": "correct horse battery staple",
		"Router login: admin / Tr0ub4dor3": "Tr0ub4dor3", "pw: Ab*9xYz,77&q (router)": "Ab*9xYz,77&q", "Password: x9y8z7w6 (was OldPass11)": "OldPass11",
		"密码为 abc12345": "abc12345", "**新 key**: `ark-" + random + "`": "ark-" + random,
		"The token refresh passes, and the access key for the staging cluster in the north is " + random: random,
		"İzmir için parola değil, mot de passe : hunter22":                                               "hunter22",
		"- Door PIN 4821":                                 "4821",
		"## Passwords\n- NAS: `tr0ub4dor`\n":              "tr0ub4dor",
		"-----BEGIN RSA " + "PRIVATE KEY-----\n" + random: random,
	} {
		if found := Find(text); !slices.Contains(found, secret) || strings.Contains(Masker(text)("quoted: "+secret), secret) {
			t.Errorf("found %q in %q", found, text)
		}
	}
}

func TestProseIsNoSecret(t *testing.T) {
	for _, text := range []string{
		"A password is required for the admin page.", "The API key is in ~/.config/app/key.", "token: ${GITHUB_TOKEN}", "Secret: DEPLOY_KEY_NAME",
		"The token service port is 8443.", "We pin 1.24.3 for now.", "The password reset job listens on 8443.",
		"Password: stored in the vault", "The password is required.", "password: string;",
		"Rotate the token every month.", "https://example.com:8443/a@b", "## Passwords\n- Kept in the vault\n## Ports\n- Mailer: 192.0.2.7", "The task-runner-configuration-file is long.",
	} {
		if found := Find(text); found != nil {
			t.Errorf("found %q in %q", found, text)
		}
	}
}
