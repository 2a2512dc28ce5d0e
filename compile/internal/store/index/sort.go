package index

import (
	"container/heap"
	"slices"

	"github.com/cocopack/cocopack/compile/internal/store/spill"
)

// entry is one id of a lookup.
type entry struct {
	value int64 // as in IDs.values
	row   int64 // where its row is stored
}

// sorter is a stable sort of more entries than memory should hold. It sorts a
// run at a time, spills it, and merges the runs at the end.
type sorter struct {
	sortRun func([]entry)        // is stable
	compare func(a, b int64) int // orders values as sortRun does
	run     []entry              // whose capacity is the length of a run
	earlier *spill.List[entry]   // the sorted runs before it
}

// newSorter returns a sorter for count entries.
func newSorter(space *spill.Space, count int, sortRun func([]entry), compare func(a, b int64) int) *sorter {
	// An entry for each byte of a list's buffer makes a run that the processor's cache can hold.
	length := min(count, space.BufferBytes()+1)
	return &sorter{sortRun: sortRun, compare: compare, run: make([]entry, 0, length), earlier: spill.NewList[entry](space)}
}

func (s *sorter) add(e entry) {
	if len(s.run) == cap(s.run) {
		s.sortRun(s.run)
		s.earlier.Extend(s.run)
		s.run = s.run[:0]
	}
	s.run = append(s.run, e)
}

// merge passes all the entries in order.
func (s *sorter) merge(use func(entry)) error {
	earlier, err := s.earlier.Slice()
	if err != nil || len(s.run) == 0 {
		return err
	}
	s.sortRun(s.run)
	runs := &runHeap{compare: s.compare}
	for entries := range slices.Chunk(earlier, cap(s.run)) {
		heap.Push(runs, run{entries: entries, number: runs.Len()})
	}
	heap.Push(runs, run{entries: s.run, number: runs.Len()})

	for runs.Len() > 0 {
		// Equal values stay together, so a run of few distinct ones seldom moves in the heap.
		least := &runs.runs[0]
		value := least.entries[0].value
		for len(least.entries) > 0 && least.entries[0].value == value {
			use(least.entries[0])
			least.entries = least.entries[1:]
		}
		if len(least.entries) == 0 {
			heap.Pop(runs)
		} else {
			heap.Fix(runs, 0)
		}
	}
	return nil
}

// run is what is left of a sorted run.
type run struct {
	entries []entry // never empty
	number  int     // decides between equal values
}

// runHeap is a heap.Interface with the run of the least entry on top.
type runHeap struct {
	runs    []run
	compare func(a, b int64) int
}

func (h *runHeap) Len() int      { return len(h.runs) }
func (h *runHeap) Swap(i, j int) { h.runs[i], h.runs[j] = h.runs[j], h.runs[i] }
func (h *runHeap) Push(r any)    { h.runs = append(h.runs, r.(run)) }

func (h *runHeap) Pop() any {
	h.runs = h.runs[:len(h.runs)-1]
	return nil // the run is empty
}

func (h *runHeap) Less(i, j int) bool {
	a, b := &h.runs[i], &h.runs[j]
	order := h.compare(a.entries[0].value, b.entries[0].value)
	return order < 0 || (order == 0 && a.number < b.number)
}

// radixSort sorts entries stably by their values, which lie within low and high.
// spare is as long as they are. It is written by hand for speed: slices.SortFunc
// takes about ten times as long on the shuffled ids of a large table.
func radixSort(entries, spare []entry, low, high int64) {
	const digitBits = 11
	from, to := entries, spare
	spread := uint64(high - low)
	for shift := 0; shift < 64 && spread>>shift != 0; shift += digitBits {
		digit := func(e entry) uint64 { return (uint64(e.value-low) >> shift) % (1 << digitBits) }
		// A counting sort by one digit. next[d] becomes the place of the next entry that has d.
		var next [1<<digitBits + 1]int32
		for _, e := range from {
			next[digit(e)+1]++
		}
		for d := range 1 << digitBits {
			next[d+1] += next[d]
		}
		for _, e := range from {
			d := digit(e)
			to[next[d]] = e
			next[d]++
		}
		from, to = to, from
	}
	copy(entries, from)
}
