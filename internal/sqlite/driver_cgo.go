//go:build cgo && sqlite_fts5

package sqlite

import (
	"errors"
	"net/url"

	"github.com/mattn/go-sqlite3"
)

const driverName = "sqlite3"

// IndexBytesPerTx is the text that FTS5 indexes twice over in tens of milliseconds.
const IndexBytesPerTx = 96 << 10

// database/sql never uses a connection from two goroutines at once.
var driverOptions = url.Values{"_mutex": {"no"}, "_stmt_cache_size": {"32"}}

func setCacheSize(query url.Values, size string) { query.Set("_cache_size", size) }

func primaryCode(err error) int {
	if e, ok := errors.AsType[sqlite3.Error](err); ok {
		return int(e.Code)
	}
	return 0
}
