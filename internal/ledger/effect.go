package ledger

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
)

// hasEffect holds for a step that the agent must know of to go on, and would be wrong to repeat.
func (s step) hasEffect() bool {
	if !s.works() || s.onlyPretends() || slices.ContainsFunc(s.operands(), isReadingWord) {
		return false
	}
	return s.publishes() || s.writesOverHTTP() || s.movesTheWork() || s.changesPackages()
}

// publishingWords, as a program's subcommand, say that others will see the effect.
var publishingWords = strings.Fields("push publish deploy release merge create apply restart migrate upload comment close")

func (s step) publishes() bool {
	const subcommands = 2
	operands := s.operands()
	if s.program() == "git" {
		operands = operands[:min(len(operands), subcommands)]
	}
	return slices.ContainsFunc(operands[:min(len(operands), 1+subcommands)], func(word string) bool {
		return slices.Contains(publishingWords, strings.TrimSuffix(word, ".sh"))
	})
}

// movesTheWork holds for a step after which the working tree is on another branch or commit, or has its changes put away.
func (s step) movesTheWork() bool {
	switch {
	case s.isGit("checkout"):
		return !slices.Contains(s.words, "--")
	case s.isGit("stash"):
		return !slices.Contains(s.words, "show")
	case s.isGit("reset"):
		return s.hasAnyOf([]string{"--hard", "--soft"})
	}
	return s.isGit("switch", "rebase", "pull") || strings.HasPrefix(s.String(), "gh pr checkout ")
}

// changesPackages holds for "npm install left-pad", and not for an "npm install" that names nothing.
func (s step) changesPackages() bool {
	operands := s.operands()
	return s.program() != "git" && len(operands) > 2 && slices.Contains([]string{"install", "uninstall", "add"}, operands[1])
}

var (
	// bodyOptions are those with which a client sends data, and so posts unless it is given another method.
	bodyOptions = map[string][]string{
		"curl": strings.Fields("-d --data --data-raw --data-binary --data-urlencode --json -F --form -T --upload-file"),
		"gh":   strings.Fields("-f -F --field --raw-field --input"),
	}
	methodOption = lazy.Compile(`(?i) (?:-X|--request|--method)[ =]?([a-z]+)`)
)

// writesOverHTTP holds for a request by curl or `gh api` that does more than fetch.
func (s step) writesOverHTTP() bool {
	isClient := s.program() == "curl" || s.program() == "gh" && slices.Index(s.words, "api") == 1
	if !isClient || slices.Contains(s.words, "-G") || slices.Contains(s.words, "--get") {
		return false
	}
	line := s.String()
	if strings.Contains(line, "graphql") {
		return strings.Contains(line, "mutation") // a query is posted too
	}
	if method := firstGroup(methodOption().FindStringSubmatch(line)); method != "" {
		return slices.Contains([]string{"POST", "PUT", "PATCH", "DELETE"}, strings.ToUpper(method))
	}
	return s.hasAnyOf(bodyOptions[s.program()])
}
