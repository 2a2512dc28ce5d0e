package rows

import (
	"context"
	"fmt"
	"slices"

	"github.com/cocopack/cocopack/compile/internal/tape"
)

// SideTable starts a table that has no place in the document.
func (s *Store) SideTable(name string) (*Table, error) {
	if tape.Value(s.Document.Tape).Get(name) != nil {
		return nil, fmt.Errorf("the source has a key %q, which is the name that a side file's table needs", name)
	}
	table := &Table{Name: name, Side: true, store: s}
	s.Tables = append(s.Tables, table)
	return table, nil
}

// CopyTo makes a side table of a store from this table, with Convert.
func (t *Table) CopyTo(ctx context.Context, store *Store, name string, convert func(w *tape.Writer, row tape.Value)) error {
	side, err := store.SideTable(name)
	if err != nil {
		return err
	}
	return t.Convert(ctx, side, convert)
}

// Convert appends to another table what convert writes for each row, in order.
func (t *Table) Convert(ctx context.Context, to *Table, convert func(w *tape.Writer, row tape.Value)) error {
	const rowsAtOnce = 1024
	var stored []byte
	var batch Batch
	for first := 0; first < t.Len() && ctx.Err() == nil; first += rowsAtOnce {
		end := t.end
		if first+rowsAtOnce < t.Len() {
			end = t.offsets[first+rowsAtOnce]
		}
		size := int(end - t.offsets[first])
		stored, batch.Tape = slices.Grow(stored[:0], size)[:size], batch.Tape[:0]
		if _, err := t.store.scratch.ReadAt(stored, t.offsets[first]); err != nil {
			return err
		}
		for row := tape.Value(stored); len(row) > 0; row = row.Next() {
			convert(&batch.Writer, row[:row.Size()])
		}
		to.Summarize(&batch, int64(first))
		if err := to.Append(&batch); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
