// Package rows holds what a source format has read: the rows of each table as
// a tape on disk, and what the compiler must know about them.
package rows

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/cocopack/cocopack/compile/internal/store/index"
	"github.com/cocopack/cocopack/compile/internal/store/shape"
	"github.com/cocopack/cocopack/compile/internal/store/spill"
	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
)

// maxTables bounds the directory when the keys of the top-level object are
// data. Further lists stay in the document, where readers find them as well.
const maxTables = packfile.MaxRecordKeys

// Store receives one source.
type Store struct {
	// Document is the source's value with an empty list in place of each table.
	Document tape.Writer
	Tables   []*Table

	// Space holds the arrays that have an element for each row.
	Space *spill.Space

	scratch *atomicfile.Scratch // holds the tape
	size    int64               // of what has been written to scratch
	mapping packfile.Mapping    // of scratch, once rows have moved
	filling *Table              // took the latest rows
}

// Table is a top-level list.
type Table struct {
	Name  string
	Side  bool // it has no place in the document
	Shape shape.Shape
	Links *index.LinkLog // nil unless it could be COCO's images or annotations

	store   *Store
	offsets *spill.List[int64]  // of each row in the scratch file
	sizes   *spill.List[uint32] // of each row
}

// NewStore returns an empty store whose scratch files are in dir. Each of its
// arrays holds about bufferBytes in memory.
func NewStore(dir string, bufferBytes int) (*Store, error) {
	scratch, err := atomicfile.NewScratch(dir)
	if err != nil {
		return nil, err
	}
	return &Store{scratch: scratch, Space: spill.NewSpace(dir, bufferBytes)}, nil
}

// Discard frees the scratch files, and with them every Sequence and all that is in Space.
func (s *Store) Discard() {
	s.Space.Discard()
	_ = s.mapping.Close() // first, since Windows does not remove a mapped file
	s.scratch.Discard()
}

// Size returns the bytes of tape that the tables have taken.
func (s *Store) Size() int64 { return s.size }

// Reset forgets everything, for a source that turns out to be of another format.
func (s *Store) Reset() {
	s.Space.Discard()
	*s = Store{scratch: s.scratch, Space: s.Space}
}

// Table returns the table of a name, or nil.
func (s *Store) Table(name string) *Table {
	for _, table := range s.Tables {
		if table.Name == name {
			return table
		}
	}
	return nil
}

// PlaceTable starts a table, and appends the empty list that stands for it to
// Document. It does neither, and returns nil, if the list is to stay there. All
// the table's rows must be appended before those of the next.
func (s *Store) PlaceTable(name string) *Table {
	linked := name == packfile.ImagesTable || name == packfile.AnnotationsTable
	isOfCOCO := linked || name == packfile.CategoriesTable
	fitsDirectory := len(s.Tables) < maxTables && utf8.ValidString(name)
	if !isOfCOCO && !fitsDirectory {
		return nil
	}
	mark := s.Document.Begin(tape.List)
	s.Document.EndList(mark, 0)
	table := s.addTable(name)
	if linked {
		table.Links = index.NewLinkLog(s.Space)
	}
	return table
}

func (s *Store) addTable(name string) *Table {
	table := &Table{
		Name:    name,
		store:   s,
		offsets: spill.NewList[int64](s.Space),
		sizes:   spill.NewList[uint32](s.Space),
	}
	s.Tables = append(s.Tables, table)
	return table
}

// DropTable forgets the table of a name, if any, because its key came again.
func (s *Store) DropTable(name []byte) {
	s.Tables = slices.DeleteFunc(s.Tables, func(t *Table) bool { return t.Name == string(name) })
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.sizes.Len() }

// Batch is consecutive rows of a table, prepared on any goroutine. A format
// writes them as one value after another.
type Batch struct {
	tape.Writer
	sizes []uint32
	shape shape.Shape
	links index.Links
}

// Summarize does the share of Append that can run in parallel. piece is any
// number that grows from batch to batch.
func (t *Table) Summarize(b *Batch, piece int64) {
	b.sizes = b.sizes[:0]
	b.shape = shape.Shape{}
	b.links.Reset()
	b.shape.Observe(b.Tape, piece)
	for row := tape.Value(b.Tape); len(row) > 0; row = row.Next() {
		b.sizes = append(b.sizes, uint32(row.Size()))
		if t.Links != nil {
			b.links.Add(row)
		}
	}
}

// Append adds the rows of a summarized batch.
func (t *Table) Append(b *Batch) error {
	if t.Len()+len(b.sizes) >= index.MaxRows {
		return fmt.Errorf("%s has %s rows or more, which is the limit", text.Name(t.Name), text.Count(index.MaxRows))
	}
	if err := t.store.turnTo(t); err != nil {
		return err
	}
	if _, err := t.store.scratch.WriteAt(b.Tape, t.store.size); err != nil {
		return err
	}
	for _, size := range b.sizes {
		t.offsets.Add(t.store.size)
		t.store.size += int64(size)
	}
	t.sizes.Extend(b.sizes)
	t.Shape.Merge(&b.shape)
	err := cmp.Or(t.offsets.Err(), t.sizes.Err())
	if err == nil && t.Links != nil {
		err = t.Links.Append(&b.links)
	}
	return err
}

// turnTo ends the arrays of the table before next. That closes their files, of
// which a source with many tables would otherwise hold too many open.
func (s *Store) turnTo(next *Table) error {
	previous := s.filling
	s.filling = next
	if previous == nil || previous == next {
		return nil
	}
	_, err := previous.InSourceOrder()
	if err == nil && previous.Links != nil {
		_, err = previous.Links.Links()
	}
	return err
}
