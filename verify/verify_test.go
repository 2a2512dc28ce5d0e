package verify_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/compile"
	"github.com/cocopack/cocopack/internal/test/packtest"
	"github.com/cocopack/cocopack/verify"
)

// A repeated key keeps its last value, so these take members that override theirs.
func image(members string) string {
	return strings.ReplaceAll(`{"id": 7, "file_name": "a.jpg", "width": 40, "height": 30, `+members+`}`, ", }", "}")
}

func annotation(members string) string {
	return strings.ReplaceAll(`{"id": 1, "image_id": 7, "category_id": 3, "bbox": [1, 2, 3, 4], "area": 12, "iscrowd": 0, `+members+`}`, ", }", "}")
}

type coco struct{ images, annotations, categories string }

func (c coco) String() string {
	return fmt.Sprintf(`{"images": [%s], "annotations": [%s], "categories": [%s]}`, cmp.Or(c.images, image("")),
		cmp.Or(c.annotations, annotation("")), cmp.Or(c.categories, `{"id": 3, "name": "cat", "keypoints": ["nose", "tail"]}`))
}

func with(members string) coco { return coco{annotations: annotation(members)} }

func check(t *testing.T, source any, options verify.Options) *verify.Report {
	t.Helper()
	report, err := verify.File(t.Context(), packtest.Build(t, fmt.Sprint(source), compile.Options{}), options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// lines spells a report, a line for each example.
func lines(report *verify.Report) string {
	var all []string
	for _, finding := range report.Findings {
		for _, example := range finding.Examples {
			all = append(all, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s: %s",
				finding.Severity, finding.Code, example.Path, example.ID, example.Detail)), " "))
		}
	}
	return strings.Join(all, "\n")
}

func TestSoundAnnotationsOfEveryTask(t *testing.T) {
	for name, source := range map[string]any{
		"instances":         string(packtest.Read(t, "../testdata/shapes.json")),
		"ids equal as keys": with(`"image_id": 7.0, "category_id": 3.0, "iscrowd": false`),
		"named ids":         coco{image(`"id": "007"`), annotation(`"id": "a", "image_id": "007"`), ""},
		"a pixel outside":   with(`"bbox": [-1, -1, 42, 32]`),
		"keypoints":         with(`"keypoints": [1, 2, 2, NaN, NaN, 0]`),
		"empty lists":       with(`"keypoints": [], "segmentation": []`),
		"undeclared joints": coco{annotations: annotation(`"keypoints": [1, 2, 2]`), categories: `{"id": 3, "keypoints": []}`},
		"no categories":     coco{categories: " "},
		"captions":          coco{annotations: `{"id": 0, "image_id": 7, "caption": "a cat", "category_id": 0}, {"id": 1, "image_id": 7, "caption": ""}`},
		"labels":            coco{annotations: `{"id": 1, "image_id": 7, "category_id": 3, "segmentation": []}`},
		"panoptic":          coco{annotations: `{"image_id": 7, "segments_info": [` + annotation("") + `]}`},
		"LVIS":              coco{image(`"neg_category_ids": []`), `{"id": 1, "image_id": 7, "category_id": 3, "bbox": [1, 2, 3, 4], "area": 1}`, ""},
		"image info":        `{"images": [` + image("") + `]}`,
		"results":           `[{"image_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5}]`,
	} {
		if report := check(t, source, verify.Options{Strict: true}); !report.OK || len(report.Findings) > 0 {
			t.Errorf("%s:\n%s", name, lines(report))
		}
	}
}

func TestEachFault(t *testing.T) {
	const first = " annotations[0] 1: "
	for _, c := range []struct {
		source any
		want   string
	}{
		{coco{images: image("") + ", 5"}, "error bad-record images[1] : it is 5"},
		{coco{images: image("") + "," + image(`"id": 7.0, "file_name": "b"`)}, "error duplicate-image-id images[1] 7.0: images[0] has this id too"},
		{coco{annotations: annotation("") + "," + annotation(`"bbox": [2, 2, 3, 4]`)}, "error duplicate-annotation-id annotations[1] 1: annotations[0] has this id too"},
		{coco{categories: `{"id": 3}, {"id": 3}`}, "error duplicate-category-id categories[1] 3: categories[0] has this id too"},
		{with(`"image_id": 8`), "error unknown-image" + first + "image_id is 8"},
		{with(`"image_id": [7]`), "error unknown-image" + first + "image_id is [7]"},
		{with(`"image_id": "7"`), "error unknown-image" + first + `image_id is "7", but an image has the number 7 as its id, and a string never matches a number` +
			"\nwarning number-as-string" + first + `image_id is "7"`},
		{coco{categories: `{"id": "3"}`}, "error unknown-category" + first + `category_id is 3, but a category has the string "3" as its id, and a string never matches a number` +
			"\nwarning number-as-string categories[0] \"3\": id is \"3\""},
		{with(`"category_id": 4`), "error unknown-category" + first + "category_id is 4"},
		{coco{annotations: annotation(`"category_id": []`), categories: `{"id": 0}`}, "error unknown-category" + first + "category_id is []"},
		{coco{annotations: `{"image_id": 7, "segments_info": [` + annotation(`"category_id": 4`) + `]}`}, "error unknown-category annotations[0] : category_id is 4"},
		{with(`"bbox": [1, 2, 3]`), "error bad-box" + first + "bbox is [1,2,3]"},
		{with(`"bbox": [1, 2, 3, NaN]`), "error bad-box" + first + "bbox is [1,2,3,NaN]"},
		{with(`"bbox": [1, 2, 3, true]`), "error bad-box" + first + "bbox is [1,2,3,true]"},
		{with(`"bbox": "\u001b1,2"`), "error bad-box" + first + `bbox is "\x1b1,2"`},
		{with(`"bbox": [5, 5, -1, 4]`), "error negative-box" + first + "bbox is [5,5,-1,4]"},
		{coco{annotations: annotation(`"bbox": null`) + "," + annotation(`"id": 2`)}, "error missing-box" + first + "bbox is null"},
		{with(`"segmentation": {"size": [30, 40], "counts": [100, 1099]}`), "error bad-rle" + first + "the runs cover 1199 pixels of a mask of 40 x 30 = 1200"},
		{with(`"segmentation": {"size": [40, 30], "counts": [1200]}`), "error bad-rle" + first + "the mask is 30 x 40, but the image 40 x 30; size is [height, width]"},
		{with(`"segmentation": {"size": [30, 40], "counts": [1300, -100]}`), "error bad-rle" + first + "segmentation.counts is not run lengths: [1300,-100]"},
		{with(`"segmentation": [{"size": [30, 40], "counts": "b'x'"}]`), "error bad-rle" + first + `segmentation.counts is not run lengths: "b'x'"`},
		{with(`"segmentation": {"counts": [1200]}`), "error bad-rle" + first + "segmentation.size is missing, not [height, width]"},
		{with(`"keypoints": [1, 2, 2, NaN, 0, 1]`), "error bad-keypoints" + first + "a labelled keypoint is not finite: [1,2,2,NaN,0,1]"},
		{with(`"segments_info": [], "bbox": [5, 5, -1, 4]`), "error negative-box" + first + "bbox is [5,5,-1,4]"},
		{coco{annotations: `{"image_id": 7, "segments_info": [` + annotation("") + "," + annotation(`"bbox": null`) + `]}`},
			"error duplicate-annotation-id annotations[0] : two of its segments have the id 1\nerror missing-box annotations[0] : only 1 of its 2 segments have a bbox"},
		{with(`"keypoints": [1, 2, 3, 4]`), "error bad-keypoints" + first + "keypoints has 4 numbers"},
		{with(`"keypoints": [[1, 2, 2], [1, 2, 2]]`), "error bad-keypoints" + first + "keypoints is not a flat list of numbers: [[1,2,2],[1,2,2]]"},

		{`{"Images": []}`, `warning not-coco : packed as plain records, not COCO: its key "Images" must be spelled "images"`},
		{with(`"bbox": [1, 2, 0, 4]`), "warning empty-box" + first + "bbox is [1,2,0,4]"},
		{with(`"bbox": [30, 2, 11.01, 4]`), "warning box-outside-image" + first + "bbox is [30,2,11.01,4] in an image of 40 x 30"},
		{with(`"bbox": [1, -1.5, 3, 4]`), "warning box-outside-image" + first + "bbox is [1,-1.5,3,4] in an image of 40 x 30"},
		{with(`"segmentation": [1, 1, 5, 1, 5, 5]`), "warning bad-polygon" + first + "segmentation is the flat list [1,1,5,1,5,5], and must be a list of polygons"},
		{with(`"segmentation": [[1, 1, 1, 1, 1.1, 1.2, 1.3, 1.6]]`), "warning bad-polygon" + first + "segmentation[0] is flat, with all its points on one line: [1,1,1,1,1.1,1.2,1.3,1.6]"},
		{with(`"segmentation": [[1, 1, 5, 1, 5, 5], [1, 1, 5, 1, 5, 5, 1]]`), "warning bad-polygon" + first + "segmentation[1] has an odd length, 7"},
		{with(`"segmentation": [[1, 1, 5, 5]]`), "warning bad-polygon" + first + "segmentation[0] has under three points: [1,1,5,5]"},
		{with(`"segmentation": [[1, 1, 5, 1, 5, NaN]]`), "warning bad-polygon" + first + "segmentation[0] is not a list of finite numbers: [1,1,5,1,5,NaN]"},
		{coco{annotations: `{"image_id": 7, "caption": ""}`}, "warning missing-id annotations[0] : id is missing"},
		{with(`"id": NaN`), "warning missing-id annotations[0] : id is NaN"},
		{with(`"area": null`), "warning missing-area" + first + "area is null"},
		{with(`"iscrowd": null`), "warning missing-iscrowd" + first + "iscrowd is null"},
		{with(`"id": 0`), "warning annotation-id-zero annotations[0] 0: number the annotations from 1"},
		{with(`"keypoints": [1, 2, 2]`), "warning keypoint-count" + first + "it has 1 keypoint, and its category 2"},
		{with(`"bbox": ["1", "2", 3, 4], "area": "12"`), "warning number-as-string" + first + `bbox has "1"`},
		{coco{images: image(`"width": "40"`)}, `warning number-as-string images[0] 7: width has "40"`},
		{coco{images: image(`"height": 0`)}, "warning unknown-image-size images[0] 7: width is 40 and height is 0"},
		{coco{images: image("") + "," + image(`"id": 8`)}, `warning repeated-file-name images[1] 8: images[0] is "a.jpg" too`},
	} {
		report := check(t, c.source, verify.Options{})
		if got := lines(report); got != c.want || report.OK != strings.HasPrefix(c.want, "warning") {
			t.Errorf("%v\n got %s (ok: %v)\nwant %s", c.source, got, report.OK, c.want)
		}
	}
}

func TestExamplesAreTheFirstInTheSource(t *testing.T) {
	// The first annotations are of the last image, and so stored last.
	var annotations []string
	for i := range 10_000 {
		annotations = append(annotations, annotation(fmt.Sprintf(`"id": %d, "image_id": %d, "bbox": [0, 0, %d, 1]`, i+1, 8-i/100%2, i%2)))
	}
	source := coco{image("") + "," + image(`"id": 8, "file_name": "b"`), strings.Join(annotations, ","), ""}
	finding := check(t, source, verify.Options{}).Findings[0]
	var paths []string
	for _, example := range finding.Examples {
		paths = append(paths, strings.TrimPrefix(example.Path, "annotations"))
	}
	if got := strings.Join(paths, ""); finding.Count != 5000 || got != "[0][2][4][6][8]" {
		t.Errorf("got %d, at %s", finding.Count, got)
	}
}

func TestStrictAndIgnore(t *testing.T) {
	source := with(`"id": 0, "image_id": 8`)
	for _, c := range []struct {
		options  verify.Options
		ok       bool
		findings int
	}{
		{verify.Options{}, false, 2},
		{verify.Options{Ignore: []string{"unknown-image"}}, true, 1},
		{verify.Options{Ignore: []string{"unknown-image"}, Strict: true}, false, 1},
		{verify.Options{Ignore: []string{"unknown-image", "annotation-id-zero"}, Strict: true}, true, 0},
	} {
		if report := check(t, source, c.options); report.OK != c.ok || len(report.Findings) != c.findings {
			t.Errorf("%+v: got %+v", c.options, report)
		}
	}
	if _, err := verify.File(t.Context(), "any", verify.Options{Ignore: []string{"typo"}}); !errors.Is(err, verify.ErrOptions) {
		t.Errorf("got %v", err)
	}
}

func TestAgainst(t *testing.T) {
	const cat, dog, bird = `{"id": 3, "name": "cat"}`, `{"id": 4, "name": "dog"}`, `{"id": 5, "name": "鳥"}`
	train := packtest.Build(t, coco{categories: cat + "," + dog}.String(), compile.Options{})
	for categories, want := range map[string]string{
		cat + `, {"id": 4.0, "name": "dog", "color": 1}`: "",
		cat:                                `: only the other pack has the id 4, which is "dog"`,
		bird + "," + cat + "," + dog:       `categories[0] 5: the other pack lacks this id, which is "鳥" here`,
		cat + `, {"id": 4, "name": "Dog"}`: `categories[1] 4: it is "Dog" here, and "dog" in the other pack`,
		dog + "," + cat:                    "categories[0] 4: the order differs: \"dog\" is categories[1] in the other pack\ncategories[1] 3: the order differs: \"cat\" is categories[0] in the other pack",
	} {
		report := check(t, coco{categories: categories}, verify.Options{Against: train})
		if got := strings.ReplaceAll(lines(report), "error categories-differ ", ""); got != want || report.OK != (want == "") {
			t.Errorf("%s:\n got %s\nwant %s", categories, got, want)
		}
	}
}

func TestEveryCodeIsDocumented(t *testing.T) {
	manual, names := string(packtest.Read(t, "../docs/verify.md")), verify.CodeNames()
	for i, name := range names {
		if !strings.Contains(manual, "| `"+name+"` |") || slices.Index(names, name) != i {
			t.Errorf("%q is not in docs/verify.md, or is repeated", name)
		}
	}
}
