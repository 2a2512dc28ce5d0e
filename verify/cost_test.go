package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/compile"
	"github.com/cocopack/cocopack/internal/test/allocated"
	"github.com/cocopack/cocopack/internal/test/packtest"
	"github.com/cocopack/cocopack/verify"
)

// checkCost returns the report on a source, and fails if it takes too many bytes.
func checkCost(t *testing.T, source coco, options verify.Options, most int) *verify.Report {
	t.Helper()
	pack := packtest.Build(t, source.String(), compile.Options{})
	var report *verify.Report
	var err error
	used := allocated.By(func() { report, err = verify.File(t.Context(), pack, options) })
	if err != nil {
		t.Fatal(err)
	}
	if used > most {
		t.Errorf("it allocated %d bytes, over %d", used, most)
	}
	return report
}

func TestCostOfOneHugeValue(t *testing.T) {
	const length = 600_000
	zeros := strings.Repeat("0,", length)
	digits := strings.Repeat("7", length)
	const mask = `"segmentation": {"size": [30, 40], "counts": %s}`
	for name, c := range map[string]struct {
		source    coco
		bytesEach int // for each character or number
		wantCode  string
	}{
		"runs as text":   {with(fmt.Sprintf(mask, `"`+strings.Repeat("0", length)+`"`)), 2, "bad-rle"},
		"runs as a list": {with(fmt.Sprintf(mask, "["+zeros+"32, 4, 26, 4, 26, 4, 1104]")), 10, ""},
		"polygon":        {with(`"segmentation": [[` + zeros + `1, 0, 1, 1]]`), 10, ""},
		"keypoints":      {with(`"keypoints": [` + zeros + `1, 1, 2]`), 10, "keypoint-count"},
		"mixed numbers":  {with(`"keypoints": [` + zeros + `1, 1, "2"]`), 18, "keypoint-count"},
		"integer id":     {with(`"area": null, "id": ` + digits), 10, "missing-area"},
		"text id":        {with(`"area": null, "id": "` + strings.Repeat("\\u0001", length) + `"`), 10, "missing-area"},
		"unknown id":     {with(`"image_id": ` + digits), 10, "unknown-image"},
		"matching ids":   {coco{annotations: annotation(`"category_id": -` + digits), categories: `{"id": -` + digits + `}`}, 10, ""},
	} {
		t.Run(name, func(t *testing.T) {
			code := ""
			if report := checkCost(t, c.source, verify.Options{}, c.bytesEach*length); len(report.Findings) > 0 {
				code = report.Findings[0].Code
			}
			if code != c.wantCode {
				t.Errorf("the first finding is %q, not %q", code, c.wantCode)
			}
		})
	}
}

func TestCostOfCategoriesThatShareAnID(t *testing.T) {
	const repeats, length = 300, 200_000
	theirs := coco{categories: `{"id": 3, "name": "` + strings.Repeat("a", length) + `"}`}
	ours := coco{categories: strings.Repeat(`{"id": 3, "name": "b"},`, repeats-1) + `{"id": 3, "name": "b"}`}
	options := verify.Options{Against: packtest.Build(t, theirs.String(), compile.Options{})}
	report := checkCost(t, ours, options, 40*length)
	if last := report.Findings[len(report.Findings)-1]; last.Code != "categories-differ" || last.Count != repeats {
		t.Errorf("got %s %d times", last.Code, last.Count)
	}
}

func TestIntegersBeyond64BitsAreIDs(t *testing.T) {
	const large = "100000000000000000000"
	source := coco{images: image(`"id": 1e20`), annotations: annotation(`"image_id": "` + large + `", "category_id": 1e20`), categories: `{"id": ` + large + `}`}
	want := `error unknown-image annotations[0] 1: image_id is "` + large + `", but an image has the number ` + large + ` as its id, and a string never matches a number`
	if got := lines(check(t, source, verify.Options{})); got != want {
		t.Errorf("got %s", got)
	}
}
