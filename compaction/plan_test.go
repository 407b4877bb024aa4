package compaction

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lcmd/internal/sessionkey"
	"lcmd/internal/testkit"
	"lcmd/store"
)

var rewrite = flag.Bool("rewrite", false, "write the planner's choices into testdata/plans")

func defaults() Settings {
	return Settings{
		FreshTailCount: 64, LeafChunkTokens: 20000, LeafTargetTokens: 2400, CondensedTargetTokens: 2000,
		LeafFanout: 8, CondensedFanout: 4, HardFanout: 2, MaxDepth: 1, ContextThreshold: 0.75, MinBacklog: 4000,
	}
}

// TestPlans runs the cases in testdata/plans; README.txt there gives their form.
func TestPlans(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testkit.Root(), "testdata", "plans", "*.cases"))
	if err != nil || files == nil {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		testkit.Must(t, err)
		cases := strings.Split(strings.TrimSpace(string(data)), "\n\n")
		for i, text := range cases {
			input, want, _ := strings.Cut(text, "\n----")
			got := describePlan(t, input)
			cases[i] = input + "\n----\n" + got
			if got != strings.TrimSpace(want) && !*rewrite {
				t.Errorf("%s:\n%s\ngot:\n%s", filepath.Base(file), text, got)
			}
		}
		if *rewrite {
			testkit.Must(t, os.WriteFile(file, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644))
		}
	}
}

func parseNumber(t *testing.T, s string) int {
	n, err := strconv.Atoi(s)
	testkit.Must(t, err)
	return n
}

func parseItem(t *testing.T, text string, index int) store.Item {
	words := strings.Fields(text)
	role, size := words[0], parseNumber(t, words[1])
	if number, isSummary := strings.CutPrefix(role, "depth"); isSummary {
		depth := parseNumber(t, number)
		return store.Item{Ref: store.Ref{SummaryID: fmt.Sprint("s", index)}, Depth: depth, Weight: size, Covers: size * 8 << (2 * depth)}
	}
	role, asks := strings.CutSuffix(role, "?")
	calls := strings.Join(words[2:], "\n")
	return store.Item{Ref: store.Ref{MessageID: int64(index) + 1}, Role: role, Asks: asks, Weight: size, ToolCalls: calls}
}

func describePlan(t *testing.T, input string) string {
	number := func(s string) int { return parseNumber(t, s) }
	settings, window, snap := defaults(), builtinWindow, &store.Snapshot{}
	var earlier [][2]int64
	var adoptions []adoption
	for line := range strings.Lines(input) {
		words := strings.Fields(line)
		switch words[0] {
		case "#":
		case "set":
			reflect.ValueOf(&settings).Elem().FieldByName(words[1]).SetInt(int64(number(words[2])))
		case "window":
			window = number(words[1])
		case "earlier":
			earlier = append(earlier, [2]int64{int64(number(words[1])) + 1, int64(number(words[2])) + 1})
		case "prepared":
			start, end := number(words[1]), number(words[2])+1
			adoptions = append(adoptions, adoption{chunk: chunk{start, end, weight(snap.Items[start:end])}})
		default:
			_, list, _ := strings.Cut(line, " ")
			for range number(strings.TrimSuffix(words[0], "x")) {
				for text := range strings.SplitSeq(list, ",") {
					snap.Items = append(snap.Items, parseItem(t, text, len(snap.Items)))
				}
			}
		}
	}
	p := newPlan(snap, settings.limitsFor(snap, window), earlier, adoptions)
	lines := []string{fmt.Sprint("tail from ", p.tailStart)}
	for _, leaf := range p.leaves {
		becomes := strconv.Itoa(p.target(0, leaf.tokens))
		if p.leafNode(leaf).isAdopted {
			becomes = "adopted"
		}
		lines = append(lines, fmt.Sprintf("leaf %d..%d: %d -> %s", leaf.start, leaf.end-1, leaf.tokens, becomes))
	}
	prefix := p.prefix()
	for _, n := range prefix {
		if n.state == pending {
			n.state, n.tokens = written, p.target(0, n.sourceTokens)
		}
	}
	for group, ok := p.nextGroup(prefix); ok; group, ok = p.nextGroup(prefix) {
		n := group.node(prefix)
		n.state, n.tokens = written, n.target
		lines = append(lines, fmt.Sprintf("depth %d from %d at %d: %d -> %d", n.depth,
			group.end-group.start, group.start, group.tokens, n.tokens))
		prefix = slices.Replace(prefix, group.start, group.end, n)
	}
	return strings.Join(lines, "\n")
}

func TestReplanningKeepsTheChunksOfAnEarlierRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := defaults()
		settings.FreshTailCount, settings.MinBacklog = rapid.IntRange(0, 8).Draw(t, "tail"), 0
		settings.LeafChunkTokens = rapid.IntRange(100, 6000).Draw(t, "chunk")
		window := rapid.IntRange(2048, 16000).Draw(t, "window")
		var items []store.Item
		for i, weight := range rapid.SliceOfN(rapid.IntRange(0, 3000), 1, 120).Draw(t, "weights") {
			items = append(items, store.Item{Ref: store.Ref{MessageID: int64(i + 1)}, Role: store.RoleUser, Weight: weight})
		}
		evening := &store.Snapshot{Items: items[:rapid.IntRange(0, len(items)).Draw(t, "length")]}
		first := newPlan(evening, settings.limitsFor(evening, window), nil, nil)
		morning := &store.Snapshot{Items: items}
		second := newPlan(morning, settings.limitsFor(morning, window), first.bounds(), nil)
		if len(second.leaves) < len(first.leaves) || !slices.Equal(second.leaves[:len(first.leaves)], first.leaves) {
			t.Fatalf("chunks %v became %v", first.leaves, second.leaves)
		}
	})
}

func TestTheGraphDoesNotDependOnTheOrderInWhichAnswersArrive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := defaults().limitsFor(&store.Snapshot{}, builtinWindow)
		l.MaxDepth, l.PrefixTargetTokens = rapid.IntRange(-1, 3).Draw(t, "depth"), rapid.IntRange(1000, 40000).Draw(t, "target")
		sizes := rapid.SliceOfN(rapid.IntRange(100, 4000), 1, 90).Draw(t, "sizes")
		build := func(pick func(waiting int) int) (shape string) {
			var prefix []*node
			for i, size := range sizes {
				prefix = append(prefix, &node{state: pending, id: strconv.Itoa(i), target: size, covers: 8 * size})
			}
			for waiting := slices.Clone(prefix); len(waiting) > 0; {
				i := pick(len(waiting))
				waiting[i].state, waiting[i].tokens = written, waiting[i].target
				waiting = slices.Delete(waiting, i, i+1)
				for group, ok := l.nextGroup(prefix); ok; group, ok = l.nextGroup(prefix) {
					n := group.node(prefix)
					n.id = fmt.Sprint("(", prefix[group.start].id, " ", prefix[group.end-1].id, " ", n.target, ")")
					prefix, waiting = slices.Replace(prefix, group.start, group.end, n), append(waiting, n)
				}
			}
			for _, n := range prefix {
				shape += n.id + " "
			}
			return shape
		}
		inOrder := build(func(int) int { return 0 })
		if shuffled := build(func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "next") }); shuffled != inOrder {
			t.Fatalf("in order: %s\nshuffled: %s", inOrder, shuffled)
		}
	})
}

func TestOverrides(t *testing.T) {
	coder, err := sessionkey.ParsePattern("agent:coder:**")
	testkit.Must(t, err)
	settings := defaults()
	settings.Overrides = []Override{
		{Session: &coder, ContextThreshold: 0.5, FreshTailCount: 16, LeafChunkTokens: 8000},
		{DependsOnModel: true, ContextThreshold: 0.1, FreshTailCount: 32, LeafChunkTokens: 100},
	}
	for _, c := range []struct {
		key  string
		debt store.Debt
		want string
	}{
		{"agent:main:main", store.Debt{}, "64 20000 96000 20000"},
		{"agent:coder:main", store.Debt{}, "32 8000 64000 8000"},
		{"agent:main:main", store.Debt{Pending: true, TokenBudget: 32000, Threshold: 0.5, FreshTailCount: 100}, "100 20000 16000 8000"},
	} {
		l := settings.limitsFor(&store.Snapshot{Conversation: store.Conversation{SessionKey: c.key}, Debt: c.debt}, builtinWindow)
		if got := fmt.Sprint(l.FreshTailCount, l.LeafChunkTokens, l.thresholdTokens, l.PrefixTargetTokens); got != c.want {
			t.Errorf("%s with %+v: tail, chunk, threshold and prefix are %s, want %s", c.key, c.debt, got, c.want)
		}
	}
}
