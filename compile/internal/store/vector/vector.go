// Package vector parses, sums up and encodes runs of short numbers several at a
// time, with AVX2.
//
// Each function takes as much of a run as it can, which may be nothing, and
// says how much that was. Its caller's plain loop takes the rest, and all of it
// on other processors. That loop is the reference, and is tested against this.
package vector

import (
	"slices"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
)

// Enabled says whether the processor has the instructions. Tests turn it off.
var Enabled = isSupported()

// blockSize is the bytes of a vector, which holds eight short numbers.
const blockSize = 32

// Parse appends to out the unsigned JSON numbers of up to seven characters that
// start at text[i], which is not its first byte. It returns the position after
// the last, and their count. A comma and any white space lie between them.
func Parse(out, text []byte, i int) (_ []byte, next, count int) {
	if !Enabled {
		return out, i, 0
	}
	read, count := parse(text[i-1:], out[len(out):cap(out)])
	if count == 0 {
		return out, i, 0
	}
	return out[:len(out)+count*tape.ShortSize], i - 1 + read, count
}

// Summary describes some short numbers.
type Summary struct {
	Low, High int64  // in billionths
	Ints      int    // how many have the tag ShortInt
	Tags      uint32 // a bit for each tag
}

// Summarize describes short numbers that a tape starts with, and counts them.
func Summarize(values tape.Value) (Summary, int) {
	if !isWorthwhile(values) {
		return Summary{}, 0
	}
	low, high, ints, count, tags := summarize(values)
	return Summary{Low: low, High: high, Ints: ints, Tags: tags}, count
}

// Encode appends short numbers that a tape starts with to out, and counts them.
// Each becomes its digits times the factor of its tag, in width bytes.
func Encode(out []byte, values tape.Value, factors *Factors, width int) (_ []byte, count int) {
	if !isWorthwhile(values) || width > 4 {
		return out, 0
	}
	out = slices.Grow(out, len(values)/tape.ShortSize*width+blockSize)
	count = encode(values, out[len(out):cap(out)], factors, width)
	return out[:len(out)+count*width], count
}

// Factors holds a factor for each of the tags 0 to 6, and then that of ShortInt.
// A vector has no room for the tags between, so a run ends at them.
type Factors [8]int32

// NewFactors takes the factors from a list by tag. Each must fit 32 bits.
func NewFactors(byTag []int64) *Factors {
	var factors Factors
	for tag := range factors {
		factors[tag] = int32(byTag[tag])
	}
	factors[len(factors)-1] = int32(byTag[tape.ShortInt])
	return &factors
}

// isWorthwhile also makes sure that a whole block can be loaded at any of the values.
func isWorthwhile(values tape.Value) bool {
	return Enabled && len(values) >= blockSize && cap(values)-len(values) >= blockSize
}
