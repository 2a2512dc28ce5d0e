package index

import (
	"encoding/binary"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/internal/packfile"
)

// IDs holds one id, or none, for each row of a table, in 9 bytes a row.
type IDs struct {
	classes []class
	values  []int64 // the id, or where its key starts in keys
	keys    []byte  // each after its uvarint length
}

// class says what a row has in IDs.values.
type class uint8

const (
	absent  class = iota // nothing
	integer              // its id
	keyed                // the place of its key
)

// Reset empties the list and keeps its memory.
func (x *IDs) Reset() {
	x.classes = x.classes[:0]
	x.values = x.values[:0]
	x.keys = x.keys[:0]
}

// Add appends a row whose id is v, which is nil if it has none.
func (x *IDs) Add(v tape.Value) {
	id, ok := IDOf(v)
	switch {
	case !ok:
		x.classes = append(x.classes, absent)
		x.values = append(x.values, 0)
	case id.Key == nil:
		x.classes = append(x.classes, integer)
		x.values = append(x.values, id.Integer)
	default:
		x.classes = append(x.classes, keyed)
		x.values = append(x.values, int64(len(x.keys)))
		x.keys = binary.AppendUvarint(x.keys, uint64(len(id.Key)))
		x.keys = append(x.keys, id.Key...)
	}
}

// IDOf returns the id that a value is, if it can be one. v may be nil.
func IDOf(v tape.Value) (packfile.ID, bool) {
	if v == nil {
		return packfile.ID{}, false
	}
	switch tag := v.Tag(); tag {
	case tape.ShortInt:
		return packfile.ID{Integer: v.Digits()}, true
	case tape.Int:
		return packfile.ID{Integer: v.Int()}, true
	case tape.False, tape.True:
		return packfile.ID{Integer: int64(tag - tape.False)}, true
	case tape.Null:
		return packfile.TextID(packfile.KeyNull, ""), true
	case tape.String:
		return packfile.TextID(packfile.KeyString, v.Text()), true
	case tape.BigInt:
		return packfile.TextID(packfile.KeyBigInteger, v.Text()), true
	case tape.Float:
		return packfile.FloatID(v.Float())
	case tape.Bytes, tape.List, tape.Tuple, tape.Object, tape.Map, tape.Array:
		return packfile.ID{}, false
	default: // a short float, whose tag is its decimal places
		return packfile.FloatID(float64(v.Digits()) / packfile.PowersOfTen[tag])
	}
}

// key returns the key of a row that is keyed.
func (x *IDs) key(row int) []byte { return x.keyAt(x.values[row]) }

// keyAt returns the key that starts at a place in keys.
func (x *IDs) keyAt(place int64) []byte {
	stored := x.keys[place:]
	length, size := binary.Uvarint(stored)
	return stored[size : size+int(length)]
}
