package packfile

import (
	"math/bits"
	"slices"

	"github.com/cocopack/cocopack/schema"
)

func (b *Buffer) holds(count int) bool { return b != nil && b.Length == byteLength(b.Element, count) }

func (b *Buffer) is(element schema.Element) bool { return b != nil && b.Element == element }

func (b *Buffer) holdsPositions(count int) bool {
	return (b.is(schema.ElementUint32) || b.is(schema.ElementUint64)) && b.holds(count)
}

func (b *Buffer) holdsIntegers() bool {
	return b != nil && (b.Element <= schema.ElementInt32 || b.Element == schema.ElementInt64)
}

func (b *Buffer) holdsNumbers(count int) bool {
	return (b.holdsIntegers() || b.is(schema.ElementFloat64)) && b.holds(count)
}

// wellFormed reports whether the column has the buffers and children that its
// kind and count call for, and no others.
func (c *Column) wellFormed() bool {
	if c.Rows != nil && !c.Rows.holdsPositions(c.Count) || c.Offsets != nil && !c.Offsets.holdsPositions(c.Count+1) {
		return false
	}
	scaled := (c.Kind == schema.ColumnKindFloat || c.Kind == schema.ColumnKindNumber) && c.Values.holdsIntegers()
	if c.Decimals > MaxDecimals || c.Decimals > 0 && !scaled || (c.Integers != nil) != (c.Kind == schema.ColumnKindNumber) {
		return false
	}
	if c.Kind < schema.ColumnKindList || c.Kind == schema.ColumnKindBytes {
		return len(c.Children) == 0 && c.Width == 0 && c.wellFormedScalars()
	}
	return c.Values == nil && c.wellFormedContainers()
}

func (c *Column) wellFormedScalars() bool {
	switch c.Kind {
	case schema.ColumnKindString, schema.ColumnKindBigInteger, schema.ColumnKindBytes:
		return c.Offsets != nil && c.Values.is(schema.ElementUint8)
	case schema.ColumnKindNull:
		return c.Offsets == nil && c.Values == nil
	case schema.ColumnKindBool:
		return c.Offsets == nil && c.Values.is(schema.ElementUint8) && c.Values.holds(c.Count)
	default:
		return c.Offsets == nil && c.Values.holdsNumbers(c.Count) &&
			(c.Integers == nil || c.Integers.is(schema.ElementBit) && c.Integers.holds(c.Count))
	}
}

func (c *Column) wellFormedContainers() bool {
	sparse, total, names := 0, 0, map[string]bool{}
	for _, child := range c.Children {
		if child.Rows != nil {
			sparse++
		}
		total += child.Count
		names[child.Name] = true
	}
	switch c.Kind {
	case schema.ColumnKindList, schema.ColumnKindTuple:
		overflow, items := bits.Mul64(uint64(c.Count), uint64(c.Width))
		return len(c.Children) == 1 && sparse == 0 &&
			(c.Offsets != nil && c.Width == 0 || c.Offsets == nil && overflow == 0 && items == uint64(total))
	case schema.ColumnKindMap:
		return len(c.Children) == 2 && sparse == 0 && c.Offsets != nil && c.Width == 0 &&
			c.Children[0].holdsScalars() && c.Children[0].Count == c.Children[1].Count
	case schema.ColumnKindRecord:
		for _, child := range c.Children {
			if child.Count > c.Count || child.Rows == nil && child.Count < c.Count {
				return false
			}
		}
		return c.Offsets == nil && c.Width == 0 && len(names) == len(c.Children) && len(names) <= MaxRecordKeys
	case schema.ColumnKindUnion:
		return c.Offsets == nil && c.Width == 0 && sparse == len(c.Children) && total == c.Count &&
			len(c.Children) <= int(schema.ColumnKindArray)
	case schema.ColumnKindArray:
		return c.Offsets == nil && c.Width == 0 && sparse == 0 &&
			slices.EqualFunc(c.Children, arrayParts, func(part *Column, kind schema.ColumnKind) bool {
				return part.Kind == kind && part.Count == c.Count
			})
	default:
		return false
	}
}

var arrayParts = []schema.ColumnKind{
	schema.ColumnKindString, schema.ColumnKindList, schema.ColumnKindBool, schema.ColumnKindBytes,
}

func (c *Column) holdsScalars() bool {
	if c.Kind == schema.ColumnKindUnion {
		return !slices.ContainsFunc(c.Children, func(branch *Column) bool { return !branch.holdsScalars() })
	}
	return c.Kind < schema.ColumnKindList || c.Kind == schema.ColumnKindBytes
}

func (l *Lookup) wellFormed() bool {
	if !l.Integers.holdsIntegers() || !l.Keys.is(schema.ElementUint8) || l.KeyOffsets == nil {
		return false
	}
	keys := l.KeyOffsets.Count() - 1
	return keys >= 0 && l.KeyOffsets.holdsPositions(keys+1) && l.Rows.holdsPositions(l.Integers.Count()+keys)
}
