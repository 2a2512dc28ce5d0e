package columns

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/compile/internal/store/vector"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/schema"
)

// shortTagMask keeps every short number's tag, and spares a bounds check on the factors.
const shortTagMask = 15

// divisors turns a short number's digits into its value, by tag.
var divisors = [shortTagMask + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, tape.ShortInt: 1}

// isInteger is 1 for the tags of integers, and 0 for all others.
var isInteger = [256]byte{tape.ShortInt: 1, tape.Int: 1}

// factorsFor returns what a short number's digits must be multiplied by, for
// each tag, to have a column's decimal places.
func factorsFor(decimals uint8) *[shortTagMask + 1]int64 {
	var factors [shortTagMask + 1]int64
	factors[tape.ShortInt] = int64(packfile.PowersOfTen[decimals])
	for places := range decimals + 1 {
		factors[places] = int64(packfile.PowersOfTen[decimals-places])
	}
	return &factors
}

// encodeNumbers is Encode for a column of numbers.
func (e *Encoder) encodeNumbers(values tape.Value) {
	for len(values) > 0 {
		if values.Tag() > tape.ShortInt || e.column.Values.Element == schema.ElementFloat64 {
			e.encodeNumber(values)
			values = values.Next()
		} else {
			values = e.encodeShorts(values)
		}
	}
}

func (e *Encoder) encodeNumber(v tape.Value) {
	var stored int64 // with the column's decimal places
	var float float64
	tag := v.Tag()
	switch tag {
	case tape.Int:
		stored = v.Int() * e.factors[tape.ShortInt]
		float = float64(v.Int())
	case tape.Float:
		float = v.Float()
		stored = int64(math.Round(float * float64(e.factors[tape.ShortInt])))
	default: // a short number
		stored = v.Digits() * e.factors[tag]
		float = float64(v.Digits()) / divisors[tag]
	}
	if e.column.Values.Element == schema.ElementFloat64 {
		stored = int64(math.Float64bits(float))
	}
	e.values = appendLowBytes(e.values, uint64(stored), e.width)
	if e.column.Integers != nil {
		e.integers = append(e.integers, isInteger[tag])
	}
	e.count++
}

// appendLowBytes appends a value as a little-endian integer of width bytes.
func appendLowBytes(out []byte, value uint64, width int) []byte {
	end := len(out) + width
	return binary.LittleEndian.AppendUint64(out, value)[:end]
}

// encodeShorts is encodeNumber for some of the short numbers that a tape starts
// with, at least one, into integers of any width. It returns the rest of the tape.
func (e *Encoder) encodeShorts(values tape.Value) tape.Value {
	var count int
	e.values, count = vector.Encode(e.values, values, e.vectorFactors, e.width)
	if count == 0 {
		e.values, count = appendShorts(e.values, values, e.factors, e.width)
	}
	e.count += count
	if e.column.Integers != nil {
		for i := range count {
			tag := values[i*tape.ShortSize]
			e.integers = append(e.integers, isInteger[tag])
		}
	}
	return values[count*tape.ShortSize:]
}

// appendShorts appends the short numbers that a tape starts with, and counts them.
func appendShorts(out []byte, values tape.Value, factors *[shortTagMask + 1]int64, width int) ([]byte, int) {
	// Each number is written as 8 bytes, and the next overwrites those beyond its width.
	mostNumbers := len(values) / tape.ShortSize
	out = slices.Grow(out, mostNumbers*width+8)
	end := len(out)
	out = out[:cap(out)]
	rest := values
	for len(rest) >= tape.ShortSize && rest.Tag() <= tape.ShortInt {
		stored := rest.Digits() * factors[rest.Tag()&shortTagMask]
		binary.LittleEndian.PutUint64(out[end:], uint64(stored))
		end += width
		rest = rest[tape.ShortSize:]
	}
	return out[:end], (len(values) - len(rest)) / tape.ShortSize
}
