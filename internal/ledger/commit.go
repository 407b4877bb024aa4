package ledger

import (
	"cmp"
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
)

// Commit is one that git reported.
type Commit struct {
	Origin
	// Hash is empty if git was told to be quiet.
	Hash, Subject string
	// Amends is set if it took the place of the commit before it.
	Amends bool
	// FormerHash is that commit's, by which others may know it.
	FormerHash string
	// IsInNewRepository is set if the same command made the repository, as experiments do.
	IsInNewRepository bool
}

const subjectTokens = 24

var (
	noCommit   = lazy.Compile(`(?i)nothing (?:added )?to commit|no changes added|\bfailed\b`)
	commitLine = lazy.Compile(`(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.*)$`)
)

// commitsOf reads the commits from a command's output, as one may be made before a later step fails.
func commitsOf(steps []step, result message.Passage) (commits []Commit) {
	at := slices.IndexFunc(steps, func(s step) bool { return s.isGit("commit", "cherry-pick", "revert") })
	if at < 0 {
		return nil
	}
	commit := Commit{Origin: OriginOf(result), Amends: slices.Contains(steps[at].words, "--amend")}
	commit.IsInNewRepository = slices.ContainsFunc(steps[:at], func(s step) bool { return s.isGit("init") })
	for _, match := range commitLine().FindAllStringSubmatch(result.Text, -1) {
		commit.Hash = strings.Clone(match[1])
		commit.Subject = clipOutput(match[2], subjectTokens)
		commits = append(commits, commit)
	}
	subject := steps[at].quietSubject()
	if commits != nil || subject == "" || !steps[at].hasWorked(result) {
		return commits
	}
	// A later step hides the status of a commit that git refused, or that a hook stopped.
	if !steps[at].decides && noCommit().MatchString(result.Text) && !strings.Contains(result.Text, subject) {
		return nil
	}
	commit.Subject = clip(subject, subjectTokens)
	return []Commit{commit}
}

func (s step) isGit(subcommands ...string) bool {
	if s.program() != "git" {
		return false
	}
	operands := s.operands()
	return len(operands) > 1 && slices.Contains(subcommands, operands[1])
}

// quietSubject returns the subject of a commit that prints nothing.
func (s step) quietSubject() string {
	isQuiet := slices.Contains(s.words, "--quiet") || s.hasOption('q')
	at := slices.IndexFunc(s.words, func(word string) bool { return isOption(word, 'm') })
	if !isQuiet || at < 0 || at+1 == len(s.words) {
		return ""
	}
	text := s.words[at+1]
	if strings.HasPrefix(text, "$(cat <<") {
		_, text, _ = strings.Cut(text, "\n")
	}
	return firstLine(text)
}

func (w *Work) addCommit(commit Commit) {
	if commit.Amends && commit.FormerHash == "" && len(w.Commits) > 0 {
		// Another program may have committed in between, so only the same subject proves it.
		if last := len(w.Commits) - 1; w.Commits[last].Subject == commit.Subject {
			commit.FormerHash = cmp.Or(w.Commits[last].FormerHash, w.Commits[last].Hash)
			w.Commits = w.Commits[:last]
		}
	}
	w.Commits = appendNewest(w.Commits, commit)
}
