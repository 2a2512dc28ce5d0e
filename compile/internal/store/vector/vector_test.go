package vector_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/compile/internal/store/tape/tapetest"
	"github.com/cocopack/cocopack/compile/internal/store/vector"
)

// The callers' tests compare with their plain loops, which would also hide a function that takes nothing.
func TestAnOrdinaryRunIsTakenWhole(t *testing.T) {
	if !vector.Enabled {
		t.Skip("this processor has no AVX2")
	}
	const list = "[1.50,2, 0.25,\n  7.0,0,3,4,5,600]"
	text := []byte(list + strings.Repeat(" ", 100))
	values, next, count := vector.Parse(make([]byte, 0, 100), text, 1)
	want := tapetest.Of(
		tapetest.Decimal{Places: 1, Digits: 15}, 2, tapetest.Decimal{Places: 2, Digits: 25}, tapetest.Decimal{Digits: 7},
		0, 3, 4, 5, 600,
	)
	if !bytes.Equal(values, want) || next != len(list)-1 || count != 9 {
		t.Fatalf("parsed %d numbers up to %d: %v", count, next, values)
	}

	summary, count := vector.Summarize(values)
	if want := (vector.Summary{Low: 0, High: 600e9, Ints: 6, Tags: 0b100_0000_0111}); summary != want || count != 9 {
		t.Errorf("summed up %d numbers as %+v", count, summary)
	}

	hundredths := vector.NewFactors([]int64{100, 10, 1, 10: 100})
	encoded, count := vector.Encode(nil, values, hundredths, 2)
	var got []int
	for pair := range slices.Chunk(encoded, 2) {
		got = append(got, int(pair[0])|int(pair[1])<<8)
	}
	if want := []int{150, 200, 25, 700, 0, 300, 400, 500, 60000}; !slices.Equal(got, want) || count != 9 {
		t.Errorf("encoded %d numbers as %v", count, got)
	}
}
