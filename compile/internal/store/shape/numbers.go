package shape

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/compile/internal/store/vector"
	"github.com/cocopack/cocopack/internal/packfile"
)

// Numbers describes the floats and the int64 values at a path.
type Numbers struct {
	Floats int
	Ints   int // that a float64 holds exactly
	Wide   int // the other integers

	ints span // of those Ints that are not short numbers
	wide span
	// decimals spans the short numbers, and the floats that are decimal
	// fractions of up to 32 bits. It counts in billionths, so that numbers with
	// different places compare.
	decimals span
	places   uint32 // bit d is set if one of those floats has d places
	inexact  bool   // some float is no such fraction
}

// span is a closed range. It is empty when low > high.
type span struct{ low, high int64 }

const (
	billion = 1_000_000_000
	// scaledLimit bounds scaled digits: wider ones save nothing over a float64.
	scaledLimit = 1 << 32
	// shortTagMask keeps every short number's tag, and spares a bounds check on billionths.
	shortTagMask = 15
)

// billionths holds the worth of a short number's last digit, by tag.
var billionths = [shortTagMask + 1]int64{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1, tape.ShortInt: 1e9}

func newNumbers() *Numbers {
	empty := span{math.MaxInt64, math.MinInt64}
	return &Numbers{ints: empty, wide: empty, decimals: empty}
}

// with returns the least span that covers both.
func (s span) with(other span) span {
	return span{min(s.low, other.low), max(s.high, other.high)}
}

// scaled returns the span times multiplier over divisor.
func (s span) scaled(multiplier, divisor int64) span {
	if s.low > s.high {
		return s
	}
	return span{s.low * multiplier / divisor, s.high * multiplier / divisor}
}

// observeShorts adds some of the short numbers that a tape starts with, at least one, and counts them.
func (n *Numbers) observeShorts(values tape.Value) int {
	summary, count := vector.Summarize(values)
	if count == 0 {
		summary, count = summarize(values)
	}
	n.addShorts(summary, count)
	return count
}

// observeShort adds one short number.
func (n *Numbers) observeShort(v tape.Value) {
	tag := v.Tag() & shortTagMask
	value := v.Digits() * billionths[tag]
	n.addShorts(vector.Summary{Low: value, High: value, Ints: 1 << tag >> tape.ShortInt, Tags: 1 << tag}, 1)
}

func (n *Numbers) addShorts(s vector.Summary, count int) {
	n.decimals = n.decimals.with(span{s.Low, s.High})
	n.places |= s.Tags &^ (1 << tape.ShortInt) // a float's tag is its places
	n.Ints += s.Ints
	n.Floats += count - s.Ints
}

// summarize describes the short numbers that a tape starts with, and counts them.
// Without vectors its loop sees nearly every number of a COCO file, so it works
// on local variables and does not branch on the kind of number.
func summarize(values tape.Value) (vector.Summary, int) {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	var tagsSeen uint32 // a bit for each tag
	var ints uint32
	at := 0
	for ; at+tape.ShortSize <= len(values); at += tape.ShortSize {
		word := binary.LittleEndian.Uint32(values[at:])
		if tape.Tag(word) > tape.ShortInt {
			break
		}
		digits := int64(int32(word) >> 8)
		value := digits * billionths[word&shortTagMask]
		tagBit := uint32(1) << (word & shortTagMask)
		low = min(low, value)
		high = max(high, value)
		tagsSeen |= tagBit
		ints += tagBit >> tape.ShortInt // 1 for an integer, 0 for a float
	}
	return vector.Summary{Low: low, High: high, Ints: int(ints), Tags: tagsSeen}, at / tape.ShortSize
}

// IsWide reports whether an integer is beyond those that a float64 holds exactly.
func IsWide(value int64) bool {
	return value > packfile.MaxExactInteger || value < -packfile.MaxExactInteger
}

func (n *Numbers) observeInt(value int64) {
	if IsWide(value) {
		n.Wide++
		n.wide = n.wide.with(span{value, value})
	} else {
		n.Ints++
		n.ints = n.ints.with(span{value, value})
	}
}

// observeFloat looks for the fewest decimal places that give the value back exactly.
func (n *Numbers) observeFloat(value float64) {
	n.Floats++
	if n.inexact {
		return
	}
	for places, power := range packfile.PowersOfTen {
		scaled := math.Round(value * power)
		fits := math.Abs(scaled) < scaledLimit // false for NaN too
		if !fits {
			break
		}
		digits := int64(scaled)
		// Comparing bits rules out -0.0, which no integer gives back.
		if math.Float64bits(float64(digits)/power) == math.Float64bits(value) {
			inBillionths := digits * billionths[places]
			n.decimals = n.decimals.with(span{inBillionths, inBillionths})
			n.places |= 1 << places
			return
		}
	}
	n.inexact = true
}

func (n *Numbers) merge(other *Numbers) {
	n.Floats += other.Floats
	n.Ints += other.Ints
	n.Wide += other.Wide
	n.ints = n.ints.with(other.ints)
	n.wide = n.wide.with(other.wide)
	n.decimals = n.decimals.with(other.decimals)
	n.places |= other.places
	n.inexact = n.inexact || other.inexact
}

// IntegerRange returns the extremes of the numbers if none is a float, and
// otherwise those of the wide integers.
func (n *Numbers) IntegerRange() (low, high int64) {
	all := n.wide
	if n.Floats == 0 {
		shortInts := n.decimals.scaled(1, billion)
		all = all.with(n.ints).with(shortInts)
	}
	return all.low, all.high
}

// Scaled returns the fewest decimal places that make integers of the floats
// and Ints, and the extremes of those integers, if there are such places.
func (n *Numbers) Scaled() (places int, low, high int64, ok bool) {
	if n.inexact || n.ints.low <= -scaledLimit || n.ints.high >= scaledLimit {
		return 0, 0, 0, false
	}
	places = bits.Len32(n.places|1) - 1 // the highest bit that is set, or 0
	inBillionths := n.decimals.with(n.ints.scaled(billion, 1))
	all := inBillionths.scaled(1, billionths[places])
	return places, all.low, all.high, true
}
