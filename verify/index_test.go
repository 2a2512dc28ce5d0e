package verify_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/packfile/damage"
	"github.com/cocopack/cocopack/internal/test/packtest"
	"github.com/cocopack/cocopack/verify"
)

// swapFirst exchanges the first two rows of a buffer of positions.
func swapFirst(b *packfile.Buffer) {
	b.Data[0], b.Data[4] = b.Data[4], b.Data[0]
}

func TestAWellFormedIndexMustAgreeWithTheRecords(t *testing.T) {
	const source = `{"images": [{"id": 1}, {"id": 2}, {"id": 3}, {"id": 3}], "annotations": [
		{"id": 1, "image_id": 1, "category_id": 5}, {"id": 2, "image_id": 1, "category_id": 5},
		{"id": 3, "image_id": 2, "category_id": 6}, {"id": 4, "image_id": 3, "category_id": 7},
		{"id": 5, "image_id": 8, "category_id": 8}, {"id": 6, "image_id": 9, "category_id": 9}]}`
	field := func(d *packfile.Directory, name string) []byte { return d.Table("annotations").Field(name).Values.Data }
	for _, c := range []struct {
		want string
		edit func(d *packfile.Directory)
	}{
		{"annotation ids", func(d *packfile.Directory) { swapFirst(d.Index.Annotations.Rows) }},
		{"annotation ids", func(d *packfile.Directory) { d.Index.Annotations.Integers.Data[5] = 7 }},
		{"category ids", func(d *packfile.Directory) { field(d, "category_id")[0] = 4 }},
		{"category ids", func(d *packfile.Directory) { swapFirst(d.Index.Categories.Rows) }}, // equal ids, out of order
		{"image ids", func(d *packfile.Directory) { swapFirst(d.Index.Images.Rows) }},
		{"ids of unlisted images", func(d *packfile.Directory) { swapFirst(d.Index.Unlisted.Rows) }},
		{"ranges of annotations", func(d *packfile.Directory) { field(d, "image_id")[1] = 2 }},
		{"ranges of annotations", func(d *packfile.Directory) { d.Index.Stops.Data[0], d.Index.Starts.Data[4] = 1, 1 }},
		{"ranges of annotations", func(d *packfile.Directory) { d.Index.Stops.Data[12] = 3 }}, // one of two equal ids has none
		{"ranges of annotations", func(d *packfile.Directory) { // an image's annotation among those of none
			field(d, "image_id")[4] = 2
			d.Index.Unlisted.Integers.Data[0] = 2
		}},
	} {
		data := packtest.Bytes(t, source)
		d, _ := packfile.Parse(data)
		c.edit(d)
		assertIndexIsWrong(t, packtest.Reseal(data), c.want)
	}
}

func TestTextIDsMustAgreeWithTheIndex(t *testing.T) {
	data := packtest.Bytes(t, `{"images": [{"id": "a"}, {"id": 1}, {}]}`)
	d, _ := packfile.Parse(data)
	d.Index.Images.Keys.Data[1] = 'b'
	assertIndexIsWrong(t, packtest.Reseal(data), "image ids")
}

func assertIndexIsWrong(t *testing.T, data []byte, part string) {
	t.Helper()
	if err := damage.Check(t.Context(), slices.Clone(data)); err != nil {
		t.Fatalf("%s: the index is not well formed: %v", part, err)
	}
	report, err := verify.Bytes(t.Context(), "test.cpk", data, verify.Options{Ignore: []string{"damaged"}})
	want := strings.ReplaceAll("error damaged : the index's PART disagree with the records", "PART", part)
	if got := lines(report); err != nil || got != want {
		t.Errorf("got %q, %v; want %s", got, err, want)
	}
}
