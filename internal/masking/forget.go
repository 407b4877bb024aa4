package masking

import (
	"errors"
	"io/fs"
	"os"
)

// Forget drops the saved findings of a conversation whose stored text has changed, so that it is searched again.
func (c *Cache) Forget(database string, conversation int64) error {
	err := os.Remove(c.path(database, conversation))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
