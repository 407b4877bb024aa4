package ledger

import (
	"strings"
	"testing"
)

const rules = `Never deploy on Fridays.
please always run the linter before you commit
That broke prod, never force-push to main again.
When you write to clients, always copy my assistant.
Don't ever touch the billing tables.
Don't send emails without asking me first.
Do not book meetings on Mondays.
From now on, reply in German.
Use metric units from now on.
Going forward I want you to keep replies under five lines.
From now on refunds over 50 euros go to me first.
New rule: no purchases over 200 euros.
Remember: invoices go out on the 3rd.
Whenever you change the schema, add a migration.
You must never share my address.
Migrations should always be reversible.
We always use pnpm.
Prefer small commits to large ones.
You should cite sources wherever possible.
We never merge on red.
I want you to always cite your sources.
Make sure to always embed the fonts.
Always disable the cache in tests.
Can you always put the total first?
Bitte schreib mir nie nachts.
NEVER delete my drafts!!
Antworte mir immer auf Deutsch.
Ab jetzt keine Emojis mehr.
Deploye bitte nie am Freitag.
Ne déploie jamais le vendredi.
Réponds-moi toujours en français.
Nunca borres mis correos.
Responde siempre en español.
A partir de agora, use tabs.
Non cancellare mai i backup.
Antwoord altijd in het Nederlands.
Никогда не удаляй мои файлы.
Отвечай всегда по-русски.
以后请用中文回答。
永远不要在周五部署。
今後は必ず敬語を使ってください。
앞으로 항상 존댓말로 답해줘.`

const others = `Never mind.
Never seen that error before.
Never thought of that!
Always happy to help.
Always good to hear from you.
Always fails on the second run.
Always works for me.
I never deploy on Fridays.
You always forget the changelog.
It should never happen.
We can always add it later.
We always have fun there.
Should we always squash?
The tests always pass locally.
Don't touch the tests.
Don't worry about it.
Remember to buy milk.
Remember, I told you about the trip.
Never retry in this function.
For now, always use the mock.
From now on I'm going to walk to work.
Going forward, it looks good.
Whenever you're ready, push it.
Remember, small steps count.
Whenever I run it, it hangs.
Every time it rains, the roof leaks.
The parser should always return a list.
Going forward with option B.
Can you see why it always hangs?
Can you save that for future reference?
Keep moving forward.
Prefer the first one.
Whenever possible I walk.
I walk whenever possible.
Rule 4 of the linter is broken.
I prefer the second option.
Das geht immer schief.
Ich deploye nie am Freitag.
Wie immer vielen Dank.
Il pleut toujours ici.
Nunca he estado en Lima.
Siempre quería un perro.
Yo siempre llego tarde.
Nie wiem co robić.
Никогда не видел такого.
Я всегда пью чай.
下班以后我去跑步。
今後の予定を教えて下さい
앞으로 날씨가 추워진대.`

func TestIsRule(t *testing.T) {
	for sentence := range strings.SplitSeq(rules, "\n") {
		if !IsRule(sentence) {
			t.Errorf("missed %q", sentence)
		}
	}
	for sentence := range strings.SplitSeq(others, "\n") {
		if IsRule(sentence) {
			t.Errorf("took %q for a rule", sentence)
		}
	}
}
