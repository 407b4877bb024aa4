package gitfile

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"lcmd/internal/text/prose"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const reflogAction = "\tcommit (lcmd): "

func reflogLine(made entry, who object.Signature) string {
	subject, _, _ := strings.Cut(made.Message, "\n")
	return fmt.Sprintf("%s %s %s <%s> %d %s%s%s\n", made.parent, made.id, who.Name, who.Email,
		who.When.Unix(), who.When.Format("-0700"), reflogAction, prose.OneLine(subject))
}

// writeReflogs may be repeated. It adds nothing once the user has moved on,
// when the line would be out of order.
func (r *repository) writeReflogs(jn journal) error {
	if at, err := r.head(); err != nil || at != (head{jn.Branch, jn.Commit}) {
		return err
	}
	return errors.Join(
		r.appendReflog(filepath.Join(r.Common, "logs", jn.Branch), jn),
		r.appendReflog(filepath.Join(r.GitDir, "logs", "HEAD"), jn),
	)
}

func (r *repository) appendReflog(path string, jn journal) error {
	log, err := readOptional(path)
	isWanted := log != nil || jn.NewLogs
	if err != nil || !isWanted || bytes.Contains(log, []byte(jn.Reflog)) {
		return err
	}
	if err := r.disk.mkdir(filepath.Dir(path)); err != nil {
		return err
	}
	return appendSynced(path, []byte(jn.Reflog))
}

// loggedCommits returns our commits in HEAD's reflog, if there is one.
func (r *repository) loggedCommits() []plumbing.Hash {
	log, _ := readOptional(filepath.Join(r.GitDir, "logs", "HEAD"))
	var ids []plumbing.Hash
	for line := range bytes.Lines(log) {
		if !bytes.Contains(line, []byte(reflogAction)) {
			continue
		}
		if id, err := parseID(string(bytes.Fields(line)[1])); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
