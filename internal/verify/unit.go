package verify

import (
	"cmp"
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
)

// measure is a number with what it measures, such as 15 of size.
type measure struct{ number, dimension string }

type unit struct{ name, dimension string }

// units has, for each spelling, its unit's first one.
var units = func() map[string]unit {
	all := map[string]unit{}
	for dimension, list := range map[string]string{
		"size":  "kb,kib,kilobyte mb,mib,megabyte gb,gib,gigabyte tb,tib,terabyte",
		"money": "$,usd,dollar €,eur,euro £,gbp,pound chf,franc ¥,jpy,yen,cny,yuan",
		"time":  "ms,millisecond s,sec,second min,minute h,hr,hour d,day week month year",
		"mass":  "mcg,microgram mg,milligram g,gram kg,kilogram",
	} {
		for spellings := range strings.FieldsSeq(list) {
			name, _, _ := strings.Cut(spellings, ",")
			for spelling := range strings.SplitSeq(spellings, ",") {
				all[spelling] = unit{name, dimension}
			}
		}
	}
	return all
}()

var quantity = lazy.Compile(`([$€£¥]) ?(\d+(?:[,.]\d+)*)|` +
	`\b(\d+(?:[,.]\d+)*|` + strings.Join(numberWords, "|") + `)[ -]?([$€£¥]|[a-z]+)`)

func unitsIn(lower string) map[measure][]string {
	found := map[measure][]string{}
	for _, m := range quantity().FindAllStringSubmatch(lower, -1) {
		u := cmp.Or(units[m[1]+m[4]], units[strings.TrimSuffix(m[4], "s")])
		if u.name != "" {
			key := measure{inDigits(m[2] + m[3]), u.dimension}
			found[key] = append(found[key], u.name)
		}
	}
	return found
}

// changesUnit reports whether a sentence has 15 TB where the source has only 15 GB.
func (e *evidence) changesUnit(lower string) bool {
	measures := unitsIn(lower)
	if len(measures) == 0 || e.find(lower, 0) != none {
		return false
	}
	for key, names := range measures {
		known := e.units()[key]
		if known != nil && slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) }) {
			return true
		}
	}
	return false
}
