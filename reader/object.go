package reader

import (
	"iter"
	"strings"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/schema"
)

// The children of a map column.
const (
	mapKeys   = 0
	mapValues = 1
)

// Get returns what an Object has under a key, or Missing.
func (v Value) Get(key string) Value {
	if v.Kind() != Object {
		return v.nothing()
	}
	if field := v.column.Field(key); field != nil {
		return v.field(field)
	}
	if v.pack.dir.Keys != nil && v.column == v.pack.dir.Document {
		return v.getIndexed(key)
	}
	// A map keeps its keys as data. For a record this range is empty.
	for at := v.at; at < v.stop; at++ {
		name := v.keyAt(at)
		if name.Kind() == Invalid {
			return name
		}
		if name.Kind() == String && string(name.bytes()) == key {
			return v.filled(key, v.column.Children[mapValues], at)
		}
	}
	return Value{}
}

// getIndexed is Get for a document whose keys are data, and have a look-up.
func (v Value) getIndexed(key string) Value {
	keys := v.pack.dir.Keys
	first, end := keys.Find(packfile.TextID(packfile.KeyString, key))
	if first >= end {
		return Value{}
	}
	at := keys.Rows.Position(first)
	if at < v.at || at >= v.stop {
		return Value{column: damagedColumn}
	}
	return v.filled(key, v.column.Children[mapValues], at)
}

// Members yields the keys and values of an Object. A key from a pickle that is
// no string comes as its JSON, such as "7"; Decode keeps its type. An
// unreadable key comes as "" with an Invalid value.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for m := range v.members() {
			if !m.isNamed() && m.key.Kind() != Invalid {
				m.name = spellKey(m.key)
			}
			if !yield(m.name, m.value) {
				return
			}
		}
	}
}

// spellKey returns a key's JSON, or if it has none, as with bytes, its form in a message.
func spellKey(key Value) string {
	var spelled strings.Builder
	if err := key.WriteJSON(&spelled); err != nil {
		spelled.WriteString(key.String())
	}
	return spelled.String()
}

// member is an entry of an Object. The key is Missing in a record, and the name
// empty for a key that is no string.
type member struct {
	name       string
	key, value Value
}

// isNamed reports whether the member's key is its name.
func (m member) isNamed() bool { return m.key.Kind() == Missing || m.key.Kind() == String }

// label names the member in a path.
func (m member) label() string {
	if m.isNamed() {
		return text.Name(m.name)
	}
	return m.key.String()
}

func (v Value) members() iter.Seq[member] {
	return func(yield func(member) bool) {
		if v.Kind() != Object {
			return
		}
		if v.column.Kind == schema.ColumnKindRecord {
			for _, field := range v.column.Children {
				value := v.field(field)
				if value.column == nil { // this record lacks the key
					continue
				}
				if !yield(member{name: field.Name, value: value}) {
					return
				}
			}
		}
		for at := v.at; at < v.stop; at++ {
			if !yield(v.memberAt(at)) {
				return
			}
		}
	}
}

// memberAt returns the member of a map at a position in its columns.
func (v Value) memberAt(at int) member {
	var m member
	m.key, m.value = v.entryAt(at)
	m.name, _ = m.key.Text()
	return m
}

func (v Value) keyAt(at int) Value { return v.pack.value(v.column.Children[mapKeys], at) }

// entryAt is memberAt without a copy of the key.
func (v Value) entryAt(at int) (key, value Value) {
	key = v.keyAt(at)
	if key.Kind() == Invalid {
		return key, key
	}
	if key.Kind() == String && v.column == v.pack.dir.Document {
		if table := v.pack.lists[string(key.bytes())]; table != nil {
			return key, v.pack.value(table, 0)
		}
	}
	return key, v.pack.value(v.column.Children[mapValues], at)
}

// field returns what a record has in one of its column's children, or Missing.
func (v Value) field(field *packfile.Column) Value {
	if v.pack.closed {
		return v
	}
	at, ok := locate(field, v.at, v.column.Count)
	if !ok {
		return Value{}
	}
	return v.filled(field.Name, field, at)
}

// filled returns a value of an object, with the document's tables filled in.
func (v Value) filled(key string, c *packfile.Column, at int) Value {
	if v.column == v.pack.dir.Document && v.pack.lists[key] != nil {
		return v.pack.value(v.pack.lists[key], 0)
	}
	return v.pack.value(c, at)
}
