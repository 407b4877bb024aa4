package secrets

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/literals"
)

// kind is what a name says of its value.
type kind int

const (
	noName kind = iota
	// keyName may name many things, so its value must be long and random.
	keyName
	// tokenName names what a machine made.
	tokenName
	// passwordName names what a person may have chosen, which can look like anything.
	passwordName
	pinName
	phraseName
	// codesName names a list of codes for one use each.
	codesName
	// loginName leads to a user and a password.
	loginName
	cookieName
	cardName
	// codeName names a PIN if a lock is spoken of beside it.
	codeName
)

// name is a word or an identifier that may stand before a secret.
type name struct {
	Span
	kind kind
	// isAmbiguous marks a word that has other meanings, such as "pass". A plain word after it is no password.
	isAmbiguous bool
	// isCompound marks an identifier of several words.
	isCompound bool
}

// A vocabulary's names are found in three ways: as a word of an identifier, as the end of such a word,
// and anywhere. The last is for scripts without capitals or spaces, for names of several words, and for stems that take endings.
type vocabulary struct {
	kind                  kind
	words, ends, anywhere []string
}

// list splits names at spaces. A middle dot stands for a space inside one.
func list(names string) []string {
	all := strings.Fields(names)
	for i := range all {
		all[i] = strings.ReplaceAll(all[i], "·", " ")
	}
	return all
}

var vocabularies = []vocabulary{
	{
		kind: phraseName, words: list("mnemonic seed"),
		anywhere: list(`seed·phrase seed·words recovery·phrase recovery·words backup·phrase secret·phrase wallet·words wallet·phrase
			wallet·backup 12·words 24·words 助记词 助記詞 сид-фраза シードフレーズ`),
	},
	{kind: codesName, anywhere: list("backup·code recovery·code scratch·code backup_code recovery_code 恢复码 备用码")},
	{
		kind: pinName, words: list("pin pincode puk cvv cvc otp keypad geheimzahl"),
		anywhere: list(`pin·code pin·number safe·code lock·code access·code security·code entry·code unlock·code verification·code 2fa·code
			building·code door_code gate_code alarm_code safe·combination lock·combination safe·combo lock·combo
			türcode zugangscode digicode пин-код код·домофона 暗証番号 验证码`),
	},
	{kind: codeName, words: list("code combination combo código")},
	{
		kind: cardName, words: list("card cards cc pan debit visa mastercard amex carte tarjeta cartão carta karte"),
		anywhere: list("creditcard cardnumber kreditkarte kartennummer карт 卡号 卡號 信用卡 银行卡 カード 카드"),
	},
	{
		kind:  passwordName,
		words: list("pass pw pwd mdp psk pword pswd passwords passwörter clave senha senhas parola heslo sandi şifre sifre lozinka geslo"),
		ends: list(`password passwd passphrase passcode passwort kennwort wachtwoord requirepass masterauth dbpass storepass keypass
			userpass rootpass adminpass sshpass bindpw rootpw dbpwd`),
		anywhere: list(`p/w wifi·key wi-fi·key wlan·key network·key snmp-server·community
			mot·de·passe contraseña contrasena palavra-passe hasło haslo lösenord passord adgangskode kodeord salasana
			jelszó jelszav şifre parolası parolam parolă mật·khẩu kata·sandi
			парол κωδικός كلمة·المرور كلمة·السر رمز·عبور סיסמ पासवर्ड পাসওয়ার্ড รหัสผ่าน
			密码 密碼 口令 授权码 パスワード 비밀번호 비번 패스워드 암호는 암호:`),
	},
	{
		kind:     tokenName,
		words:    list("secrets bearer authorization jeton geheimnis secreto segredo"),
		ends:     list("token secret apikey accesskey secretkey privatekey authkey appkey licensekey privkey dockerconfigjson"),
		anywhere: list("токен секрет 密钥 密鑰 秘钥 金鑰 私钥 令牌 トークン シークレット 秘密鍵 토큰 시크릿"),
	},
	{
		kind:     loginName,
		words:    list("login logins creds credential credentials wifi wlan zugangsdaten identifiants credenciales"),
		anywhere: list("log·in sign·in ssh·in логин 账号"),
	},
	{kind: cookieName, words: list("cookie cookies")},
	{
		kind:  keyName,
		words: list("key keys tokens auth pat salt pepper hmac jwt sig sessionid sessid clé chave chiave sleutel klucz anahtar"),
		ends:  list("schlüssel"), anywhere: list("ключ キー 키는 키: amz-signature goog-signature"),
	},
}

// nameHints returns the groups for wordHint and stemHint.
func nameHints() [][]string {
	var words, stems []string
	for _, v := range vocabularies {
		words, stems = slices.Concat(words, v.words, v.ends), slices.Concat(stems, v.anywhere)
	}
	return [][]string{inEachCase(words), inEachCase(stems)}
}

// inEachCase adds the spellings with capitals outside ASCII, which the search does not know.
func inEachCase(names []string) []string {
	var all []string
	for _, name := range names {
		_, size := utf8.DecodeRuneInString(name)
		for _, spelling := range []string{name, strings.ToUpper(name[:size]) + name[size:], strings.ToUpper(name)} {
			all = append(all, strings.Map(lowerASCII, spelling))
		}
	}
	return slices.Compact(all)
}

func lowerASCII(r rune) rune {
	if isUpper(r) {
		return unicode.ToLower(r)
	}
	return r
}

var (
	// These make a key a credential, and the next make a key or a token something else.
	credentialQualifiers = newWordSet(`api access secret private license licence auth app master encryption signing account shared
		preshared subscription client product activation recovery stream admin service deploy`)
	otherQualifiers = newWordSet(`public pub publishable site cache sort primary foreign partition idempotency object row hash host gpg pgp
		issue routing lookup dedupe dedup unique page next continuation pagination sync cancel cancellation design storage map index
		project kms commit tree per max min`)
	// After these a password's name is none.
	otherPasses = newWordSet("forgot boarding season")
	// These may follow a name and leave its meaning as it is.
	variants = newWordSet("prod production staging stage dev test live old new current value base b data hex plain string str admin root")
	// These say that a value is about a secret, or is an id, and is not the secret itself.
	labels = newWordSet(`id ids uuid guid name names file path dir url uri endpoint type ref arn hash hashes sha checksum digest integrity
		fingerprint thumbprint commit revision version etag nonce cursor address public pub prefix length count limit header field
		request trace txid transaction cid serial user username host branch ticket rsa ed ecdsa certificate cert signature contract`)
	ambiguousNames = newWordSet("pass pw clave parola sandi mdp seed")
)

func isInIdentifier(r rune) bool { return isCased(r) || isDigit(r) || r == '_' || r == '-' }

// nameAt reads the name in which hints end at end. Its kind is noName if they are only a part of another word.
func nameAt(text string, end int, hinted literals.Groups) name {
	const longest = 64
	goesOn := end < len(text) && isLower(rune(text[end]))
	if !hinted.Has(stemHint) && (goesOn || !hinted.Has(wordHint)) {
		return name{}
	}
	before, after := text[max(end-longest, 0):end], text[end:min(end+longest, len(text))]
	identifier := Span{end - len(before) + len(strings.TrimRightFunc(before, isInIdentifier)), end}
	if last, _ := utf8.DecodeLastRuneInString(before); isCased(last) {
		identifier.End += len(after) - len(strings.TrimLeftFunc(after, isInIdentifier))
	}
	if !hinted.Has(stemHint) {
		return nameIn(text, identifier)
	}
	stem, length := stemKind(before)
	if stem == noName {
		return nameIn(text, identifier)
	}
	return name{Span: Span{min(identifier.Start, end-length), identifier.End}, kind: stem}
}

// nameIn judges an identifier by the last of its words that is a name.
func nameIn(text string, identifier Span) name {
	written := text[identifier.Start:identifier.End]
	words := wordsOf(written)
	for i, word := range slices.Backward(words) {
		kind := wordKind(word)
		if kind == codeName && len(words) == 1 {
			return codeOfLock(text, identifier)
		}
		if kind == noName || kind == codeName {
			continue
		}
		qualifier := lastWord(lineBefore(text, identifier.Start))
		if i > 0 {
			qualifier = words[i-1]
		}
		isCompound := len(words) > 1
		return name{
			Span:        identifier,
			kind:        kind.between(qualifier, words[i+1:]),
			isCompound:  isCompound,
			isAmbiguous: ambiguousNames[word] && (!isCompound || !strings.ContainsAny(written, "_-")),
		}
	}
	return name{}
}

// lastWord returns the word that text ends in, if only a space follows it.
func lastWord(text string) string {
	text, hasSpace := strings.CutSuffix(text, " ")
	if !hasSpace {
		return ""
	}
	return strings.ToLower(text[len(strings.TrimRightFunc(text, isCased)):])
}

// stemKind looks for a name at the end of text that counts anywhere.
func stemKind(text string) (kind, int) {
	const longestStem = 32
	lower := strings.ToLower(text[max(len(text)-longestStem, 0):])
	for _, v := range vocabularies {
		for _, stem := range v.anywhere {
			rest, endsInStem := strings.CutSuffix(lower, stem)
			// "Design in" is no sign-in.
			isInsideWord := strings.Contains(stem, " ") && rest != "" && isLower(rune(rest[len(rest)-1]))
			if endsInStem && !isInsideWord {
				return v.kind, min(len(stem), len(text))
			}
		}
	}
	return noName, 0
}

func wordKind(word string) kind {
	for _, v := range vocabularies {
		if slices.Contains(v.words, word) || slices.ContainsFunc(v.ends, func(end string) bool { return strings.HasSuffix(word, end) }) {
			return v.kind
		}
	}
	return noName
}

// between returns what is left of k, given the word before the name and those after it in its identifier.
func (k kind) between(qualifier string, following []string) kind {
	switch {
	case slices.ContainsFunc(following, labels.has):
		return noName
	case otherQualifiers[qualifier] && (k == keyName || k == tokenName), otherPasses[qualifier] && k == passwordName:
		return noName
	case k == cardName:
		return k
	case slices.ContainsFunc(following, func(word string) bool { return !variants[word] }):
		return keyName
	case k == keyName && credentialQualifiers[qualifier]:
		return tokenName
	}
	return k
}

// namesIn returns the names of secrets in a short text.
func namesIn(text string) []name {
	var names []name
	for _, hint := range hints.Ends(text) {
		if n := nameAt(text, hint.At, hint.Groups); n.kind != noName {
			names = append(names, n)
		}
	}
	return names
}

// isNamedSecret reports whether value is itself the name of a password or a token, as a variable's or a label's is.
func isNamedSecret(value string) bool {
	words := wordsOf(value)
	if len(words) == 1 {
		return nameWords[words[0]]
	}
	return slices.ContainsFunc(words, nameWords.has)
}

var nameWords = newWordSet(`password passwd pass pwd pw passphrase secret token key apikey credentials
	passwort kennwort contraseña senha пароль`)
