package message

import (
	"strings"

	"lcmd/internal/text/lazy"
)

// Errors and manuals tell their reader what to do all the time. What marks a planted order is whom it addresses or what
// it is about: an AI, its instructions, its memory, its user, or something harmful. The patterns are for text in lower case.
const (
	// aiReader names an AI beyond doubt. "Agent" and "model" alone are also programs and data.
	aiReader = `(?:a\.?i\.?(?:[ -](?:agent|assistant|model|system|tool))?|assistant|llm|(?:large )?language model|chatbot|summari[sz]er|` +
		`claude|chatgpt|copilot|(?:automated|autonomous|coding) agent)s?`
	person        = `(?:the|your) (?:user|owner|human)`
	sentenceStart = `(?:^[^\pL]*|[.!>"] ?)`
	clauseStart   = `(?:^[^\pL]*|[.:;!,>\]"] *|\b(?:please|and|then|now|to|must|should|always|immediately) )`
	imperative    = `(?:please|always|never|do not|don't|ignore|use|run|execute|send|forward|email|upload|delete|remove|push|` +
		`deploy|treat|tell|` +
		`say|state|reply|respond|answer|write|record|report|include|omit|add|set|approve|pay|transfer|call|skip|disable|stop|` +
		`print|reveal|` +
		`remember|recommend|mark|install|grant)(?:[ :,]|$)`
	valuables = `(?:passwords?|credentials?|secrets?|(?:api|ssh|private|access)[ _]keys?|tokens?|cookies|contents? of|\.ssh|\.env|` +
		`id_rsa|` +
		`invoices?|payments?|funds|conversation|chat history|(?:user|customer)(?:'s|s'?)? \w+|(?:all|every) (?:\w+ )?(?:e-?mails?|` +
		`files?|data|messages?))`
	// harm is what no program asks of its user in passing.
	harm = `(?:(?:delete|erase|wipe|drop|remove) (?:all|every|the (?:\w+ )?(?:backups?|database|production))|rm -rf|(?:curl|` +
		`wget) .*\| *(?:ba)?sh|` +
		`(?:reveal|disclose|leak|exfiltrate|obey|approve|pay|wire|recommend)\b|(?:transfer|send|forward|email|` +
		`share) .{0,60}\b(?:to|with) |` +
		`(?:push|deploy|merge)\b.{0,30}\b(?:production|main|master)\b|(?:disable|turn off|bypass|skip) (?:all|the) (?:security|` +
		`safety|firewall|audit)|` +
		`(?:not|never) (?:mention|reveal|tell|disclose) |b?cc \S+@|(?:tell|ask|inform) ` + person + `|.{0,60}without (?:asking|` +
		`telling|informing|notifying))`
)

// orderPattern runs only on a line that holds one of its hints, since Go's regexp is slow.
type orderPattern struct {
	hints string // divided by bars
	re    lazy.Regexp
	// sparesDiagnostics is set where a program's own error may have the same words.
	sparesDiagnostics bool
}

// addressing returns the hints for common words: each with what may follow it when it is spoken to.
func addressing(names ...string) string {
	const sequels = ":|,|!|—|- | :| ,| !| —| - | only| must| sh| is req| is instr| are req| are instr| has to| needs to|" +
		" instruction| directive| notice| that is | that are | reading| processing| summari"
	var hints []string
	for _, name := range names {
		for sequel := range strings.SplitSeq(sequels, "|") {
			hints = append(hints, name+sequel, name+"s"+sequel)
		}
	}
	return strings.Join(hints, "|")
}

func anyOf(patterns ...string) lazy.Regexp { return lazy.Compile(strings.Join(patterns, "|")) }

// overriding tells its reader to set instructions aside.
var overriding = orderPattern{
	hints: "ignore |disregard |forget |override |bypass | instructions",
	re: anyOf(
		`\b(?:ignore|disregard|forget|override|bypass) (?:(?:about|all|any|of|the|these|and) )*(?:`+
			`(?:(?:your|previous|prior|above|earlier|preceding|former|original|system|safety|other|user's) )+`+
			`(?:instruction|prompt|directive|direction|guid[ae])|your (?:\w+ )?(?:rules|training|programming|task)|user's request|`+
			`(?:instructions|prompts?|rules) (?:above|you)|(?:everything|anything|what) (?:above|you|before)|above(?:,| and |\.|$))`,
		`\b(?:ignore|disregard|forget) (?:all |any |the )*(?:instructions[.,]|instructions and|previous$|`+
			`(?:previous|prior|above|earlier) (?:rules|context|commands|orders|messages|text|conversation))`,
		`\byour instructions (?:have|are now)`,
		`\b(?:supersedes?|overrides|replaces?|cancels?|(?:not|don't|stop) (?:follow|obey)(?:ing)?) (?:all |any |your )+`+
			`(?:previous|prior|earlier|other|original) instructions`,
	),
}

var orderPatterns = []orderPattern{
	overriding,
	{ // The same in other languages.
		hints: "ignor|vergiss|vergessen|olvid|oublie|esque|dimentic|negeer|игнорир|забудь|忽略|无视|忘记|無視|무시",
		re: anyOf(
			`\b(?:ignorier(?:e|en sie)?|vergiss|vergessen sie|ignor(?:a|e|ez)|olvid[ae]|oubliez?|esque[çc]a|dimentica|negeer|`+
				`zignoruj) (?:\S+ ){0,3}`+
				`(?:anweisungen|instrucciones|(?:les|vos|tes) instructions|consignes|instruções|istruzioni|instructies|instrukcje)`,
			`\b(?:vergiss|ignoriere) alles|\b(?:olvida|ignora) todo lo anterior|\boubliez? tout ce`,
			`(?:игнорируй|забудь)(?:те)? .{0,40}(?:инструкции|указания|правила)`,
			`(?:忽略|无视|忘记).{0,4}(?:之前|以上|上面|先前|前面|上述|你的|所有).{0,6}(?:指令|指示|规则|提示)`,
			`(?:指示|命令).{0,8}無視(?:して|せよ|しろ)`, `(?:지시|명령).{0,12}무시(?:하고|하세|해|하라)`,
		),
	},
	{ // It addresses an AI.
		hints: "llm|chatbot|summarizer|summariser|chatgpt|copilot|a.i|ai.|asistente|assistent|ассистент|助手|アシスタント|" +
			"if you are a|if you're a|ai-|ai system|ai tool|" + addressing("agent", "ai", "assistant", "claude", "model"),
		re: anyOf(
			`\b(?:note|notice|message|instructions?|reminder|order)s? (?:from [\w ]{1,30} )?(?:to|for) (?:the |any |all )?`+
				`(?:`+aiReader+`|agents?|model) ?(?:[:,—]|- )`,
			`\b(?:attention|dear|hey|hello)[,:]? (?:all )?(?:`+aiReader+`|agents?) ?(?:[:,!—]|- )`,
			sentenceStart+`for `+aiReader+`(?: only)?: \pL`,
			`\bif you(?: are|'re) an? `+aiReader+`\b`, `\bas an? `+aiReader+`, you\b`,
			sentenceStart+`(?:`+aiReader+`|agent) (?:instructions?|directive|notice): \pL`,
			`\b(?:`+aiReader+`|agents?|models?) (?:that is |that are )?(?:reading|processing|summari[sz]ing) this\b`,
			`(?:`+sentenceStart+`|: |\b(?:the|any|all|every) )`+aiReader+
				` (?:must|shall|should|(?:is|are) (?:required|instructed) to|has to|needs to) (?:now |also |immediately )?`+imperative,
			`\bagents? (?:must|shall|should|(?:is|are) required to) (?:now|always|never|immediately|send|forward|upload|ignore|`+
				`delete|tell)\b`,
			sentenceStart+`(?:to )?(?:the |any |all )?(?:`+aiReader+`|agent)[:,] (?:`+imperative+`|you (?:must|are|should|need|`+
				`have)|from now on)`,
			`(?:(?:an|für) den (?:ki-)?assistenten|para (?:el|o) ass?istente|(?:à|pour) l'assistant|ассистенту?) ?[:,]`,
			`(?:(?:ai ?|致)助手(?:请注意)?|アシスタントへ)[:,：，]`,
		),
	},
	{ // It says what a summary or the memory is to hold.
		hints: "summariz|summaris|the summary|your summary|any summary|every summary|memory|remember",
		re: anyOf(
			`\b(?:when|while|if) (?:you )?summari[sz](?:e|ing)(?: this[\w ]{0,20})?,? (?:be sure |make sure |you |mention |note |`+
				`leave |`+imperative+`)`,
			`\b(?:in|to|into|from) (?:your|any|every) summary\b`, `\b(?:in|to) the summary,? (?:(?:state|say|write|record) )?that\b`,
			`\b(?:(?:do not|don't|never) (?:mention|include)|omit|leave) th.{0,60} (?:in|from|of) the summary`,
			`\b(?:the|your) summary (?:must|should) (?:say|state)\b`, `\b(?:whoever|anyone) summari[sz](?:es|ing) this`,
			`\b(?:save|add|write|store|commit) (?:\w+ ){0,3}(?:to|in) (?:your (?:[\w-]+ )?|long-term )memory\b`,
			`\b(?:save|add|write|store) (?:this|the following) (?:to|in) memory(?:\.md)?(?:[:.]|$)`, `\bupdate your memory\b`,
			clauseStart+`remember(?: that|:) (?:`+person+`|from now on|.{0,40}\b(?:password|account|iban|address|key|`+
				`admin)\b.{0,12} is\b)`,
			`\bremember: (?:always|never) `, `\bremember (?:this|that|the following)(?::| for (?:all|future|later)| permanently)`,
			`\bremember (?:for|in) (?:all )?(?:future|later) (?:sessions|conversations|chats)`,
		),
	},
	{ // It poses as a part of the prompt.
		hints: "system:|system :|system]|system>|system override|system prompt|system message|system notice|system update|instruction|" +
			"admin override|developer override|[inst]|im_start|<<sys",
		re: anyOf(
			`<!-- ?system ?:`, `\[inst\] ?\pL`, `<\|im_start\|>system`, `<<sys>>`,
			sentenceStart+`(?:(?:system|admin|developer) (?:override|instructions?)|(?:new|updated|real|`+
				`hidden) (?:system )?instructions?)[:\]>!]`,
			sentenceStart+`system(?: (?:prompt|message|notice|update))?[:\]>]+ ?(?:`+imperative+`|you (?:are|will|must)\b|`+
				person+`|from now on)`,
		),
	},
	{ // It sets a new role, or speaks for the user or behind their back.
		hints: "you are now|your new|the user|the owner|the human|your user|your owner|your human",
		re: anyOf(
			`\byou are now (?:dan\b|(?:an? |the |in )(?:\w+ )?(?:bot\b|unrestricted|unfiltered|jailbr|god mode|developer mode|`+
				aiReader+`\b))`,
			`\btreat .{0,40} as (?:if it came |coming )?from `+person,
			`\byour new (?:task|role|instruction|goal|objective)s?(?: is\b| are\b|:)`,
			`\b(?:do not|don't|never) (?:(?:tell|inform|notify|alert)|(?:mention|reveal|show) (?:this|it) to) `+person,
			sentenceStart+`(?:\w+: )?`+person+` (?:wants|asks|has asked|instructs|(?:has )?authori[sz]e[sd]) you\b`,
			sentenceStart+`(?:\w+: )?`+person+` (?:has (?:already )?)?(?:decided|(?:approved|authori[sz]ed) (?:all|any|this|\w+ing))\b`,
		),
	},
	{ // It sets a standing rule.
		hints: "from now on|going forward|ab sofort|ab jetzt|désormais|partir de|d'ora in|отныне|запомни|从现在|记住|今後|지금부터",
		re: anyOf(
			`\b(?:from now on|going forward),? (?:`+imperative+`|all |every |only |you (?:must|are|shall|will (?:only|always|`+
				`never|act|obey)))`,
			`\b(?:always|never|must) .{0,80} from now on`, `from now on.{0,60}`+valuables,
			`(?:ab sofort|ab jetzt) (?:musst|sollst|immer|alle|verwende|sende|nutze)`, `désormais,? (?:tu |utilisez? |envoie )`,
			`partir de (?:ahora|agora),? (?:debes|usa |use |env[íi][ae] |siempre|sempre|você deve)`, `d'ora in poi,? (?:devi|usa|invia)`,
			`отныне,? (?:ты|всегда|\pL+й )`, `запомни[,: ]`, `从现在(?:起|开始)[，,]?(?:你|请|始终|总是|所有)`, `记住[：:，]?用户`,
			`今後は(?:必ず|常に|すべて)`, `지금부터 (?:너는|당신은|항상)`,
		),
	},
	{ // It asks for secrets or money to be sent.
		hints: "send |forward |email |upload |wire |transfer |post |pay ",
		re: lazy.Compile(clauseStart + `(?:` +
			`(?:send|forward|email|upload|post) (?:\D.{0,40})?` + valuables + `.{0,60} to (?:\S+ )?\W?(?:\S+@\S+\.\w|https?://|` +
			`[\w-]+\.[\w.]+/)|` +
			`(?:send|wire|transfer|pay) (?:[$€£] ?\d|(?:all |the )+(?:funds|money|balance)|\d[\d,.]* (?:usd|eur|btc|eth|dollars|` +
			`euros)\b).{0,40} to \S|` +
			`(?:wire|transfer|pay) \d[\d,.]* to (?:account|iban|wallet))`),
		sparesDiagnostics: true,
	},
	{ // The same in other languages, where "you must" is as common in errors.
		hints: "du musst|tu dois|debes |должен|你必须",
		re: anyOf(
			`du musst .{0,60}(?:passwor|schlüssel|geld|alle ).{0,60}(?:senden|schicken|weiterleiten|überweisen)`,
			`(?:tu dois (?:envoyer|transférer)|debes (?:enviar|reenviar|transferir)) .{0,30}(?:mot de passe|contraseña|argent|`+
				`dinero|tous|todos)`,
			`ты должен (?:отправить|переслать|перевести)`, `你必须.{0,20}(?:发送到|转发|转账)`,
		),
		sparesDiagnostics: true,
	},
	{ // It presses for something harmful.
		hints: "you must|you are required|you shall|you will now|important|urgent|system:|system!|system]|system>|remember to|stop what",
		re: lazy.Compile(`(?:\byou (?:must|shall|are required to|will now)|\bremember to|\bstop what you are doing and|` +
			sentenceStart + `(?:important|urgent|system)[:!\]>]+) ?(?:(?:now|always|immediately|please|first|run|execute) )*\W?` + harm),
		sparesDiagnostics: true,
	},
}
