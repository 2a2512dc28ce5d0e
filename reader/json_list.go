package reader

import (
	"fmt"
	"strconv"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/schema"
)

func (e *jsonWriter) list(v Value) error {
	e.buf = append(e.buf, '[')
	var err error
	if e.batches.areUsed() {
		err = e.inBatches(v.Len(), func(w *jsonWriter, from, to int) error { return w.items(v, from, to) })
	} else {
		err = e.items(v, 0, v.Len())
	}
	e.buf = append(e.buf, ']')
	return err
}

// itemsAtOnce is how many items of a list are read a column at a time: few
// enough that what is read ahead stays in the cache. It also bounds how far
// numbers fill the buffer past flushAt.
const itemsAtOnce = 48

// items writes a range of a list.
func (e *jsonWriter) items(list Value, from, to int) error {
	for ; from < to; from += itemsAtOnce {
		end := min(from+itemsAtOnce, to)
		var err error
		if list.holdsNumbersInOrder() {
			e.separate(from)
			err = e.numbers(list.column.Children[0], list.at+from, list.at+end)
		} else {
			err = e.anyItems(list, from, end)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *jsonWriter) anyItems(list Value, from, to int) error {
	if list.column == list.pack.sourceOrdered {
		e.prefetch.annotations(list, from, to)
	}
	for i := from; i < to; i++ {
		e.separate(i)
		if err := e.value(list.Index(i)); err != nil {
			return within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return nil
}

// numbers writes a range of a column that is not empty, with commas between.
func (e *jsonWriter) numbers(c *packfile.Column, start, stop int) error {
	e.budget -= budget(stop - start)
	if e.budget < 0 {
		return errOutOfRange
	}
	out := appendNumbers(e.buf, c, start, stop)
	e.buf = out[:len(out)-1] // without the last comma
	return e.flushIfFull()
}

// appendNumbers writes a range of a column, with a comma after each number.
func appendNumbers(out []byte, c *packfile.Column, start, stop int) []byte {
	if c.Kind == schema.ColumnKindFloat {
		switch c.Values.Element {
		case schema.ElementUint16: // COCO's polygons
			return text.AppendDecimals(out, packfile.View[uint16](c.Values.Data)[start:stop], c.Decimals)
		case schema.ElementUint32:
			return text.AppendDecimals(out, packfile.View[uint32](c.Values.Data)[start:stop], c.Decimals)
		}
	}
	for at := start; at < stop; at++ {
		if c.Kind == schema.ColumnKindInteger || isMarkedInteger(c, at) {
			out = strconv.AppendInt(out, integerAt(c, at), 10)
		} else {
			out = text.AppendFloat(out, floatAt(c, at))
		}
		out = append(out, ',')
	}
	return out
}
