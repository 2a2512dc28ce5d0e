package index

import "math"

// denseSpread is how many times their number the integer ids may span, and
// still be found in an array. That takes no more memory than a map would.
const denseSpread = 8

// finder maps an id to the first row that has it.
type finder struct {
	missing int32 // what is found for an id that no row has

	// Integers are in dense, at their distance from low, or else in sparse.
	low    int64
	dense  []int32
	sparse map[int64]int32
	keys   map[string]int32
}

func newFinder(ids *IDs, missing int32) *finder {
	f := &finder{missing: missing, keys: map[string]int32{}}
	count := 0
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for row, class := range ids.classes {
		if class == integer {
			count++
			low = min(low, ids.values[row])
			high = max(high, ids.values[row])
		}
	}
	if spread := uint64(high - low); spread < denseSpread*uint64(count) {
		f.low = low
		f.dense = make([]int32, spread+1)
		for i := range f.dense {
			f.dense[i] = missing
		}
	} else {
		f.sparse = make(map[int64]int32, count)
	}

	// Backwards, so that the first row with an id is the one that stays.
	for row := len(ids.values) - 1; row >= 0; row-- {
		switch class := ids.classes[row]; {
		case class == keyed:
			f.keys[string(ids.key(row))] = int32(row)
		case class == integer && f.dense != nil:
			f.dense[ids.values[row]-low] = int32(row)
		case class == integer:
			f.sparse[ids.values[row]] = int32(row)
		}
	}
	return f
}

// find returns the first row that has the same id as a row of ids.
func (f *finder) find(ids *IDs, row int) int32 {
	var found int32
	var ok bool
	switch ids.classes[row] {
	case integer:
		if at := uint64(ids.values[row] - f.low); at < uint64(len(f.dense)) {
			return f.dense[at]
		}
		found, ok = f.sparse[ids.values[row]]
	case keyed:
		found, ok = f.keys[string(ids.key(row))]
	}
	if !ok {
		return f.missing
	}
	return found
}
