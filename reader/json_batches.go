package reader

import (
	"context"
	"io"

	"github.com/cocopack/cocopack/internal/parallel"
)

// A long list, map or axis is written in batches of its elements, on all cores.
//
// Nothing in a pack says how long an element's JSON is, so the writer finds out:
// it writes a batch's worth by itself, and has workers take that many elements
// each for as long as their batches come out near the right size. A batch that
// fails or grows too large is thrown away, and the writer goes on by itself from
// its start. So only that one writer ever reports an error or meets a huge
// element, which it streams, or cuts into batches in turn.

const (
	batchBytes = 1 << 18
	// leeway is the factor by which a batch may be larger or smaller than intended.
	leeway = 8
	// mostThreads fill batches faster than one file takes them.
	mostThreads = 16
)

// batching says how a writer shares out its work. With the zero value it does not.
type batching struct {
	threads int
	size    int // in bytes of JSON
}

func (b batching) areUsed() bool { return b.threads > 1 }

// rangeWriter has w write the elements from one index up to another, each
// after its comma. Several run at once.
type rangeWriter func(w *jsonWriter, from, to int) error

// inBatches writes count elements.
func (e *jsonWriter) inBatches(count int, write rangeWriter) error {
	for next := 0; next < count; {
		before := e.written()
		end, err := e.oneBatch(next, count, write)
		if err != nil {
			return err
		}
		perBatch := end - next
		next = end
		wouldFit := e.written()-before <= e.batches.size*leeway/2
		if wouldFit && count-next > perBatch {
			if next, err = e.shareOut(next, count, perBatch, write); err != nil {
				return err
			}
		}
	}
	return nil
}

// oneBatch writes elements until they would fill a batch, and returns the index of the next.
func (e *jsonWriter) oneBatch(next, count int, write rangeWriter) (int, error) {
	full := e.written() + e.batches.size
	for step := 1; next < count && e.written() < full; step = min(2*step, itemsAtOnce) {
		end := min(next+step, count)
		if err := write(e, next, end); err != nil {
			return 0, err
		}
		next = end
	}
	return next, nil
}

// batch is a worker's result.
type batch struct {
	jsonWriter
	err error
}

// shareOut has workers write elements, and returns the index of the first that is left.
func (e *jsonWriter) shareOut(first, count, perBatch int, write rangeWriter) (next int, err error) {
	if err := e.flush(); err != nil {
		return 0, err
	}
	allowance := e.budget
	startOf := func(i int) int { return min(first+i*perBatch, count) }
	fill := func(i int, b *batch) {
		if b.buf == nil {
			b.buf = make([]byte, 0, 2*e.batches.size)
		}
		b.jsonWriter = jsonWriter{budget: allowance, out: noRoom{}, flushAt: e.batches.size * leeway, buf: b.buf[:0]}
		b.err = write(&b.jsonWriter, startOf(i), startOf(i+1))
	}
	next = first
	pass := func(i int, b *batch) error {
		spent := allowance - b.budget
		if b.err != nil || spent > e.budget {
			return parallel.ErrStop
		}
		e.budget -= spent
		next = startOf(i + 1)
		if err := e.send(b.buf); err != nil {
			return err
		}
		if len(b.buf) < e.batches.size/leeway {
			return parallel.ErrStop
		}
		return nil
	}
	batches := (count - first + perBatch - 1) / perBatch
	// A caller that wants to stop makes its io.Writer fail.
	err = parallel.Ordered(context.Background(), e.batches.threads, batches, fill, pass)
	return next, err
}

// noRoom fails a worker whose buffer is full.
type noRoom struct{}

func (noRoom) Write([]byte) (int, error) { return 0, io.ErrShortWrite }
