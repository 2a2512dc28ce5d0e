package reader

import (
	"fmt"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/schema"
)

// Table is a top-level list of the source. Its rows are in source order,
// except that the annotations of a coco, voc or yolo pack are grouped by image.
type Table struct {
	pack        *Pack
	items       *packfile.Column
	start, stop int
}

func (p *Pack) wholeTable(name string) Table {
	return Table{pack: p, items: p.dir.Table(name), stop: p.dir.RowCount(name)}
}

// Table returns the top-level list with a key, or "records" for a source that
// is a list. A coco pack's "annotations" and "categories" are empty if missing.
func (p *Pack) Table(name string) (Table, error) {
	if p.closed {
		return Table{}, ErrClosed
	}
	isImplied := p.dir.Index != nil && (name == packfile.AnnotationsTable || name == packfile.CategoriesTable)
	if isImplied || p.dir.Table(name) != nil {
		return p.wholeTable(name), nil
	}
	// Where the top-level keys are data, their lists stay in the document.
	list := p.Document().Get(name)
	if list.Kind() == List && list.column.Kind == schema.ColumnKindList {
		return Table{pack: p, items: list.column.Children[0], start: list.at, stop: list.stop}, nil
	}
	if err := list.Err(); err != nil {
		return Table{}, err
	}
	return Table{}, fmt.Errorf("table %s: %w", text.Quote(name), ErrNotFound)
}

// Len returns the number of rows.
func (t Table) Len() int { return t.stop - t.start }

// Row returns row i, which is Missing if out of range.
func (t Table) Row(i int) Value {
	if i < 0 || i >= t.Len() {
		return Value{}
	}
	return t.pack.value(t.items, t.start+i)
}

// Floats returns the number that each row has under a key. It points into the
// mapping where the column is stored as float64.
func (t Table) Floats(key string) ([]float64, error) {
	return tableColumn(t, key, schema.ElementFloat64, "a number", Value.Float)
}

// Ints returns the integer that each row has under a key. It points into the
// mapping where the column is stored as int64.
func (t Table) Ints(key string) ([]int64, error) {
	return tableColumn(t, key, schema.ElementInt64, "an int64", Value.Int)
}

// tableColumn returns a view if the column is stored as element, or else calls
// get on each row's value. An error says that the value is not what.
func tableColumn[T int64 | float64](t Table, key string, element schema.Element, what string, get func(Value) (T, bool)) ([]T, error) {
	if view := viewOf[T](t.items.Field(key), element); view != nil && !t.pack.closed {
		return view[t.start:t.stop:t.stop], nil
	}
	var values []T
	for i := range t.Len() {
		field := t.Row(i).Get(key)
		value, ok := get(field)
		switch {
		case ok:
			values = append(values, value)
		case field.Err() != nil:
			return nil, field.Err()
		case field.Kind() == Missing:
			return nil, fmt.Errorf("%s in row %d: %w", text.Quote(key), i, ErrNotFound)
		default:
			return nil, fmt.Errorf("%s in row %d is not %s", text.Quote(key), i, what)
		}
	}
	return values, nil
}

// viewOf returns a number column in place, if it has a value for each row of
// its parent and is stored as element. Otherwise it returns nil.
func viewOf[T int64 | float64 | [4]float64](c *packfile.Column, element schema.Element) []T {
	if c == nil || c.Rows != nil || c.Values == nil || c.Values.Element != element {
		return nil
	}
	if element == schema.ElementInt64 && c.Kind != schema.ColumnKindInteger { // scaled floats, say
		return nil
	}
	return packfile.View[T](c.Values.Data)
}
