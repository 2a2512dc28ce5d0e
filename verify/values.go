package verify

import (
	"math"
	"math/big"
	"strconv"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
)

// respelled returns the id that differs from v only as "7" does from 7, and
// how a message should name it.
func respelled(v reader.Value) (id packfile.MapKey, name string, ok bool) {
	if written, isText := v.Text(); isText {
		const longest = 100 // digits; longer ones are slow to parse, and no ids
		if len(written) > longest {
			return packfile.MapKey{}, "", false
		}
		integer, isInteger := new(big.Int).SetString(written, 10)
		if !isInteger {
			return packfile.MapKey{}, "", false
		}
		return packfile.BigID(integer).MapKey(), "the number " + integer.String(), true
	}
	original, isID := packfile.MapKeyOf(v)
	integer, isInteger := original.Integer()
	if !isID || !isInteger {
		return packfile.MapKey{}, "", false
	}
	digits := strconv.FormatInt(integer, 10)
	return packfile.TextID(packfile.KeyString, digits).MapKey(), "the string " + strconv.Quote(digits), true
}

// readNumber reads a number as the readers do, from a string too.
func readNumber(v reader.Value) (float64, bool) {
	if written, isText := v.Text(); isText {
		return text.Number(written)
	}
	return v.Float()
}

func isPresent(v reader.Value) bool { return v.Kind() != reader.Missing && v.Kind() != reader.Null }

// hasContent is false for an empty list too, which declares nothing.
func hasContent(v reader.Value) bool {
	if v.Kind() == reader.List {
		return v.Len() > 0
	}
	return isPresent(v)
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
