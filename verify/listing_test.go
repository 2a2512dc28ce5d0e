package verify_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/compile"
	"github.com/cocopack/cocopack/internal/test/packtest"
	"github.com/cocopack/cocopack/verify"
)

func TestAListingHasEveryExampleInTheOrderOfTheSource(t *testing.T) {
	const count = 10_000
	var members []string
	for i := range count { // the first are of the last image, and so stored last
		members = append(members, fmt.Sprintf(`"image_id": %d, "bbox": [0, 0, %d, 0], "area": null`, 8-i/100%2, i))
	}
	source := several(members...)
	source.images = image(`"width": 10000`) + "," + image(`"id": 8, "file_name": "b", "width": 10000`)
	pack := packtest.Build(t, source.String(), compile.Options{})
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)

	options := verify.Options{Ignore: []string{"missing-area"}}
	listing, err := verify.List(t.Context(), pack, options)
	if err != nil {
		t.Fatal(err)
	}
	if report, _ := verify.File(t.Context(), pack, options); !reflect.DeepEqual(listing.Report, report) {
		t.Errorf("its report is %+v, not %+v", listing.Report, report)
	}
	i := 0
	for example, err := range listing.Examples(listing.Findings[0]) {
		want := verify.Example{Path: fmt.Sprintf("annotations[%d]", i), ID: fmt.Append(nil, i+1), Detail: fmt.Sprintf("bbox is [0,0,%d,0]", i)}
		if err != nil || !reflect.DeepEqual(example, want) {
			t.Fatalf("got %+v, %v; want %+v", example, err, want)
		}
		i++
	}
	listing.Close()
	if left, _ := os.ReadDir(scratch); i != count || len(left) > 0 {
		t.Errorf("it listed %d, and left %v", i, left)
	}

	t.Setenv("TMPDIR", filepath.Join(scratch, "gone"))
	if _, err := verify.List(t.Context(), pack, options); err == nil || !strings.Contains(err.Error(), "cannot keep the findings in "+scratch) {
		t.Errorf("got %v", err)
	}
}
