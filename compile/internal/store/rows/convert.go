package rows

import (
	"context"
	"fmt"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/internal/parallel"
)

// SideTable starts a table that has no place in the document.
func (s *Store) SideTable(name string) (*Table, error) {
	if tape.Value(s.Document.Tape).Get(name) != nil {
		return nil, fmt.Errorf("the source has a key %q, which is the name that a side file's table needs", name)
	}
	table := s.addTable(name)
	table.Side = true
	return table, nil
}

// conversion is a worker's memory for Convert.
type conversion struct {
	Batch
	stored []byte
	err    error
}

// Convert appends to another table what convert writes for each row. It calls
// convert from several goroutines at once.
func (t *Table) Convert(ctx context.Context, to *Table, threads int, convert func(w *tape.Writer, i int, row tape.Value)) error {
	const batchBytes = 256 << 10
	sequence, err := t.InSourceOrder()
	if err != nil {
		return err
	}
	bounds := sequence.Cut(batchBytes)
	convertBatch := func(batch int, c *conversion) {
		start, stop := bounds[batch], bounds[batch+1]
		c.stored, c.err = sequence.Read(c.stored, start, stop)
		if c.err != nil {
			return
		}
		c.Tape = c.Tape[:0]
		row := tape.Value(c.stored)
		for i := start; len(row) > 0; i++ {
			convert(&c.Writer, i, row[:row.Size()])
			row = row.Next()
		}
		to.Summarize(&c.Batch, int64(batch))
	}
	appendBatch := func(_ int, c *conversion) error {
		if c.err != nil {
			return c.err
		}
		return to.Append(&c.Batch)
	}
	return parallel.Ordered(ctx, threads, len(bounds)-1, convertBatch, appendBatch)
}
