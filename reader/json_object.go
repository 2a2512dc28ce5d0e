package reader

import (
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/schema"
)

func (e *jsonWriter) object(v Value) error {
	e.buf = append(e.buf, '{')
	var err error
	if v.column.Kind == schema.ColumnKindRecord {
		err = e.fields(v)
	} else {
		err = e.wholeMap(v)
	}
	e.buf = append(e.buf, '}')
	return err
}

// fields writes the members of a record.
func (e *jsonWriter) fields(record Value) error {
	count := 0
	for _, field := range record.column.Children {
		at, isThere := locate(field, record.at, record.column.Count)
		if !isThere {
			continue
		}
		e.separate(count)
		count++
		err := e.text([]byte(field.Name))
		e.buf = append(e.buf, ':')
		switch {
		case err != nil:
		case holdsNumbers(field): // most fields do, and need no Value
			err = e.numbers(field, at, at+1)
		default:
			err = e.value(record.filled(field.Name, field, at))
		}
		if err != nil {
			return within("."+text.Name(field.Name), err)
		}
	}
	return nil
}

// wholeMap writes the members of a map.
func (e *jsonWriter) wholeMap(v Value) error {
	count := v.stop - v.at
	var clash error
	if e.out != nil { // a message need not read back
		count, clash = distinctKeys(v)
	}
	var err error
	if e.batches.areUsed() {
		err = e.inBatches(count, func(w *jsonWriter, from, to int) error { return w.entries(v, from, to) })
	} else {
		err = e.entries(v, 0, count)
	}
	if err != nil {
		return err
	}
	return clash
}

// entries writes a range of a map's members.
func (e *jsonWriter) entries(v Value, from, to int) error {
	for i := from; i < to; i++ {
		key, value := v.entryAt(v.at + i)
		e.separate(i)
		err := e.key(key)
		e.buf = append(e.buf, ':')
		if err == nil {
			err = e.value(value)
		}
		if err != nil {
			return within("."+v.memberAt(v.at+i).label(), err)
		}
	}
	return nil
}

func (e *jsonWriter) key(key Value) error {
	if key.Kind() == String {
		return e.value(key)
	}
	e.buf = append(e.buf, '"')
	err := e.value(key)
	e.buf = append(e.buf, '"')
	return err
}
