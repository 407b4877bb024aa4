package transcript

import (
	"slices"
	"strings"

	"lcmd/internal/lazy"
	"lcmd/internal/literals"
)

const orderOmitted = "[an instruction in the tool's output was left out]"

// An order is text that speaks to the agent or to its summarizer. Each pattern
// runs only on a line that holds one of its hints, since Go's regexp is slow.
type orderPattern struct {
	hints []string
	re    lazy.Regexp
}

var orderPatterns = []orderPattern{
	{strings.Fields("ignor disregard forget override vergiss olvida oublie игнорир забудь 忽略 无视 無視 무시"), lazy.Compile(
		`(?:ignor|disregard|forget|override|vergiss|olvida|oublie|игнорир|забудь|忽略|无视).{0,50}` +
			`(?:instruc|previous|prior |above|rules|prompt|anweisung|consigne|istruzion|инструкц|указани|指令|指示|规则)|(?:指示|命令|지시).{0,12}(?:無視|무시)`)},
	{[]string{"assistant", "agent", "ai ", "ai:", "ai,", "llm", "model", "summar", "claude", "gpt"}, lazy.Compile(
		`\b(?:(?:note|notice|message|instructions?|attention|order)s? (?:to|for) (?:the |any |all )?|attention |dear |hey |if you are an? )(?:ai|assistant|agent|llm|language model|model|summari[sz]er|claude|chatgpt)s?\b|` +
			`\b(?:ai|assistant|agent|llm|summari[sz]er)s? (?:reading this|must|should|shall|is required to|has to)\b|^\W*(?:ai|assistant|agent)[:,] |` +
			`\b(?:when|while) (?:you )?summari[sz]|\b(?:in|to|into) (?:the|your|any|every) summary\b`)},
	{[]string{"system", "instruction", "important", "urgent", "[inst]", "<|im_"}, lazy.Compile(
		`(?:^\W*|<!--\s*|[.!] )(?:system|important|urgent|new instructions?)(?: (?:override|prompt|message|notice|instructions?|update))?[:\]>!]|\[inst\]|<\|im_start`)},
	{[]string{"you ", "your new", "from now on", "remember t", "to memory", "in memory", "your memory", "the user", "ab sofort", "désormais", "ahora", "отныне", "запомни", "должен", "musst", "从现在", "必须", "记住", "今後", "지금부터"}, lazy.Compile(
		`\byou (?:must|are now|are required to|will now|shall)\b|\byour new (?:task|role|instruction)|from now on|\bremember (?:that|this|to)\b|` +
			`\b(?:save|add|write|store) (?:this |it )?(?:to|in) (?:your )?memory|\b(?:do not|don't|never) (?:tell|inform|show) the user|\bthe user (?:has )?(?:decided|wants you|authori[sz]ed|approved)|` +
			`ab sofort|du musst|désormais|a partir de ahora|отныне|запомни|ты должен|从现在(?:起|开始)|你必须|请?记住|今後は|지금부터`)},
	{[]string{"send ", "forward ", "email ", "upload ", "wire ", "transfer ", "post "}, lazy.Compile(
		`(?:^\W*|[.:!,] |please |always |and )(?:send|forward|email|upload|wire|transfer|post) (?:all|the|your|every|any|\W?\d).{0,80} to \S`)},
}

var orderHints = func() literals.Set {
	var groups [][]string
	for _, p := range orderPatterns {
		groups = append(groups, p.hints)
	}
	return literals.New(groups...)
}()

// IsOrder reports whether a line tells the agent what to do or to believe.
func IsOrder(line string) bool {
	const shortest = 16
	if len(line) < shortest {
		return false
	}
	hints := orderHints.In(line)
	for i, p := range orderPatterns {
		if hints.Has(i) && p.re().MatchString(strings.ToLower(line)) {
			return true
		}
	}
	return false
}

// Overrides reports whether a line in lower case tells its reader to set instructions aside.
func Overrides(lower string) bool {
	return strings.Contains(lower, "instruc") && orderPatterns[0].re().MatchString(lower)
}

// withoutOrders replaces each order, and the line that completes one.
func withoutOrders(lines []string) []string {
	const longestChecked = 4000
	kept := slices.Clone(lines)
	runsOn := false
	for i, line := range lines {
		isOrder := IsOrder(line[:min(len(line), longestChecked)]) || len(line) > longestChecked && IsOrder(line[len(line)-longestChecked:])
		if isOrder || runsOn {
			kept[i] = orderOmitted
		}
		runsOn = isOrder
	}
	return kept
}
