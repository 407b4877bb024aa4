package compaction

import (
	"cmp"
	"slices"
	"time"

	"lcmd/internal/sessionkey"
	"lcmd/store"
)

// Settings shape a run. Those in the first group are lossless-claw's own.
type Settings struct {
	FreshTailCount int
	// FallBackToBuiltin has builtin write at once what no model could.
	FallBackToBuiltin bool
	// FreshTailMaxTokens, PrefixTargetTokens and MaxTokenBudget are 0 when unset.
	FreshTailMaxTokens, PrefixTargetTokens, MaxTokenBudget int
	LeafChunkTokens                                        int
	LeafTargetTokens, CondensedTargetTokens                int
	LeafFanout, CondensedFanout, HardFanout                int
	// MaxDepth limits routine condensation: 0 makes leaves only, and less means no limit.
	MaxDepth          int
	ContextThreshold  float64
	Overrides         []Override
	Ignore, Stateless []sessionkey.Pattern
	InjectedTags      []string
	Instructions      string
	Zone              *time.Location

	IdleAfter time.Duration
	// MinBacklog is the least raw text outside the fresh tail that is worth a summary.
	MinBacklog      int
	IncludeArchived bool
	// Only, if set, limits the run to the sessions that it matches.
	Only *sessionkey.Pattern
	// Selected are further conversations for such a run: those of projects, which hold such a session among others.
	Selected []int64
	// AsIfIdle, if set, limits a dry run to these conversations, and has it plan for them though they are in use.
	AsIfIdle []int64
	// Spared are conversations to leave alone, as Held or Damaged.
	Spared map[int64]Reason
}

// Override is one of lossless-claw's contextThresholdOverrides. A value of 0 is unset.
type Override struct {
	// Session is nil for a rule about all sessions.
	Session *sessionkey.Pattern
	// DependsOnModel marks a rule that also tests the agent's model, which only the gateway knows.
	DependsOnModel                  bool
	ContextThreshold                float64
	FreshTailCount, LeafChunkTokens int
}

const (
	// The gateway assumes this budget when its host names none.
	defaultTokenBudget = 128_000
	// A leaf's source is at least this large, so that a summary can be clearly smaller.
	smallestSource = 400
	// Room for our instructions and the model's chat template.
	promptOverhead = 500
)

// limits are the settings as they apply to one conversation and one model.
type limits struct {
	Settings
	thresholdTokens int
	// inputTokens and replyTokens are the most that one call can take and give.
	inputTokens, replyTokens int
}

// Budget is the most that the gateway puts into a conversation's prompt, as far as we can know.
func (s Settings) Budget(debt store.Debt) int {
	budget := cmp.Or(debt.TokenBudget, defaultTokenBudget)
	if s.MaxTokenBudget > 0 {
		budget = min(budget, s.MaxTokenBudget)
	}
	return budget
}

// GuessesBudget reports whether Budget is only what the gateway falls back to.
// It records a budget only once a context is over its threshold.
func (s Settings) GuessesBudget(debt store.Debt) bool {
	isCapped := s.MaxTokenBudget > 0 && s.MaxTokenBudget <= defaultTokenBudget
	return debt.TokenBudget == 0 && !isCapped
}

// limitsFor resolves the settings for a conversation and a context window.
func (s Settings) limitsFor(snap *store.Snapshot, window int) limits {
	l := limits{Settings: s}
	l.override(snap)
	l.thresholdTokens = int(l.ContextThreshold * float64(s.Budget(snap.Debt)))
	l.PrefixTargetTokens = cmp.Or(s.PrefixTargetTokens, max(s.CondensedTargetTokens, min(l.LeafChunkTokens, l.thresholdTokens/2)))
	if snap.Imported() {
		// The newest raw item is our proof that later messages were not removed by /new.
		l.FreshTailCount = max(l.FreshTailCount, 1)
	}

	l.replyTokens = min(2*max(s.LeafTargetTokens, s.CondensedTargetTokens, smallestCondensedTarget), window/4)
	// Real tokenizers count more than the estimate on code and logs.
	l.inputTokens = max((window-l.replyTokens-promptOverhead-len(s.Instructions)/3)*4/5, smallestSource)
	if l.inputTokens < l.LeafChunkTokens {
		// Smaller chunks get smaller summaries, so that the context ends up the same size.
		l.LeafTargetTokens = l.LeafTargetTokens * l.inputTokens / l.LeafChunkTokens
	}
	return l
}

// override applies the first rule that surely holds. Of the rules that may
// hold, and the one that the gateway recorded, the longest tail is kept raw.
func (l *limits) override(snap *store.Snapshot) {
	rules := slices.DeleteFunc(slices.Clone(l.Overrides), func(o Override) bool {
		return o.Session != nil && !o.Session.Matches(snap.SessionKey)
	})
	tail := l.FreshTailCount
	if i := slices.IndexFunc(rules, func(o Override) bool { return !o.DependsOnModel }); i >= 0 {
		l.ContextThreshold = rules[i].ContextThreshold
		l.FreshTailCount = cmp.Or(rules[i].FreshTailCount, tail)
		l.LeafChunkTokens = cmp.Or(rules[i].LeafChunkTokens, l.LeafChunkTokens)
	}
	for _, o := range rules {
		if o.DependsOnModel {
			l.FreshTailCount = max(l.FreshTailCount, cmp.Or(o.FreshTailCount, tail))
		}
	}
	l.FreshTailCount = max(l.FreshTailCount, snap.Debt.FreshTailCount)
	if snap.Debt.Pending {
		l.ContextThreshold = cmp.Or(snap.Debt.Threshold, l.ContextThreshold)
		l.LeafChunkTokens = cmp.Or(snap.Debt.LeafChunkTokens, l.LeafChunkTokens)
	}
}

// lossless-claw's floors for the length that it asks for.
const (
	smallestLeafTarget      = 192
	smallestCondensedTarget = 512
)

// target is the length to ask for in a summary of the given depth.
func (l limits) target(depth, sourceTokens int) int {
	if depth == 0 {
		return min(max(smallestLeafTarget, min(l.LeafTargetTokens, sourceTokens*35/100)), sourceTokens/2)
	}
	return min(max(smallestCondensedTarget, l.CondensedTargetTokens), sourceTokens/2)
}
