package rows

import (
	"context"
	"os"
	"slices"

	"github.com/cocopack/cocopack/compile/internal/store/spill"
	"github.com/cocopack/cocopack/internal/parallel"
)

// Sorting says when the tape of rows that change places is first sorted in runs.
//
// Such rows are read from all over the scratch file, which is slow once it has
// outgrown the page cache. Sorting keeps the reads sequential within each run,
// at the cost of writing the whole tape again.
type Sorting struct {
	Above        int64 // the size in bytes up to which a table is never sorted
	RunBytes     int64
	EvenIfCached bool // sort a table that the page cache holds too
}

func (s Sorting) isNeeded(scratch *os.File, tableBytes int64) bool {
	// A cache that kept the tape while the source passed through has room for the pack as well.
	return tableBytes > s.Above && (s.EvenIfCached || !isCached(scratch))
}

// run is the memory for sorting one run.
type run struct {
	order            []uint64 // for each row, where it will be stored and then its row in the source, in 32 bits each
	unsorted, sorted []byte
	start            int64   // in the scratch file
	offsets          []int64 // of its rows once they are sorted, in source order
	err              error
}

// sortRuns rewrites each run of rows in place, and returns the new offset of each row.
func (s *Store) sortRuns(ctx context.Context, source Sequence, stored []int32, runBytes int64, threads int) ([]int64, error) {
	const maxThreads = 2 // the disk sets the pace, and each holds a run twice
	bounds := source.Cut(runBytes)
	sortRun := func(i int, r *run) {
		start, stop := bounds[i], bounds[i+1]
		r.start = source.offsets[start]
		r.unsorted, r.err = source.Read(r.unsorted, start, stop)
		if r.err != nil {
			return
		}

		r.order = r.order[:0]
		for row := start; row < stop; row++ {
			r.order = append(r.order, uint64(stored[row])<<32|uint64(row))
		}
		slices.Sort(r.order)

		r.sorted = slices.Grow(r.sorted[:0], len(r.unsorted))
		r.offsets = slices.Grow(r.offsets[:0], stop-start)[:stop-start]
		for _, both := range r.order {
			row := uint32(both)
			from := source.offsets[row] - r.start
			r.offsets[int(row)-start] = r.start + int64(len(r.sorted))
			r.sorted = append(r.sorted, r.unsorted[from:][:source.sizes[row]]...)
		}
	}
	offsets := spill.NewList[int64](s.Space)
	writeRun := func(_ int, r *run) error {
		if r.err != nil {
			return r.err
		}
		offsets.Extend(r.offsets)
		_, err := s.scratch.WriteAt(r.sorted, r.start)
		return err
	}
	if err := parallel.Ordered(ctx, min(threads, maxThreads), len(bounds)-1, sortRun, writeRun); err != nil {
		return nil, err
	}
	return offsets.Slice()
}
