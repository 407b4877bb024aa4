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
		"Wifi password is sunflower":                       "sunflower",
		"Password: correct horse battery staple":           "correct horse battery staple",
		"Router login: admin / Tr0ub4dor3":                 "Tr0ub4dor3",
		"pw: Ab*9xYz,77&q (router)":                        "Ab*9xYz,77&q",
		"Password: x9y8z7w6 (was OldPass11)":               "OldPass11",
		"密码为 abc12345":                                     "abc12345",
		"**新 key**: `ark-" + random + "`":                  "ark-" + random,
		"The token refresh passes, and the access key for the staging cluster in the north is " + random: random,
		"İzmir için parola değil, mot de passe : hunter22":                                               "hunter22",
		"export DB_PASS=hunter2xyz":                             "hunter2xyz",
		"PGPASSWORD=swordfish psql -h db":                       "swordfish",
		"STRIPE_KEY=" + random:                                  random,
		"I set the password to Blue42!sky today":                "Blue42!sky",
		"curl -u admin:S3cr3tPw9 localhost":                     "S3cr3tPw9",
		"redis-cli -h db -a Xy12zz ping":                        "Xy12zz",
		"The admin password is Ab3&Kx92pq.":                     "Ab3&Kx92pq",
		"Das Passwort lautet Rot55berg":                         "Rot55berg",
		"Пароль от сервера: Green77sea":                         "Green77sea",
		"<password>sunflower</password>":                        "sunflower",
		`{\"password\": \"sunflower\"}`:                         "sunflower",
		"my pin is 0042.":                                       "0042",
		"user: a, pass: x9y8z7w6":                               "x9y8z7w6",
		"-----BEGIN PGP " + "PRIVATE KEY BLOCK-----\n" + random: random,
		"Here are the API keys:\n- mail: x9y8z7w6":              "x9y8z7w6",
		"Cookie: theme=dark; sid=a1b2c3d4e5f6g7h8i9":            "a1b2c3d4e5f6g7h8i9",
		"- Door PIN 4821":                                       "4821",
		"## Passwords\n- NAS: `tr0ub4dor`\n":                    "tr0ub4dor",
		"-----BEGIN RSA " + "PRIVATE KEY-----\n" + random:       random,
	} {
		if found := Find(text); !slices.Contains(found, secret) || strings.Contains(Masker(text)("quoted: "+secret), secret) {
			t.Errorf("found %q in %q", found, text)
		}
	}
}

func TestProseIsNoSecret(t *testing.T) {
	for _, text := range []string{
		"A password is required for the admin page.",
		"The API key is in ~/.config/app/key.",
		"token: ${GITHUB_TOKEN}",
		"Secret: DEPLOY_KEY_NAME",
		"The token service port is 8443.",
		"We pin 1.24.3 for now.",
		"The password reset job listens on 8443.",
		"Password: stored in the vault",
		"The password is required.",
		"password: string;",
		"Here are the token limits:\n- small: 128000",
		"Please pin requests==2.31.0",
		"Boarding pass: seat 14C gate B22",
		"SORT_KEY=created_at",
		"BYPASS=always",
		"Changes to the tokenizer:\n- File: src/lex.go",
		"I rotated the API keys. Next steps:\n- Host: db7.example.com",
		"Send the password to ops@example.com",
		"Passwords:\n- none yet\nNow on to the other matter\n- Host: db7.example.com",
		"Rotate the token every month.",
		"https://example.com:8443/a@b",
		"## Passwords\n- Kept in the vault\n## Ports\n- Mailer: 192.0.2.7",
		"The task-runner-configuration-file is long.",
	} {
		if found := Find(text); found != nil {
			t.Errorf("found %q in %q", found, text)
		}
	}
}

func TestAPlainPasswordDoesNotTakeOtherValuesWithIt(t *testing.T) {
	got := Masker("POSTGRES_PASSWORD: postgres", "PIN 4821")("Use postgres and 4821 at postgres.internal:48210.")
	if want := "Use [secret] and [secret] at postgres.internal:48210."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANumberIsMaskedRightAfterItsFlagOrName(t *testing.T) {
	for text, want := range map[string]string{
		"mysql -uroot -p123456 shop": "mysql -uroot -p[secret] shop",
		"sshpass -p654321 ssh box":   "sshpass -p[secret] ssh box",
		"Door PIN4821":               "Door PIN[secret]",
	} {
		if got := Masker(text)(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAQuotedSecretIsFoundHoweverLongItIs(t *testing.T) {
	secret := strings.Repeat("Ab3+/", 4000)
	for _, text := range []string{`password: "` + secret + `"`, `{"apiKey":"` + secret + `"}`} {
		if found := Find(text); !slices.Contains(found, secret) {
			t.Errorf("found %.20q in %.40q", found, text)
		}
	}
}

func TestASecretIsFoundAnywhereInALongLine(t *testing.T) {
	const filler = "and the build went on, "
	for at := 0; at < 300; at++ {
		line := strings.Repeat(filler, at) + "the password for the NAS is Xk29fq81Lp then " + strings.Repeat(filler, 300-at)
		if got := Find(line); len(got) != 1 || got[0] != "Xk29fq81Lp" {
			t.Fatalf("after %d bytes it found %q", at*len(filler), got)
		}
	}
}
