package packfile

import "github.com/cocopack/cocopack/schema"

// Array is one value of an Array column.
type Array struct {
	TypeText string
	Type     DType
	Shape    []int
	Fortran  bool
	Count    int    // of elements
	Data     []byte // in the file
}

// Load reads value i of c, reusing Shape. It reports whether the parts fit.
func (a *Array) Load(c *Column, i int) bool {
	const longestType = 16 // bytes
	types, shapes, data := c.Children[0], c.Children[1], c.Children[3]
	start, stop, ok := types.Offsets.Span(i, len(types.Values.Data))
	if !ok || stop-start > longestType {
		return false
	}
	if text := types.Values.Data[start:stop]; string(text) != a.TypeText || a.TypeText == "" {
		if a.Type, ok = ParseDType(string(text)); !ok {
			return false
		}
		a.TypeText = string(text)
	}

	extents := shapes.Children[0]
	if start, stop = i*shapes.Width, (i+1)*shapes.Width; shapes.Offsets != nil {
		start, stop, ok = shapes.Offsets.Span(i, extents.Count)
	}
	if !ok || stop-start > MaxDimensions || start < stop && extents.Kind != schema.ColumnKindInteger {
		return false
	}
	for a.Shape = a.Shape[:0]; start < stop; start++ {
		a.Shape = append(a.Shape, int(extents.Values.Int(start)))
	}
	a.Fortran = c.Children[2].Values.Data[i] != 0
	if a.Count, ok = Elements(a.Shape); !ok {
		return false
	}
	if start, stop, ok = data.Offsets.Span(i, len(data.Values.Data)); ok {
		a.Data = data.Values.Data[start:stop:stop]
	}
	return ok && len(a.Data) == a.Type.StoredSize(a.Count)
}

// Place returns where element i, counted in C order, is stored.
func (a *Array) Place(i int) (place int) {
	if !a.Fortran {
		return i
	}
	for axis := len(a.Shape) - 1; axis >= 0; axis-- {
		place, i = place*a.Shape[axis]+i%a.Shape[axis], i/a.Shape[axis]
	}
	return place
}

// Bit returns element i, in C order, of an array of booleans.
func (a *Array) Bit(i int) byte {
	place := a.Place(i)
	return a.Data[place/8] >> (place % 8) & 1
}

// Element returns the bytes of element i, in C order, of any other array.
func (a *Array) Element(i int) []byte { return a.Data[a.Place(i)*a.Type.Size:][:a.Type.Size] }
