package reader

import (
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
)

var errBadInteger = packfile.Damaged("an integer is not made of digits")

// budget bounds a walk over values by the size of the file. Only damaged
// offsets, which make values overlap, can use it up.
type budget int

func (v Value) budget() budget {
	if v.pack == nil {
		return 1
	}
	return budget(v.pack.dir.MaxValues()) + budget(v.pack.dir.FileLength)
}

// spend charges one for a value and one for each byte of its text. It returns
// the value's kind, or why it cannot be read.
func (b *budget) spend(v Value) (Kind, error) {
	kind := v.Kind()
	if kind == Missing {
		return kind, nil
	}
	*b--
	if kind == String || kind == BigInt || kind == Bytes {
		*b -= budget(v.stop - v.at)
	}
	if *b < 0 {
		return Invalid, errOutOfRange
	}
	if kind == Invalid {
		return kind, v.Err()
	}
	return kind, nil
}

// Decode copies the value into plain Go values: nil, bool, int64, *big.Int,
// float64, string, []byte, NDArray, []any and map[string]any. An object with a
// key that is no string gives its keys and values as [][2]any. Missing gives nil.
func (v Value) Decode() (any, error) {
	b := v.budget()
	return b.decode(v)
}

func (b *budget) decode(v Value) (any, error) {
	kind, err := b.spend(v)
	switch kind {
	case Bool:
		return only(v.Bool()), nil
	case Int:
		return only(v.Int()), nil
	case Float:
		return only(v.Float()), nil
	case String:
		return only(v.Text()), nil
	case BigInt:
		if !packfile.IsBigInteger(v.bytes()) {
			return nil, errBadInteger
		}
		return text.ParseInteger(v.bytes()), nil
	case Bytes:
		return append([]byte{}, v.bytes()...), nil
	case Array:
		array, ok := v.Array()
		if !ok {
			return nil, errBadArray
		}
		*b -= budget(len(array.Data) / 8) // a boolean takes a byte here, and a bit in the pack
		return array, nil
	case List:
		return b.decodeList(v)
	case Object:
		return b.decodeObject(v)
	}
	return nil, err
}

// only drops the ok of an accessor, where the kind is known or the zero value will do.
func only[T any](value T, _ bool) T { return value }

func (b *budget) decodeList(v Value) (any, error) {
	items := make([]any, 0, min(v.Len(), 1<<16)) // a damaged length must not claim the memory
	for i := range v.Len() {
		item, err := b.decode(v.Index(i))
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// decodeObject builds both forms, since only the last key may rule out the map.
func (b *budget) decodeObject(v Value) (any, error) {
	var pairs [][2]any
	byName := map[string]any{}
	allNamed := true
	for m := range v.members() {
		key, err := b.decode(m.key)
		if err != nil {
			return nil, err
		}
		if m.key.Kind() == Missing {
			key = m.name
		}
		value, err := b.decode(m.value)
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, [2]any{key, value})
		allNamed = allNamed && m.isNamed()
		if allNamed {
			byName[m.name] = value
		}
	}
	if !allNamed {
		return pairs, nil
	}
	return byName, nil
}
