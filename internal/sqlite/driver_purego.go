//go:build !(cgo && sqlite_fts5)

package sqlite

import (
	"errors"
	"net/url"

	"modernc.org/sqlite"
)

const driverName = "sqlite"

// IndexBytesPerTx is the text that FTS5 indexes twice over in tens of milliseconds.
const IndexBytesPerTx = 56 << 10

var driverOptions url.Values

func setCacheSize(query url.Values, size string) { query.Add("_pragma", "cache_size("+size+")") }

func primaryCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}
