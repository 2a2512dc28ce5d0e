package text

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
)

// AppendFloat writes a float as Python's json module does: the shortest digits
// that give it back, in a form that does not read as an integer.
func AppendFloat(out []byte, value float64) []byte {
	// Most coordinates are short decimals, whose two halves are looked up. No two
	// decimals of up to 15 digits have one float, so one that gives it back is the shortest.
	if value > 0 && value < shortBelow-1 {
		thousandths := uint32(value*1000 + 0.5)
		if float64(thousandths)/1000 == value {
			return appendShort(slices.Grow(out, shortRoom), thousandths)
		}
	}
	return appendAnyFloat(out, value)
}

// AppendDecimals writes each number over 10^places as AppendFloat would, and a comma after it.
func AppendDecimals[T uint16 | uint32](out []byte, numbers []T, places uint8) []byte {
	divisor := math.Pow10(int(places))
	if divisor > 1000 {
		for _, number := range numbers {
			out = append(AppendFloat(out, float64(number)/divisor), ',')
		}
		return out
	}
	scale := uint64(1000 / divisor)
	// No number here takes more than that room, with its comma.
	out = slices.Grow(out, len(numbers)*shortRoom)
	for _, number := range numbers {
		if thousandths := uint64(number) * scale; thousandths < shortBelow*1000 {
			out = appendShort(out, uint32(thousandths))
		} else {
			out = appendAnyFloat(out, float64(number)/divisor)
		}
		out = append(out, ',')
	}
	return out
}

func appendAnyFloat(out []byte, value float64) []byte {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return append(out, "NaN"...)
	case math.IsInf(value, 1):
		return append(out, "Infinity"...)
	case math.IsInf(value, -1):
		return append(out, "-Infinity"...)
	case (size != 0 && size < 1e-4) || size >= 1e16: // where Python's repr takes an exponent
		return strconv.AppendFloat(out, value, 'e', -1, 64)
	}
	start := len(out)
	out = strconv.AppendFloat(out, value, 'f', -1, 64)
	if bytes.IndexByte(out[start:], '.') < 0 {
		out = append(out, ".0"...)
	}
	return out
}

// shortBelow bounds the numbers whose text is looked up.
const shortBelow = 10_000

// piece is a text of up to 7 bytes, lowest first, with its length in the top byte.
type piece uint64

const pieceBytes = 8

func pieceOf(text []byte) piece {
	var padded [pieceBytes]byte
	copy(padded[:], text)
	padded[pieceBytes-1] = byte(len(text))
	return piece(binary.LittleEndian.Uint64(padded[:]))
}

// shortRoom is the spare capacity that appendShort needs, in bytes.
const shortRoom = 2 * pieceBytes

// appendShort stores all 8 bytes of each piece, which is quicker than copying fewer.
func appendShort(out []byte, thousandths uint32) []byte {
	whole, fraction := wholes[thousandths/1000], fractions[thousandths%1000]
	room := out[len(out):][:shortRoom]
	binary.LittleEndian.PutUint64(room, uint64(whole))
	binary.LittleEndian.PutUint64(room[whole>>56:], uint64(fraction))
	return out[:len(out)+int(whole>>56+fraction>>56)]
}

var (
	wholes    [shortBelow]piece // "0." to "9999."
	fractions [1000]piece       // by thousandths: "0", "001", ... "01", "011", ... "999"
)

func init() {
	text := make([]byte, 0, pieceBytes)
	for i := range wholes {
		digits := strconv.AppendInt(text, int64(i), 10)
		wholes[i] = pieceOf(append(digits, '.'))
	}
	fractions[0] = pieceOf([]byte("0"))
	for i := 1; i < len(fractions); i++ {
		digits := strconv.AppendInt(text, int64(1000+i), 10)[1:] // with its leading zeros
		fractions[i] = pieceOf(bytes.TrimRight(digits, "0"))
	}
}
