package columns_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"reflect"
	"testing"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/compile/internal/store/tape/tapetest"
	"github.com/cocopack/cocopack/compile/internal/store/vector"
)

// randomLists returns lists of numbers, whose range and places decide among all the widths of a column.
func randomLists(random *rand.Rand) []any {
	limit := int64(1) << (1 + random.IntN(23))
	least := []int64{0, 1 - limit, limit - 1}[random.IntN(3)]
	mostPlaces := random.IntN(1 + random.IntN(int(tape.ShortInt)))
	integersInTen := []int{0, 3, 10}[random.IntN(3)]
	stranger := []any{1, 1, 0.5, 1 << 24, nil}[random.IntN(5)]
	lists := make([]any, 4)
	for i := range lists {
		numbers := make([]any, random.IntN(40))
		for at := range numbers {
			digits := least + random.Int64N(limit-least)
			switch {
			case random.IntN(30) == 0:
				numbers[at] = stranger
			case random.IntN(10) < integersInTen:
				numbers[at] = int(digits)
			default:
				numbers[at] = tapetest.Decimal{Places: tape.Tag(random.IntN(mostPlaces + 1)), Digits: digits}
			}
		}
		lists[i] = numbers
	}
	return lists
}

func TestVectorsGiveTheShapeAndTheBytesOfThePlainLoops(t *testing.T) {
	if !vector.Enabled {
		t.Skip("this processor has no AVX2")
	}
	t.Cleanup(func() { vector.Enabled = true })
	packOf := func(lists []any) []byte {
		content, err := os.ReadFile(writePack(t, lists, len(lists)))
		check(t, err)
		return content
	}
	random := rand.New(rand.NewPCG(7, 8))
	for range 1000 {
		lists := randomLists(random)
		vector.Enabled = false
		wantShape, wantPack := shapeOf(lists...), packOf(lists)
		vector.Enabled = true
		if !reflect.DeepEqual(shapeOf(lists...), wantShape) {
			t.Fatalf("%v: the shapes differ", lists)
		}
		if !bytes.Equal(packOf(lists), wantPack) {
			t.Fatalf("%v: the packs differ", lists)
		}
	}
}
