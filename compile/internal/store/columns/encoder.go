package columns

import (
	"github.com/cocopack/cocopack/compile/internal/store/shape"
	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/compile/internal/store/vector"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/schema"
)

// Encoder turns one chunk of rows at a time into the bytes of a column tree.
// Its positions count from the start of the chunk until Output places them.
type Encoder struct {
	column        *packfile.Column
	children      []*Encoder
	keys          tape.Keys                // of a record
	branches      *[tape.TagCount]*Encoder // of a union
	wide          *Encoder                 // the union's branch for integers beyond 2^53
	factors       *[shortTagMask + 1]int64 // from a short number's digits to the column's, by tag
	vectorFactors *vector.Factors          // the same, for vectors
	width         int                      // of a number, in bytes; 0 for other kinds

	// The chunk so far.
	count    int
	rows     []uint32 // the parent's row of each value, if the column lists them
	ends     []uint32 // where each value ends in values or in the first child
	values   []byte
	integers []byte // a byte per value, packed into bits on output
}

// NewEncoder returns an encoder for the values that a column was planned from.
func NewEncoder(c *packfile.Column) *Encoder {
	e := &Encoder{column: c}
	for _, child := range c.Children {
		e.children = append(e.children, NewEncoder(child))
	}
	switch c.Kind {
	case schema.ColumnKindInteger, schema.ColumnKindFloat, schema.ColumnKindNumber:
		e.width = c.Values.Width()
		e.factors = factorsFor(c.Decimals)
		e.vectorFactors = vector.NewFactors(e.factors[:])
	case schema.ColumnKindRecord:
		for _, child := range c.Children {
			e.keys.Add(child.Name)
		}
	case schema.ColumnKindUnion:
		e.routeBranches()
	}
	return e
}

// floatTags are those of the short floats, by their decimal places, and that of the rest.
var floatTags = []tape.Tag{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, tape.Float}

var tagsOfKind = map[schema.ColumnKind][]tape.Tag{
	schema.ColumnKindNull:       {tape.Null},
	schema.ColumnKindBool:       {tape.False, tape.True},
	schema.ColumnKindInteger:    {tape.ShortInt, tape.Int},
	schema.ColumnKindFloat:      floatTags,
	schema.ColumnKindNumber:     append([]tape.Tag{tape.ShortInt, tape.Int}, floatTags...),
	schema.ColumnKindBigInteger: {tape.BigInt},
	schema.ColumnKindString:     {tape.String},
	schema.ColumnKindList:       {tape.List},
	schema.ColumnKindRecord:     {tape.Object},
	schema.ColumnKindMap:        {tape.Object, tape.Map},
	schema.ColumnKindBytes:      {tape.Bytes},
	schema.ColumnKindTuple:      {tape.Tuple},
	schema.ColumnKindArray:      {tape.Array},
}

// routeBranches finds the branch of a union for each tag. If there is both an
// Integer and a Number branch, the Number branch comes later and so takes the
// integers' tags, which leaves the Integer branch only the wide ones.
func (e *Encoder) routeBranches() {
	e.branches = new([tape.TagCount]*Encoder)
	for _, branch := range e.children {
		for _, tag := range tagsOfKind[branch.column.Kind] {
			e.branches[tag] = branch
		}
		if branch.column.Kind == schema.ColumnKindInteger {
			e.wide = branch
		}
	}
}

// Encode adds every value on a tape.
func (e *Encoder) Encode(values tape.Value) {
	if e.width > 0 {
		e.encodeNumbers(values)
		return
	}
	for ; len(values) > 0; values = values.Next() {
		e.encode(values)
	}
}

// encode adds the first value on a tape.
func (e *Encoder) encode(v tape.Value) {
	switch e.column.Kind {
	case schema.ColumnKindInteger, schema.ColumnKindFloat, schema.ColumnKindNumber:
		e.encodeNumber(v)
		return
	case schema.ColumnKindBool:
		e.values = append(e.values, v.Tag()-tape.False)
	case schema.ColumnKindString, schema.ColumnKindBigInteger, schema.ColumnKindBytes:
		e.values = append(e.values, v.Text()...)
		e.end(len(e.values))
	case schema.ColumnKindArray:
		part := v.Content()
		for _, child := range e.children {
			child.encode(part)
			part = part.Next()
		}
	case schema.ColumnKindList, schema.ColumnKindTuple:
		e.children[0].Encode(v.Content())
		e.end(e.children[0].count)
	case schema.ColumnKindMap:
		for members := v.Content(); len(members) > 0; members = members.Next().Next() {
			e.children[0].encode(members)
			e.children[1].encode(members.Next())
		}
		e.end(e.children[0].count)
	case schema.ColumnKindRecord:
		at := -1 // the field of the previous member; the next field is the best guess
		for members := v.Content(); len(members) > 0; {
			key, value := members.Member()
			at = e.keys.Find(key, at+1)
			e.children[at].encodeAt(e.count, value)
			members = value.Next()
		}
	case schema.ColumnKindUnion:
		branch := e.branches[v.Tag()]
		if v.Tag() == tape.Int && shape.IsWide(v.Int()) {
			branch = e.wide
		}
		branch.encodeAt(e.count, v)
	}
	e.count++
}

// encodeAt is encode for the child of a record or union.
func (e *Encoder) encodeAt(parentRow int, v tape.Value) {
	if e.column.Rows != nil {
		e.rows = append(e.rows, uint32(parentRow))
	}
	e.encode(v)
}

// end notes where a value ends, unless the column has one width for all.
func (e *Encoder) end(position int) {
	if e.column.Offsets != nil {
		e.ends = append(e.ends, uint32(position))
	}
}

// reset empties the chunk of this column alone, and keeps its memory.
func (e *Encoder) reset() {
	e.count = 0
	e.rows = e.rows[:0]
	e.ends = e.ends[:0]
	e.values = e.values[:0]
	e.integers = e.integers[:0]
}
