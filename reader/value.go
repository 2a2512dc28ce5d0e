package reader

import (
	"iter"

	"github.com/cocopack/cocopack/internal/number"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/schema"
)

// Kind is what a Value is.
type Kind uint8

// The kinds of Value. Missing is not Null: it is a key or an item that the
// source does not have.
const (
	Missing Kind = iota
	Null
	Bool
	Int
	BigInt // an integer beyond int64
	Float
	String
	List
	Object
	Invalid // see Value.Err
)

// Value is a place in the source. Moving about allocates nothing and cannot
// fail: a step from a Missing or Invalid value gives the same again. Its zero
// value is Missing.
type Value struct {
	pack        *Pack
	column      *packfile.Column // nil for Missing; never a union
	at          int
	start, stop int // of the bytes of text, the items of a list or the members of a map
}

// Columns that stand for the causes of an Invalid value.
var (
	closedColumn  = &packfile.Column{Kind: invalidKind}
	damagedColumn = &packfile.Column{Kind: invalidKind}
)

const invalidKind = schema.ColumnKindUnion // which no valid Value has

var kinds = [...]Kind{
	schema.ColumnKindNull: Null, schema.ColumnKindBool: Bool, schema.ColumnKindInteger: Int,
	schema.ColumnKindFloat: Float, schema.ColumnKindNumber: Float, schema.ColumnKindBigInteger: BigInt,
	schema.ColumnKindString: String, schema.ColumnKindList: List, schema.ColumnKindRecord: Object,
	schema.ColumnKindMap: Object, invalidKind: Invalid,
}

// value returns the value at a position that is within the column's count.
func (p *Pack) value(c *packfile.Column, at int) Value {
	if p.closed {
		return Value{column: closedColumn}
	}
	v, ok := Value{p, c, at, at * c.Width, (at + 1) * c.Width}, true
	switch {
	case c.Kind == schema.ColumnKindUnion:
		for _, branch := range c.Children {
			if place, found := branch.Locate(at, c.Count); found {
				return p.value(branch, place)
			}
		}
		ok = false
	case c.Offsets != nil && c.Values != nil:
		v.start, v.stop, ok = c.Offsets.Span(at, len(c.Values.Data))
	case c.Offsets != nil:
		v.start, v.stop, ok = c.Offsets.Span(at, c.Children[0].Count)
	}
	if !ok {
		return Value{column: damagedColumn}
	}
	return v
}

// Kind returns what the value is.
func (v Value) Kind() Kind {
	switch {
	case v.column == nil:
		return Missing
	case v.pack != nil && v.pack.closed:
		return Invalid
	case v.column.Integers != nil && v.column.Integers.Int(v.at) == 1:
		return Int
	}
	return kinds[v.column.Kind]
}

var errOutOfRange = packfile.Damaged("an offset or a row number is out of range; run `cocopack verify`")

// Err returns an ErrDamaged or ErrClosed if the value is Invalid, or else nil.
func (v Value) Err() error {
	switch {
	case v.column == damagedColumn:
		return errOutOfRange
	case v.Kind() == Invalid:
		return ErrClosed
	}
	return nil
}

// Bool returns a Bool.
func (v Value) Bool() (value, ok bool) {
	ok = v.Kind() == Bool
	return ok && v.column.Values.Int(v.at) != 0, ok
}

// Int returns an Int.
func (v Value) Int() (value int64, ok bool) {
	if v.Kind() != Int {
		return 0, false
	}
	if value = v.column.Values.Int(v.at); v.column.Decimals > 0 {
		value /= int64(packfile.PowersOfTen[v.column.Decimals])
	}
	return value, true
}

// Float returns a Float, or the nearest float64 to an Int or BigInt.
func (v Value) Float() (value float64, ok bool) {
	switch v.Kind() {
	case Int, Float:
		return v.column.Values.Float(v.at) / packfile.PowersOfTen[v.column.Decimals], true
	case BigInt:
		return number.ParseFloat(v.bytes()), true
	}
	return 0, false
}

// Text returns a String. A lone surrogate in it takes three bytes, as if it
// were a character, and is then the only thing that is not valid UTF-8.
func (v Value) Text() (value string, ok bool) {
	if v.Kind() != String {
		return "", false
	}
	return string(v.bytes()), true
}

func (v Value) bytes() []byte { return v.column.Values.Data[v.start:v.stop] }

// Len returns the number of items of a List, and 0 for anything else.
func (v Value) Len() int {
	if v.Kind() != List {
		return 0
	}
	return v.stop - v.start
}

// AppendFloats appends the items of a List as Float gives them, in bulk where
// it can. If there is anything but numbers, it returns dst as it was and false.
func (v Value) AppendFloats(dst []float64) (result []float64, ok bool) {
	if v.Kind() != List {
		return dst, false
	}
	items := v.column.Children[0]
	if kind := kinds[items.Kind]; (kind == Int || kind == Float) && v.column != v.pack.sourceOrdered {
		return items.Values.AppendFloats(dst, v.start, v.stop, packfile.PowersOfTen[items.Decimals]), true
	}
	result = dst
	for i := range v.Len() {
		item, ok := v.Index(i).Float()
		if !ok {
			return dst, false
		}
		result = append(result, item)
	}
	return result, true
}

// nothing returns what a step that leads nowhere gives.
func (v Value) nothing() Value {
	if v.Kind() == Invalid {
		return v
	}
	return Value{}
}

// Index returns item i of a List, or Missing.
func (v Value) Index(i int) Value {
	if i < 0 || i >= v.Len() {
		return v.nothing()
	}
	at := v.start + i
	if v.column == v.pack.sourceOrdered {
		if at = v.pack.dir.Index.SourceOrder.Position(i); at < 0 || at >= v.stop {
			return Value{column: damagedColumn}
		}
	}
	return v.pack.value(v.column.Children[0], at)
}

// Get returns what an Object has under a key, or Missing.
func (v Value) Get(key string) Value {
	if v.Kind() != Object {
		return v.nothing()
	}
	if field := v.column.Field(key); field != nil {
		return v.field(field)
	}
	if keys := v.pack.dir.Keys; keys != nil && v.column == v.pack.dir.Document {
		first, end := keys.Find(packfile.TextID(packfile.KeyString, key))
		if first >= end {
			return Value{}
		} else if at := keys.Rows.Position(first); v.start <= at && at < v.stop {
			return v.member(key, v.column.Children[1], at)
		}
		return Value{column: damagedColumn}
	}
	for at := v.start; at < v.stop; at++ {
		name := v.pack.value(v.column.Children[0], at)
		if name.Kind() == Invalid {
			return name
		} else if string(name.bytes()) == key {
			return v.member(key, v.column.Children[1], at)
		}
	}
	return Value{}
}

// Members yields the keys and values of an Object. An unreadable key comes as
// "" with an Invalid value.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != Object {
			return
		}
		if v.column.Kind == schema.ColumnKindRecord {
			for _, field := range v.column.Children {
				if value := v.field(field); value.column != nil && !yield(field.Name, value) {
					return
				}
			}
		}
		for at := v.start; at < v.stop; at++ {
			value := v.pack.value(v.column.Children[0], at)
			key, ok := value.Text()
			if ok {
				value = v.member(key, v.column.Children[1], at)
			}
			if !yield(key, value) {
				return
			}
		}
	}
}

func (v Value) field(field *packfile.Column) Value {
	if v.pack.closed {
		return v
	}
	at, ok := field.Locate(v.at, v.column.Count)
	if !ok {
		return Value{}
	}
	return v.member(field.Name, field, at)
}

// member returns a value of an object, with the document's tables filled in.
func (v Value) member(key string, c *packfile.Column, at int) Value {
	if v.column == v.pack.dir.Document && v.pack.lists[key] != nil {
		return v.pack.value(v.pack.lists[key], 0)
	}
	return v.pack.value(c, at)
}
