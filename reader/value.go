package reader

import (
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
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
	Bytes
	List // or a tuple
	Object
	Array   // a numpy array
	Invalid // see Value.Err
)

// Value is a place in the source. Moving about allocates nothing and cannot
// fail: a step from a Missing or Invalid value gives the same again. Its zero
// value is Missing.
type Value struct {
	// With a fifth field the compiler would keep a Value in memory, not in registers.
	pack   *Pack
	column *packfile.Column // nil for Missing; never a union
	// Text, a list or a map has its bytes, items or members from at up to stop.
	// For any other value, both are its position in the column.
	at, stop int
}

// Columns that stand for the causes of an Invalid value.
var (
	closedColumn  = &packfile.Column{Kind: invalidKind}
	damagedColumn = &packfile.Column{Kind: invalidKind}
)

const invalidKind = schema.ColumnKindUnion // which no valid Value has

// kinds holds the Kind of the values in each kind of column.
var kinds = [...]Kind{
	schema.ColumnKindNull:       Null,
	schema.ColumnKindBool:       Bool,
	schema.ColumnKindInteger:    Int,
	schema.ColumnKindFloat:      Float,
	schema.ColumnKindNumber:     Float,
	schema.ColumnKindBigInteger: BigInt,
	schema.ColumnKindString:     String,
	schema.ColumnKindList:       List,
	schema.ColumnKindRecord:     Object,
	schema.ColumnKindMap:        Object,
	schema.ColumnKindBytes:      Bytes,
	schema.ColumnKindTuple:      List,
	schema.ColumnKindArray:      Array,
	invalidKind:                 Invalid,
}

// value returns the value at a position that is within the column's count.
func (p *Pack) value(c *packfile.Column, at int) Value {
	if p.closed {
		return Value{column: closedColumn}
	}
	v := Value{pack: p, column: c, at: at, stop: at}
	ok := true
	switch {
	case c.Kind == schema.ColumnKindUnion:
		for _, branch := range c.Children {
			if place, found := locate(branch, at, c.Count); found {
				return p.value(branch, place)
			}
		}
		ok = false
	case c.Offsets != nil && c.Values != nil: // text or bytes
		v.at, v.stop, ok = c.Offsets.Span(at, len(c.Values.Data))
	case c.Offsets != nil: // a list or a map
		v.at, v.stop, ok = c.Offsets.Span(at, c.Children[0].Count)
	case kinds[c.Kind] == List: // where all have one length
		v.at, v.stop = at*c.Width, (at+1)*c.Width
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
	case isMarkedInteger(v.column, v.at):
		return Int
	}
	return kinds[v.column.Kind]
}

// isMarkedInteger reports whether a column mixes integers and floats, and has an integer at a position.
func isMarkedInteger(c *packfile.Column, at int) bool {
	return c.Integers != nil && c.Integers.Data[at>>3]>>(at&7)&1 == 1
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
	if v.Kind() != Bool {
		return false, false
	}
	return v.column.Values.Int(v.at) != 0, true
}

// Int returns an Int.
func (v Value) Int() (value int64, ok bool) {
	if v.Kind() != Int {
		return 0, false
	}
	return integerAt(v.column, v.at), true
}

func integerAt(c *packfile.Column, at int) int64 {
	value := c.Values.Int(at)
	if c.Decimals > 0 { // it is scaled like the floats beside it
		value /= int64(packfile.PowersOfTen[c.Decimals])
	}
	return value
}

// Float returns a Float, or the nearest float64 to an Int or BigInt.
func (v Value) Float() (value float64, ok bool) {
	switch v.Kind() {
	case Int, Float:
		return floatAt(v.column, v.at), true
	case BigInt:
		return text.ParseFloat(v.bytes()), true
	}
	return 0, false
}

func floatAt(c *packfile.Column, at int) float64 {
	return c.Values.Float(at) / packfile.PowersOfTen[c.Decimals]
}

// Text returns a String. A lone surrogate in it takes three bytes, as if it
// were a character, and is then the only thing that is not valid UTF-8.
func (v Value) Text() (value string, ok bool) {
	if v.Kind() != String {
		return "", false
	}
	return string(v.bytes()), true
}

// Bytes returns a Bytes, which points into the mapping.
func (v Value) Bytes() (value []byte, ok bool) {
	if v.Kind() != Bytes {
		return nil, false
	}
	return v.bytes(), true
}

func (v Value) bytes() []byte { return v.column.Values.Data[v.at:v.stop:v.stop] }

// Len returns the number of items of a List, and 0 for anything else.
func (v Value) Len() int {
	if v.Kind() != List {
		return 0
	}
	return v.stop - v.at
}

// AppendFloats appends the items of a List as Float gives them, or all the
// elements of an Array in C order. If there is anything but numbers, it returns
// dst as it was and false.
func (v Value) AppendFloats(dst []float64) (result []float64, ok bool) {
	if v.Kind() == Array {
		return v.appendElements(dst)
	}
	if v.Kind() != List {
		return dst, false
	}
	if v.holdsNumbersInOrder() {
		items := v.column.Children[0]
		dst = packfile.WithRoom(dst, v.Len())
		return items.Values.AppendFloats(dst, v.at, v.stop, packfile.PowersOfTen[items.Decimals]), true
	}
	result = dst
	for i := range v.Len() {
		item, ok := v.Index(i).Float()
		if !ok {
			return dst, false
		}
		if i == 0 { // not sooner: a list of nulls takes no bytes, and may claim any length
			result = packfile.WithRoom(result, v.Len())
		}
		result = append(result, item)
	}
	return result, true
}

// holdsNumbersInOrder reports whether the items of a List are numbers that lie side by side.
func (v Value) holdsNumbersInOrder() bool {
	return holdsNumbers(v.column.Children[0]) && v.column != v.pack.sourceOrdered
}

func holdsNumbers(c *packfile.Column) bool { return kinds[c.Kind] == Int || kinds[c.Kind] == Float }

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
	at := v.at + i
	if v.column == v.pack.sourceOrdered {
		at = v.pack.dir.Index.SourceOrder.Position(i)
		if at < 0 || at >= v.stop {
			return Value{column: damagedColumn}
		}
	}
	return v.pack.value(v.column.Children[0], at)
}
