package store_test

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"testing"

	"lcmd/internal/testkit"
	"lcmd/store"
)

// shiftOrdinals moves the rows from one ordinal on.
func shiftOrdinals(db *testkit.DB, from int, by int64) {
	db.Do(`UPDATE context_items SET ordinal = ordinal + (1 << 60) WHERE ordinal >= ?`, from)
	db.Do(`UPDATE context_items SET ordinal = ordinal - (1 << 60) + ? WHERE ordinal >= 1 << 60`, by)
}

func TestNegativeOrdinalsAreCompactedAndUndone(t *testing.T) {
	// Ordinal -1 falls on the first and last source of a leaf, inside one, in the tail, and nowhere.
	for _, first := range []int64{-1, -2, -4, -15, -900} {
		t.Run(fmt.Sprint(first), func(t *testing.T) {
			db := testkit.NewDB(t, "0.15")
			id := chat(db, "agent:main:main", 20)
			before, j := db.History(), openJournalled(t, db)
			shiftOrdinals(db, 0, first)
			j.night(id)
			db.Check(before)
			testkit.Must(t, j.undo(id))
			db.Check(before)
		})
	}
}

func TestAContextWithAnOrdinalOutOfRangeIsNotCompacted(t *testing.T) {
	for _, by := range []int64{1 << 51, 1 << 52, -1 << 52} {
		db := testkit.NewDB(t, "0.15")
		id := chat(db, "agent:main:main", 20)
		shiftOrdinals(db, 6, by)
		if _, err := open(t, db).Snapshot(t.Context(), store.Conversation{ID: id}); !errors.Is(err, store.ErrDamaged) {
			t.Errorf("moved by %d, it gives %v", by, err)
		}
	}
}

func TestUndoKeepsTheOrderOfAContextWithAnOrdinalOutOfRange(t *testing.T) {
	if bits.UintSize < 64 {
		t.Skip("such a row cannot be read")
	}
	db := testkit.NewDB(t, "0.15")
	id, j := chat(db, "agent:main:main", 20), openJournalled(t, db)
	j.night(id)
	shiftOrdinals(db, 1, 1<<51)
	want := db.History().Reachable(id)
	if err := j.undo(id); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("undo gives %v", err)
	}
	if got := db.History().Reachable(id); !slices.Equal(got, want) {
		t.Errorf("the context leads to %v, want %v", got, want)
	}
}
