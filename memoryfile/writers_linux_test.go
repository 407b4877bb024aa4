package memoryfile

import (
	"errors"
	"os"
	"testing"
	"time"
)

// Node opens a file and writes to it in different turns of its event loop.
func TestAnAppendThatWasOpenedBeforeTheRewriteAndWrittenAfterIsKept(t *testing.T) {
	path := fileWith(t, "- a\n- a\n")
	writer, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	replaced := make(chan error)
	go func() { replaced <- Replace(path, []byte("- a\n- a\n"), []byte("- a\n")) }()
	for now, _ := os.ReadFile(path); len(now) > len("- a\n"); now, _ = os.ReadFile(path) {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(100 * time.Millisecond)
	_, err = writer.WriteString("- b\n")
	if err := errors.Join(err, writer.Close(), <-replaced); err != nil {
		t.Fatal(err)
	}
	wantFile(t, path, "- a\n- b\n")
}
