// Package retryafter reads the wait that an HTTP server asks for.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// Of reads the header's seconds or date. A date is by the server's clock.
func Of(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	// What is no number gives 0, and too large a one gives infinity.
	if seconds, _ := strconv.ParseFloat(value, 64); seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return date.Sub(now)
	}
	return time.Until(date)
}
