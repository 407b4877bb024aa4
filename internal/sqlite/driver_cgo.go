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

// The driver links SQLite, but offers neither its header nor these settings.
typedef struct sqlite3 sqlite3;
int sqlite3_config(int option, ...);
int sqlite3_db_config(sqlite3 *db, int option, ...);
int sqlite3_auto_extension(void (*start)(void));
enum { SQLITE_CONFIG_MEMSTATUS = 9, SQLITE_DBCONFIG_ENABLE_QPSG = 1007 };

// A plan that may depend on the parameters is made again for each use, cached or not.
static int keepPlans(sqlite3 *db, char **error, const void *api) {
	return sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
}

// Both only save time, so a failure is of no concern. Counting memory takes a lock for each allocation.
static void tune(void) {
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	sqlite3_auto_extension((void (*)(void))keepPlans);
}
*/
import "C"

import (
	"errors"
	"net/url"

	"github.com/mattn/go-sqlite3"
)

func init() { C.tune() }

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
