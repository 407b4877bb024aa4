//go:build cgo && sqlite_fts5

package sqlite

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
// Go moves a connection from thread to thread, and glibc would keep its megabytes
// in an arena for each. The setting must come before the runtime starts any.
__attribute__((constructor)) static void useOneArena(void) { mallopt(M_ARENA_MAX, 1); }
#endif
*/
import "C"

import (
	"errors"
	"net/url"

	"github.com/mattn/go-sqlite3"
)

const driverName = "sqlite3"

// database/sql never uses a connection from two goroutines at once.
var driverOptions = url.Values{"_mutex": {"no"}, "_stmt_cache_size": {"32"}}

func setCacheSize(query url.Values, size string) { query.Set("_cache_size", size) }

func primaryCode(err error) int {
	if e, ok := errors.AsType[sqlite3.Error](err); ok {
		return int(e.Code)
	}
	return 0
}
