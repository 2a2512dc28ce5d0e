package rows

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"

	"github.com/cocopack/cocopack/compile/internal/store/spill"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/parallel"
)

// Sequence is the rows of a table in the order in which they will be stored.
// It lasts until the store is discarded.
type Sequence struct {
	offsets []int64  // in the scratch file
	sizes   []uint32 // in bytes
	file    io.ReaderAt
	mapped  []byte // the file, if the rows are not one after another there
}

// InSourceOrder returns the rows as they were appended. No more may follow.
func (t *Table) InSourceOrder() (Sequence, error) {
	offsets, offsetsErr := t.offsets.Slice()
	sizes, sizesErr := t.sizes.Slice()
	return Sequence{offsets: offsets, sizes: sizes, file: t.store.scratch}, cmp.Or(offsetsErr, sizesErr)
}

// InOrder returns the rows with row i of the source at stored[i]. It is for
// one table of a store, once all are complete, and that table gives up its rows.
func (t *Table) InOrder(ctx context.Context, stored []int32, sorting Sorting, threads int) (Sequence, error) {
	source, err := t.InSourceOrder()
	if err != nil || len(stored) == 0 {
		return source, err
	}
	start, end := source.extent(0, len(stored))
	if sorting.isNeeded(t.store.scratch.File, end-start) {
		source.offsets, err = t.store.sortRuns(ctx, source, stored, sorting.RunBytes, threads)
		if err != nil {
			return Sequence{}, err
		}
	}

	// Only now, since Windows need not show later writes in a mapping.
	t.store.mapping, err = spill.Map(t.store.scratch, t.store.size)
	if err != nil {
		return Sequence{}, err
	}
	moved := Sequence{mapped: t.store.mapping.Data}
	err = parallel.All(threads,
		func() (err error) {
			moved.offsets, err = spill.Permute(t.store.Space, source.offsets, stored)
			return err
		},
		func() (err error) {
			moved.sizes, err = spill.Permute(t.store.Space, source.sizes, stored)
			return err
		},
	)
	return moved, err
}

// extent returns where some rows that have not moved start and end in the file.
func (s Sequence) extent(start, stop int) (from, to int64) {
	return s.offsets[start], s.offsets[stop-1] + int64(s.sizes[stop-1])
}

// Cut returns the bounds of consecutive chunks of about chunkBytes each.
func (s Sequence) Cut(chunkBytes int64) (bounds []int) {
	filled := chunkBytes // so that the first row starts a chunk
	for i, size := range s.sizes {
		if filled >= chunkBytes {
			bounds = append(bounds, i)
			filled = 0
		}
		filled += int64(size)
	}
	return append(bounds, len(s.sizes))
}

// Read returns the tape of some rows in the memory of buffer. Rows that have
// moved are gathered from the file's mapping. The others are read, which keeps
// them out of the process's memory.
func (s Sequence) Read(buffer []byte, start, stop int) ([]byte, error) {
	buffer = buffer[:0]
	if s.mapped != nil {
		err := packfile.Guard(func() error {
			buffer = s.gather(buffer, start, stop)
			return nil
		})
		return buffer, err
	}
	from, to := s.extent(start, stop)
	buffer = slices.Grow(buffer, int(to-from))[:to-from]
	_, err := s.file.ReadAt(buffer, from)
	return buffer, err
}

// gather appends rows that lie all over the mapping. Copying one after another
// would wait for each cache miss in turn, so it first touches a few rows in a
// tight loop, where the misses overlap.
func (s Sequence) gather(buffer []byte, start, stop int) []byte {
	const rowsAtOnce = 32
	const cacheLine = 64
	var sum byte
	for ; start < stop; start += rowsAtOnce {
		offsets := s.offsets[start:min(start+rowsAtOnce, stop)]
		sizes := s.sizes[start:]
		for i, offset := range offsets {
			row := s.mapped[offset:][:sizes[i]]
			last := len(row) - 1
			sum += row[0] + row[min(cacheLine, last)] + row[min(2*cacheLine, last)] + row[min(3*cacheLine, last)] + row[last]
		}
		for i, offset := range offsets {
			buffer = append(buffer, s.mapped[offset:][:sizes[i]]...)
		}
	}
	runtime.KeepAlive(sum) // or the touches would be optimised away
	return buffer
}
