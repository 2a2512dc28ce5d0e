package reader

import (
	"slices"
	"strconv"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
)

// array writes a numpy array as nested lists.
func (e *jsonWriter) array(v Value) error {
	var a packfile.Array
	if !a.Load(v.column, v.at) {
		return errBadArray
	}
	switch {
	case a.Type.Kind == 'S' && a.Count > 0:
		return errBytes
	case a.Type.Kind == 'c' && a.Count > 0:
		return noJSON{what: "complex numbers"}
	}
	e.budget -= budget(len(a.Data))
	// An array that takes no bytes can claim any shape, so the budget does not bound it.
	const mostEmpty = 1 << 24
	if len(a.Data) == 0 && leafCount(a.Shape) > mostEmpty {
		return noJSON{what: "an empty array of millions of rows"}
	}
	return e.axis(&a, a.Shape, 0)
}

// leafCount returns how many elements or empty lists a shape is written as.
func leafCount(shape []int) int {
	if emptyAxis := slices.Index(shape, 0); emptyAxis >= 0 {
		shape = shape[:emptyAxis]
	}
	count, _ := packfile.Elements(shape)
	return count
}

// axis writes one of the parts of an array that have a shape, counting them in C order.
func (e *jsonWriter) axis(a *packfile.Array, shape []int, part int) error {
	if len(shape) == 0 {
		return e.element(a, part)
	}
	e.buf = append(e.buf, '[')
	var err error
	if e.batches.areUsed() {
		shared := *a // so that only this path puts it on the heap
		err = e.inBatches(shape[0], func(w *jsonWriter, from, to int) error { return w.slices(&shared, shape, part, from, to) })
	} else {
		err = e.slices(a, shape, part, 0, shape[0])
	}
	e.buf = append(e.buf, ']')
	return err
}

// slices writes a range of a part's first axis.
func (e *jsonWriter) slices(a *packfile.Array, shape []int, part, from, to int) error {
	for i := from; i < to; i++ {
		e.separate(i)
		if err := e.axis(a, shape[1:], part*shape[0]+i); err != nil {
			return err
		}
		if err := e.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

func (e *jsonWriter) element(a *packfile.Array, i int) error {
	switch t := a.Type; t.Kind {
	case 'b':
		e.buf = strconv.AppendBool(e.buf, a.Bit(i) == 1)
	case 'i':
		e.buf = strconv.AppendInt(e.buf, t.Int(a.Element(i)), 10)
	case 'u':
		e.buf = strconv.AppendUint(e.buf, t.Uint(a.Element(i)), 10)
	case 'f':
		e.buf = text.AppendFloat(e.buf, t.Float(a.Element(i)))
	default:
		characters, ok := t.AppendText(nil, a.Element(i))
		if !ok {
			return noJSON{what: "text that is not Unicode"}
		}
		return e.text(characters)
	}
	return nil
}
