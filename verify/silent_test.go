package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/verify"
)

// several numbers its annotations from 1.
func several(members ...string) coco {
	var annotations []string
	for i, own := range members {
		annotations = append(annotations, annotation(fmt.Sprintf(`"id": %d, %s`, i+1, own)))
	}
	return coco{annotations: strings.Join(annotations, ",")}
}

func named(first, second string) coco {
	return coco{categories: fmt.Sprintf(`{"id": 3, "name": %q}, {"id": 4, "name": %q}`, first, second)}
}

const (
	// triangle has the box [10, 4, 20, 12].
	triangle = `"bbox": [10, 4, 20, 12], "area": 120, "segmentation": [[10, 4, 30, 4, 10, 16]]`
	// block has the box [1, 2, 3, 4], as a list of runs and as a string.
	block       = `"segmentation": {"size": [30, 40], "counts": [32, 4, 26, 4, 26, 4, 1104]}`
	blockAsText = `"segmentation": {"size": [30, 40], "counts": "P14j0000fQ1"}`
	speck       = `"bbox": [0.1, 0.2, 0.3, 0.3], "area": 0.09`
)

func TestWhatOnlyLooksLikeASilentFault(t *testing.T) {
	for name, source := range map[string]any{
		"a stray click":          several(speck, "", triangle),
		"a box without a place":  with(`"bbox": [0, 0, 1, 1], "area": 1`),
		"a tiny image":           coco{images: image(`"width": 2, "height": 2`), annotations: annotation(speck)},
		"one crowd of two":       several(`"iscrowd": 1`, ""),
		"Datumaro's image info":  `{"images": [` + image("") + `], "annotations": [], "categories": []}`,
		"COCO's image info":      `{"images": [` + image("") + `], "categories": [{"id": 1}]}`,
		"an inclusive box":       with(block + `, "bbox": [1, 2, 2, 3]`),
		"a sliver without area":  with(`"bbox": [5, 5, 0.2, 3], "area": 0`),
		"objects of one size":    several("", `"bbox": [9, 9, 4, 3]`),
		"masks of one area":      several(triangle, `"bbox": [0, 0, 12, 10], "area": 120, "segmentation": [[0, 0, 12, 0, 12, 10, 0, 10]]`),
		"hidden parts":           with(triangle + `, "bbox": [0, 0, 40, 30]`),
		"a mask past the image":  with(`"bbox": [0, 4, 30, 12], "segmentation": [[-20, 4, 30, 4, 10, 16]]`),
		"two halves of a box":    several(triangle, triangle+`, "segmentation": [[30, 16, 30, 4, 10, 16]]`),
		"two poses in a box":     several(`"keypoints": [1, 2, 2, 3, 4, 2]`, `"keypoints": [3, 4, 2, 1, 2, 2]`),
		"two classes in a box":   coco{annotations: several("", `"category_id": 4`).annotations, categories: `{"id": 3}, {"id": 4}`},
		"one box on two images":  coco{images: image("") + "," + image(`"id": 8, "file_name": "b"`), annotations: several("", `"image_id": 8`).annotations},
		"a turned box":           several(`"attributes": {"rotation": 0}`, `"attributes": {"rotation": 90}`),
		"two phrases":            several(`"tokens_positive": [[0, 3]]`, `"tokens_positive": [[4, 9]]`),
		"a copy that is ignored": several(`"ignore": 1`, `"ignore": 0`),
		"symbols of either case": named(`\Delta`, `\delta`),
		"letters of either case": named("a", "A"),
	} {
		if got := lines(check(t, source, verify.Options{})); got != "" {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestEachSilentFault(t *testing.T) {
	const first = " annotations[0] 1: "
	const spans = ", but the mask spans [10,4,20,12]"
	const repeat = "repeated-annotation annotations[1] 2: annotations[0] is the same object"
	const unused = "; this one has no annotations, like the parent category that Roboflow adds"
	for _, c := range []struct {
		source any
		want   string
	}{
		{coco{annotations: " "}, `no-annotations : it has 1 image, and "annotations" is empty`},
		{coco{annotations: `{"image_id": 7, "segments_info": []}`}, "no-annotations : every segments_info is empty"},
		{coco{" ", " ", " "}, `no-annotations : it has 0 images, and "annotations" is empty`},
		{several(`"iscrowd": true`, triangle+`, "ignore": 1`), "all-crowd : none is left of 2 objects, the first because of its iscrowd"},
		{coco{annotations: `{"image_id": 7, "segments_info": [` + annotation(`"iscrowd": 1`) + `]}`},
			"all-crowd : none is left of 1 object, the first because of its iscrowd"},

		{with(`"bbox": null, "segmentation": [[0.25, 0.25, 0.5, 0.25, 0.5, 0.75]]`), "normalized-boxes" + first + "its mask spans [0.25,0.25,0.25,0.5] in an image of 40 x 30"},
		{with(speck), "normalized-boxes" + first + "bbox is [0.1,0.2,0.3,0.3] in an image of 40 x 30"},
		{with(triangle + `, "bbox": [0.5, 0.5, 1, 1]`), "normalized-boxes" + first + "bbox is [0.5,0.5,1,1] in an image of 40 x 30"},
		{with(triangle + `, "keypoints": [0.3, 0.2, 2, 0.4, 0.3, 1]`),
			"normalized-boxes" + first + "its box is in pixels, but keypoints is [0.3,0.2,2,0.4,0.3,1]"},

		{with(`"area": 0`), "bad-area" + first + "area is 0 and bbox [1,2,3,4]"},
		{with(block + `, "bbox": null, "area": -12`), "bad-area" + first + "area is -12"},
		{with(`"area": 31`), "bad-area" + first + "area is 31 and bbox [1,2,3,4]; that is more than the box holds"},
		{with(triangle + `, "area": 0.1`), "bad-area" + first + "area is 0.1 and bbox [10,4,20,12]; it seems to be a placeholder, or a share of the image"},
		{several(`"bbox": [1, 2, 30, 4]`, ""), "bad-area" + first + "area is 12 and bbox [1,2,30,4]; most objects have this area"},
		{several(`"bbox": [1, 2, 30, 4]`, "", triangle), "bad-area" + first + "area is 12 and bbox [1,2,30,4]; most objects have this area"},
		{with(triangle + `, "area": 1`), "bad-area" + first + "area is 1 and bbox [10,4,20,12]; it seems to be a placeholder, or a share of the image"},

		{with(triangle + `, "bbox": [20, 10, 20, 12]`), "box-mask-mismatch" + first + "bbox is [20,10,20,12]" + spans + "; it seems that the box's centre is stored as its corner"},
		{with(triangle + `, "bbox": [10, 4, 30, 16]`), "box-mask-mismatch" + first + "bbox is [10,4,30,16]" + spans + "; it seems that the box is stored as two corners, x1, y1, x2, y2"},
		{with(triangle + `, "bbox": [4, 10, 12, 20]`), "box-mask-mismatch" + first + "bbox is [4,10,12,20]" + spans + "; it seems that x and y are swapped"},
		{with(triangle + `, "bbox": [4, 10, 20, 12]`), "box-mask-mismatch" + first + "bbox is [4,10,20,12]" + spans + "; it seems that x and y are swapped"},
		{with(triangle + `, "bbox": [10, 4, 12, 20]`), "box-mask-mismatch" + first + "bbox is [10,4,12,20]" + spans + "; it seems that width and height are swapped"},
		{with(triangle + `, "bbox": [1, 2, 3, 4]`), "box-mask-mismatch" + first + "bbox is [1,2,3,4]" + spans},
		{with(blockAsText + `, "bbox": [20, 20, 3, 4]`), "box-mask-mismatch" + first + "bbox is [20,20,3,4], but the mask spans [1,2,3,4]"},
		{with(`"segmentation": {"size": [30, 40], "counts": [88, 4, 1108]}`), "box-mask-mismatch" + first + "bbox is [1,2,3,4], but the mask spans [2,0,2,30]"},
		{with(`"segmentation": {"size": [30, 40], "counts": [1200]}`), "box-mask-mismatch" + first + "bbox is [1,2,3,4], but the mask has no pixel"},
		{coco{images: image(`"width": 400, "height": 300`), annotations: annotation(triangle + `, "bbox": [0, 0, 400, 300]`)},
			"box-mask-mismatch" + first + "bbox is [0,0,400,300]" + spans},

		{several("", `"bbox": [1.0, 2.0, 3.0, 4.0], "category_id": 3.0, "segmentation": []`), repeat},
		{several(`"bbox": [1.1, 2, 3, 4]`, `"bbox": [1.100000023841858, 2, 3, 4]`), repeat},
		{several(triangle, triangle+`, "segmentation": [[30, 4, 10, 4, 10, 16, 30, 4]]`), repeat},
		{several(block, blockAsText), repeat},
		{several(block+`, "bbox": null`, block+`, "bbox": null`), repeat},

		{named("cat", "cat"), `repeated-category-name categories[1] 4: it is "cat", and categories[0] is "cat"` + unused},
		{named("café", "Cafe\u0301 "), "repeated-category-name categories[1] 4: it is \"Cafe\u0301 \", and categories[0] is \"café\"" + unused},
		{coco{categories: `{"id": 0, "name": "cat"}, {"id": 3, "name": "cat"}`}, `repeated-category-name categories[0] 0: it is "cat", and categories[1] is "cat"` + unused},
		{coco{annotations: several("", `"category_id": 4`).annotations, categories: named("cat", "cat").categories},
			`repeated-category-name categories[1] 4: it is "cat", and categories[0] is "cat"`},
	} {
		report := check(t, c.source, verify.Options{})
		if got := lines(report); got != "warning "+c.want || !report.OK {
			t.Errorf("%v\n got %s (ok: %v)\nwant %s", c.source, got, report.OK, c.want)
		}
	}
}
