package packfile

import (
	"io"
	"strings"
)

// MapKey is an ID in a form that == compares, and so can be the key of a map.
// Its zero value is the id 0.
type MapKey struct {
	integer int64
	key     string // empty if the id equals integer
}

// MapKey returns the id in comparable form.
func (id ID) MapKey() MapKey { return MapKey{id.Integer, string(id.Key)} }

// ID returns the id in the form that a Lookup finds.
func (k MapKey) ID() ID {
	if k.key == "" {
		return ID{Integer: k.integer}
	}
	return ID{Key: []byte(k.key)}
}

// Is reports whether it is an id that a Lookup has, without copying either.
func (k MapKey) Is(id ID) bool {
	return k.integer == id.Integer && k.key == string(id.Key) && (k.key == "") == (id.Key == nil)
}

// Integer returns the id if it equals an int64.
func (k MapKey) Integer() (value int64, ok bool) { return k.integer, k.key == "" }

// Size returns the bytes that the id takes among a Lookup's keys.
func (k MapKey) Size() int { return len(k.key) }

// readerValue is reader.Value, which this package lies beneath and cannot import.
type readerValue[Kind ~uint8] interface {
	Kind() Kind
	Bool() (bool, bool)
	Int() (int64, bool)
	Float() (float64, bool)
	Text() (string, bool)
	WriteJSON(io.Writer) error
}

// The numbers of the reader's kinds that can be an id. They are public there,
// and so never change.
const (
	readerNull   = 1
	readerBool   = 2
	readerInt    = 3
	readerBigInt = 4
	readerFloat  = 5
	readerString = 6
)

// MapKeyOf returns the id that a reader.Value is. It returns false for what
// matches nothing, not even itself: a missing value, NaN, a list or an object.
func MapKeyOf[V readerValue[Kind], Kind ~uint8](value V) (MapKey, bool) {
	switch value.Kind() {
	case readerInt:
		integer, _ := value.Int()
		return MapKey{integer: integer}, true
	case readerString:
		text, _ := value.Text()
		return MapKey{key: string(KeyString) + text}, true // TextID would copy it once more
	case readerNull:
		return NullID().MapKey(), true
	case readerBool:
		truth, _ := value.Bool()
		return BoolID(truth).MapKey(), true
	case readerFloat:
		float, _ := value.Float()
		id, ok := FloatID(float)
		return id.MapKey(), ok
	case readerBigInt:
		// Its digits are its key. Parsing them would take more than linear time.
		var size byteCounter
		_ = value.WriteJSON(&size) // the next call fails too
		var key strings.Builder
		key.Grow(1 + int(size)) // or growing would take five times as much
		key.WriteByte(KeyBigInteger)
		err := value.WriteJSON(&key)
		return MapKey{key: key.String()}, err == nil
	}
	return MapKey{}, false
}

// byteCounter is a writer that only counts.
type byteCounter int

func (c *byteCounter) Write(data []byte) (int, error) {
	*c += byteCounter(len(data))
	return len(data), nil
}
