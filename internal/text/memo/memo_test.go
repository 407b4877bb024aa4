package memo

import (
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestARepeatedWordIsComputedOnce(t *testing.T) {
	calls := 0
	upper := Of(func(word string) string {
		calls++
		return strings.ToUpper(word)
	})
	if first, second := upper("port"), upper("port"); first != "PORT" || second != "PORT" || calls != 1 {
		t.Errorf("got %q and %q in %d calls", first, second, calls)
	}
}

func TestWordsThatShareAPlaceKeepTheirOwnResults(t *testing.T) {
	doubled := Of(func(word string) string { return word + word })
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for n := range 3 * places {
				word := strconv.Itoa(n) + strings.Repeat("x", n%(2*longestWord))
				if got := doubled(word); got != word+word {
					t.Errorf("%q gave %q", word, got)
					return
				}
			}
		})
	}
	group.Wait()
}
