package index_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cocopack/cocopack/compile/internal/store/index"
	"github.com/cocopack/cocopack/compile/internal/store/spill"
	"github.com/cocopack/cocopack/compile/internal/store/tape/tapetest"
	"github.com/cocopack/cocopack/internal/packfile"
)

type fataler interface{ Fatal(...any) }

func check(t fataler, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// bufferSizes make every array spill, then only long ones, and then none.
var bufferSizes = []int{0, 9, 1 << 20}

// linksOf returns the links of rows that each have one id under a key. Each row
// is a batch of its own.
func linksOf[T any](t fataler, space *spill.Space, key string, ids []T) *index.Links {
	log := index.NewLinkLog(space)
	var batch index.Links
	for _, id := range ids {
		batch.Reset()
		batch.Add(tapetest.Of(tapetest.Object{key, id}))
		check(t, log.Append(&batch))
	}
	all, err := log.Links()
	check(t, err)
	return all
}

func numbersIn(buffer *packfile.Buffer) []int {
	var numbers []int
	for i := range buffer.Count() {
		numbers = append(numbers, int(buffer.Int(i)))
	}
	return numbers
}

func TestAnnotationsAreGroupedByImage(t *testing.T) {
	for i, bufferBytes := range bufferSizes {
		space := spill.NewSpace(t.TempDir(), bufferBytes)
		t.Cleanup(space.Discard)
		images := linksOf(t, space, "id", []any{7, "b", 1, 7.0, 9})
		annotations := linksOf(t, space, "image_id", []any{"b", 7, "a", true, math.NaN(), 7, "b"})
		threads := 1 + i
		x, stored, err := index.Build(t.Context(), space, images, annotations, threads)
		check(t, err)

		if want := []int32{2, 0, 5, 4, 6, 1, 3}; !slices.Equal(stored, want) || x.Listed != 5 {
			t.Errorf("got the rows %v, of which %d are listed", stored, x.Listed)
		}
		for _, c := range []struct {
			name   string
			buffer *packfile.Buffer
			want   []int
		}{
			{"starts", x.Starts, []int{0, 2, 4, 0, 5}},
			{"stops", x.Stops, []int{2, 4, 5, 2, 5}},
			{"source order", x.SourceOrder, []int{2, 0, 5, 4, 6, 1, 3}},
			{"images by id", x.Images.Rows, []int{2, 0, 3, 4, 1}},
			{"unlisted annotations that have an image id", x.Unlisted.Rows, []int{5}},
		} {
			if got := numbersIn(c.buffer); !slices.Equal(got, c.want) {
				t.Errorf("%s: got %v, want %v", c.name, got, c.want)
			}
		}
	}
}

func TestALookupFindsEveryRowOfAnIDInSourceOrder(t *testing.T) {
	anyID := rapid.OneOf(rapid.IntRange(-2, 2).AsAny(), rapid.Int().AsAny(), rapid.StringMatching(`[ab]{0,2}`).AsAny())
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		space := spill.NewSpace(dir, rapid.SampledFrom(bufferSizes).Draw(t, "buffer"))
		defer space.Discard()
		ids := rapid.SliceOfN(anyID, rapid.IntRange(0, 50).Draw(t, "least"), -1).Draw(t, "ids")
		want := map[any][]int{}
		for row, id := range ids {
			want[id] = append(want[id], row)
		}
		x, _, err := index.Build(t.Context(), space, linksOf(t, space, "id", ids), &index.Links{}, 2)
		check(t, err)
		for id, rows := range want {
			stored, _ := packfile.IDOf(id)
			start, stop := x.Images.Find(stored)
			if got := numbersIn(x.Images.Rows)[start:stop]; !slices.Equal(got, rows) {
				t.Fatalf("%v has the rows %v, want %v", id, got, rows)
			}
		}
	})
}

func TestAnImageIsFoundWhetherIDsAreDenseOrSparse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		space := spill.NewSpace("", 1<<20) // nothing spills
		centre := rapid.SampledFrom([]int{0, 1000, math.MinInt64 + 5, math.MaxInt64 - 5}).Draw(t, "centre")
		near := rapid.Map(rapid.IntRange(-5, 5), func(distance int) int { return centre + distance })
		anywhere := rapid.OneOf(near, rapid.Int())
		imageIDs := rapid.OneOf(rapid.SliceOf(near), rapid.SliceOf(anywhere)).Draw(t, "images")
		owners := rapid.SliceOf(anywhere).Draw(t, "annotations")

		x, stored, err := index.Build(t.Context(), space, linksOf(t, space, "id", imageIDs), linksOf(t, space, "image_id", owners), 2)
		check(t, err)
		for i, owner := range owners {
			start, stop := x.Listed, len(owners)
			if image := slices.Index(imageIDs, owner); image >= 0 {
				start, stop = x.Starts.Position(image), x.Stops.Position(image)
			}
			if row := int(stored[i]); row < start || row >= stop {
				t.Fatalf("annotation %d is at %d, want from %d up to %d", i, row, start, stop)
			}
		}
	})
}
