package index

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/cocopack/cocopack/compile/internal/store/spill"
	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/schema"
)

// Keys returns the members of an object sorted by key.
func Keys(space *spill.Space, object tape.Value) (packfile.Lookup, error) {
	var keys IDs
	for members := object.Content(); len(members) > 0; members = members.Next().Next() {
		keys.Add(members)
	}
	return lookup(space, &keys, sameRow, 0)
}

// sameRow is the stored row of a table that keeps its source order.
func sameRow(i int) int { return i }

// selection is the ids of the rows that are stored at firstRow or later.
type selection struct {
	*IDs
	storedRow func(int) int
	firstRow  int
}

// each passes the entries of one class, in source order.
func (s selection) each(wanted class, use func(entry)) {
	for i, class := range s.classes {
		if class != wanted {
			continue
		}
		if row := s.storedRow(i); row >= s.firstRow {
			use(entry{value: s.values[i], row: int64(row)})
		}
	}
}

// lookup sorts the ids of the rows that are stored at firstRow or later.
func lookup(space *spill.Space, ids *IDs, storedRow func(int) int, firstRow int) (packfile.Lookup, error) {
	selected := selection{IDs: ids, storedRow: storedRow, firstRow: firstRow}
	if firstRow == len(ids.values) {
		selected.IDs = &IDs{} // spares the passes that would find nothing
	}
	var l packfile.Lookup
	var integersErr, keysErr, rowsErr error
	rows := newPositions(space, len(ids.values))
	l.Integers, integersErr = sortIntegers(space, selected, rows)
	l.Keys, l.KeyOffsets, keysErr = sortKeys(space, selected, rows)
	l.Rows, rowsErr = rows.buffer()
	return l, cmp.Or(integersErr, keysErr, rowsErr)
}

// sortIntegers returns the integer ids in order, and adds the row of each to rows.
func sortIntegers(space *spill.Space, ids selection, rows *integers) (*packfile.Buffer, error) {
	count := 0
	isSorted := true
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	ids.each(integer, func(e entry) {
		count++
		if e.value < high {
			isSorted = false
		}
		low = min(low, e.value)
		high = max(high, e.value)
	})

	values := newIntegers(space, packfile.NarrowestElement(low, high))
	write := func(e entry) {
		values.add(e.value)
		rows.add(e.row)
	}
	if isSorted {
		ids.each(integer, write)
		return values.buffer()
	}
	var spare []entry
	sortRun := func(run []entry) {
		spare = slices.Grow(spare[:0], len(run))
		radixSort(run, spare[:len(run)], low, high)
	}
	sorter := newSorter(space, count, sortRun, cmp.Compare[int64])
	ids.each(integer, sorter.add)
	if err := sorter.merge(write); err != nil {
		return nil, err
	}
	return values.buffer()
}

// sortKeys returns the other ids in order, and adds the row of each to rows.
func sortKeys(space *spill.Space, ids selection, rows *integers) (keys, offsets *packfile.Buffer, err error) {
	count, size := 0, 0
	ids.each(keyed, func(e entry) {
		count++
		size += len(ids.keyAt(e.value))
	})

	// The places of equal keys are in source order.
	compare := func(a, b int64) int { return cmp.Or(bytes.Compare(ids.keyAt(a), ids.keyAt(b)), cmp.Compare(a, b)) }
	sortRun := func(run []entry) {
		slices.SortFunc(run, func(a, b entry) int { return compare(a.value, b.value) })
	}
	sorter := newSorter(space, count, sortRun, compare)
	ids.each(keyed, sorter.add)

	text := spill.NewList[byte](space)
	ends := newPositions(space, size)
	ends.add(0)
	mergeErr := sorter.merge(func(e entry) {
		text.Extend(ids.keyAt(e.value))
		ends.add(int64(text.Len()))
		rows.add(e.row)
	})
	keys, keysErr := filledBuffer(schema.ElementUint8, text)
	offsets, offsetsErr := ends.buffer()
	return keys, offsets, cmp.Or(mergeErr, keysErr, offsetsErr)
}
