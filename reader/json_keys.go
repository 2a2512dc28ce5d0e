package reader

import (
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/cocopack/cocopack/schema"
)

// distinctKeys counts the members of a map before one whose key is written as
// an earlier one is. If there is such a key, the error names it.
//
// One of the two must be odd, so only the odd keys are kept in memory. A key
// that cannot be written ends the search, as it will end the writing.
func distinctKeys(v Value) (int, error) {
	count := v.stop - v.at
	if !hasOddKey(v) {
		return count, nil
	}
	isWritten := map[string]bool{} // by the JSON of each odd key
	speller := jsonWriter{budget: v.budget(), flushAt: math.MaxInt}
	for i := range count {
		if key := v.keyAt(v.at + i); isOddKey(key) {
			if !speller.spell(key) {
				break
			}
			isWritten[string(speller.buf)] = false
		}
	}

	speller.budget = v.budget()
	for i := range count {
		if !speller.spell(v.keyAt(v.at + i)) {
			break
		}
		isRepeat, isWatched := isWritten[string(speller.buf)]
		if isRepeat {
			const longest = 80
			return i, noJSON{what: fmt.Sprintf("two keys that are both written %.*s", longest, speller.buf)}
		}
		if isWatched {
			isWritten[string(speller.buf)] = true
		}
	}
	return count, nil
}

// spell makes a key's JSON all that the buffer holds, and reports whether it has any.
func (e *jsonWriter) spell(key Value) bool {
	e.buf = e.buf[:0]
	return e.key(key) == nil
}

func hasOddKey(v Value) bool {
	if v.column.Children[mapKeys].Kind == schema.ColumnKindInteger { // these are odd only among others
		return false
	}
	for at := v.at; at < v.stop; at++ {
		if isOddKey(v.keyAt(at)) {
			return true
		}
	}
	return false
}

// isOddKey reports whether JSON can confuse a key with another: it is no
// string, or has lone surrogates that may read as a pair.
func isOddKey(key Value) bool { return key.Kind() != String || !utf8.Valid(key.bytes()) }
