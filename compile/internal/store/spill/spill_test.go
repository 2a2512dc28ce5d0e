package spill_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cocopack/cocopack/compile/internal/store/spill"
	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/test/allocated"
)

func newSpace(t *testing.T, bufferBytes int) *spill.Space {
	space := spill.NewSpace(t.TempDir(), bufferBytes)
	t.Cleanup(space.Discard)
	return space
}

func TestAListHoldsWhatASliceWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, bufferBytes := range []int{0, 8, 100, 1 << 20} {
		for steps := range 40 {
			list := spill.NewList[int64](newSpace(t, bufferBytes))
			var want []int64
			for range steps {
				values := make([]int64, random.IntN(1+random.IntN(30)))
				for i := range values {
					values[i] = random.Int64()
				}
				want = append(want, values...)
				if len(values) == 1 {
					list.Add(values[0])
				} else {
					list.Extend(values)
				}
			}
			for range 2 { // asking again changes nothing
				got, err := list.Slice()
				if err != nil || !slices.Equal(got, want) || list.Len() != len(want) {
					t.Fatalf("%d steps with a buffer of %d: got %v (%v), want %v", steps, bufferBytes, got, err, want)
				}
			}
		}
	}
}

func TestPermuteMovesEachValueToItsPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, count := range []int{0, 1, 31, 32, 33, 64, 100, 5000} { // the least window holds 32
		values := make([]uint32, count)
		places := make([]int32, count)
		want := make([]uint32, count)
		for i, place := range random.Perm(count) {
			values[i] = random.Uint32()
			places[i] = int32(place)
			want[place] = values[i]
		}
		got, err := spill.Permute(newSpace(t, 4), values, places)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%d values: got %v (%v)", count, got, err)
		}
	}
}

func TestALongListTakesLittleMemoryAndLeavesNoFile(t *testing.T) {
	const count = 1 << 20
	dir := t.TempDir()
	space := spill.NewSpace(dir, 4096)
	var got []int64
	var err error
	bytes := allocated.By(func() {
		list := spill.NewList[int64](space)
		for i := range int64(count) {
			list.Add(i)
		}
		got, err = list.Slice()
	})
	if err != nil || len(got) != count || got[count-1] != count-1 || bytes > count {
		t.Errorf("got %d elements (%v) for %d bytes", len(got), err, bytes)
	}
	space.Discard()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("%v are left (%v)", left, err)
	}
}

func TestAListThatCannotSpillSaysSo(t *testing.T) {
	list := spill.NewList[byte](spill.NewSpace(filepath.Join(t.TempDir(), "gone"), 2))
	list.Extend([]byte("abc"))
	list.Add('d')
	_, sliceErr := list.Slice()
	for _, err := range []error{list.Err(), sliceErr} {
		if _, ok := errors.AsType[*atomicfile.ScratchError](err); !ok {
			t.Errorf("got %v", err)
		}
	}
}

func TestMapRefusesAFileThatLostItsEnd(t *testing.T) {
	dir := t.TempDir()
	scratch, err := atomicfile.NewScratch(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer scratch.Discard()
	if _, err := scratch.WriteAt([]byte("abc"), 0); err != nil {
		t.Fatal(err)
	}
	_, err = spill.Map(scratch, 5)
	want := "cannot write scratch data in " + dir + ": only 3 of 5 bytes reached the disk; is it full?"
	if _, ok := errors.AsType[*atomicfile.ScratchError](err); !ok || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
