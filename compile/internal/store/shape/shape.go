// Package shape sums up values by key path and kind: everything that decides
// the type and size of their columns. Shapes of pieces merge into the same
// whole however the source was cut.
package shape

import (
	"math"
	"unicode/utf8"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/internal/packfile"
)

// Shape describes all the values at one key path.
type Shape struct {
	Count         int
	Nulls, Bools  int
	Strings       Text
	BigInts       Text
	Bytes         Text
	Numbers       *Numbers
	Lists, Tuples *Lists
	Arrays        *Arrays
	Objects       *Objects
}

// Text counts texts and their bytes.
type Text struct{ Count, Bytes int }

// Lists describes the lists at a path.
type Lists struct {
	Count             int
	Shortest, Longest int
	Items             Shape
}

// Arrays describes the four parts of the n-d arrays at a path.
type Arrays [4]Shape

// Objects describes the objects at a path: by Fields, or once their keys have
// turned out to be data, by Map.
type Objects struct {
	Count  int
	Keys   tape.Keys
	Fields []*Field // one for each of Keys
	Map    *Map
}

// Field describes the values of one key.
type Field struct {
	Shape
	First Position
}

// Map describes the members of objects regardless of key.
type Map struct{ Keys, Values Shape }

// Position orders places in a source.
type Position struct {
	Piece  int64 // any number that grows from piece to piece
	Offset int   // grows within the piece
}

// Observe adds every value on a tape, which is the given piece of its source.
func (s *Shape) Observe(values tape.Value, piece int64) {
	// With the capacity cut to the length, the capacity of any subslice is its
	// distance from the end of the tape. Objects.observe takes positions from that.
	s.observeAll(values[:len(values):len(values)], piece)
}

func (s *Shape) observeAll(values tape.Value, piece int64) {
	for len(values) > 0 {
		if values.Tag() <= tape.ShortInt {
			count := s.numbers().observeShorts(values)
			s.Count += count
			values = values[count*tape.ShortSize:]
		} else {
			s.observe(values, piece)
			values = values.Next()
		}
	}
}

func (s *Shape) observe(v tape.Value, piece int64) {
	s.Count++
	switch v.Tag() {
	case tape.Null:
		s.Nulls++
	case tape.False, tape.True:
		s.Bools++
	case tape.Int:
		s.numbers().observeInt(v.Int())
	case tape.Float:
		s.numbers().observeFloat(v.Float())
	case tape.BigInt:
		s.BigInts.add(Text{1, len(v.Text())})
	case tape.String:
		s.Strings.add(Text{1, len(v.Text())})
	case tape.Bytes:
		s.Bytes.add(Text{1, len(v.Text())})
	case tape.List:
		s.Lists = s.Lists.observe(v, piece)
	case tape.Tuple:
		s.Tuples = s.Tuples.observe(v, piece)
	case tape.Array:
		if s.Arrays == nil {
			s.Arrays = &Arrays{}
		}
		part := v.Content()
		for i := 0; len(part) > 0; i++ {
			s.Arrays[i].observe(part, piece)
			part = part.Next()
		}
	case tape.Object, tape.Map:
		if s.Objects == nil {
			s.Objects = &Objects{}
		}
		if v.Tag() == tape.Map {
			s.Objects.becomeMap()
		}
		s.Objects.observe(v.Content(), piece)
	default: // a short number
		s.numbers().observeShort(v)
	}
}

// observe adds a list to l, which is nil before the first.
func (l *Lists) observe(v tape.Value, piece int64) *Lists {
	if l == nil {
		l = &Lists{Shortest: math.MaxInt}
	}
	l.Count++
	l.Shortest = min(l.Shortest, v.Len())
	l.Longest = max(l.Longest, v.Len())
	l.Items.observeAll(v.Content(), piece)
	return l
}

func (t *Text) add(other Text) {
	t.Count += other.Count
	t.Bytes += other.Bytes
}

func (s *Shape) numbers() *Numbers {
	if s.Numbers == nil {
		s.Numbers = newNumbers()
	}
	return s.Numbers
}

func (o *Objects) observe(members tape.Value, piece int64) {
	o.Count++
	at := -1 // the field of the previous member; the next field is the best guess
	for len(members) > 0 {
		value := members.Next()
		if o.Map == nil {
			at = o.Keys.Find(members.Text(), at+1)
			if at < 0 {
				first := Position{Piece: piece, Offset: -cap(members)}
				at = o.addField(string(members.Text()), &Field{First: first})
			}
		}
		// Adding a field may have made the objects a map.
		if o.Map == nil {
			o.Fields[at].observe(value, piece)
		} else {
			o.Map.Keys.observe(members, piece)
			o.Map.Values.observe(value, piece)
		}
		members = value.Next()
	}
}

// addField adds a field, or makes the objects a map if a record cannot take
// it. FlatBuffers strings, which name fields, cannot hold lone surrogates.
func (o *Objects) addField(name string, field *Field) int {
	at := o.Keys.Add(name)
	o.Fields = append(o.Fields, field)
	if len(o.Fields) > packfile.MaxRecordKeys || !utf8.ValidString(name) {
		o.becomeMap()
	}
	return at
}
