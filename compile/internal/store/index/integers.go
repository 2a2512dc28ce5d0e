package index

import (
	"encoding/binary"

	"github.com/cocopack/cocopack/compile/internal/store/spill"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/schema"
)

// integers is a buffer of the index while it is being written.
type integers struct {
	element schema.Element
	width   int // of an element, in bytes
	data    *spill.List[byte]
	recent  []byte // not yet in data, since copying each element alone is slow
}

const recentBytes = 4096

func newIntegers(space *spill.Space, element schema.Element) *integers {
	return &integers{
		element: element,
		width:   packfile.NewBuffer(element, 0).Width(),
		data:    spill.NewList[byte](space),
	}
}

// newPositions starts a buffer of offsets or row numbers, none above largest.
func newPositions(space *spill.Space, largest int) *integers {
	return newIntegers(space, packfile.PositionElement(largest))
}

func (b *integers) add(value int64) {
	// The next element overwrites the surplus high bytes.
	end := len(b.recent) + b.width
	b.recent = binary.LittleEndian.AppendUint64(b.recent, uint64(value))
	b.recent = b.recent[:end]
	if end >= recentBytes {
		b.data.Extend(b.recent)
		b.recent = b.recent[:0]
	}
}

// buffer ends the writing.
func (b *integers) buffer() (*packfile.Buffer, error) {
	b.data.Extend(b.recent)
	return filledBuffer(b.element, b.data)
}

func filledBuffer(element schema.Element, list *spill.List[byte]) (*packfile.Buffer, error) {
	data, err := list.Slice()
	return &packfile.Buffer{Element: element, Length: int64(len(data)), Data: data}, err
}
