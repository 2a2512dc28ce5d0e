package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/internal/test/packtest"
	"github.com/cocopack/cocopack/reader"
)

const base = `{"info": {"year": 2020},
"images": [{"id": 1, "file_name": "a.jpg", "width": 10, "neg_category_ids": [7, 8]}, {"id": 2, "file_name": "b.jpg"}],
"annotations": [
  {"id": 1, "image_id": 1, "category_id": 7, "bbox": [1, 2, 3, 4], "area": NaN},
  {"id": 2, "image_id": 1, "category_id": 8, "bbox": [0, 6, 7, 8], "track": [9007199254740993]},
  {"id": 3, "image_id": 99, "category_id": 8}],
"categories": [{"id": 7, "name": "ant"}, {"id": 8, "name": "bee"}],
"scenes": [{"image_id": 1, "place": "indoors"}, {"image_id": 2, "place": "outdoors"}]}`

// renumbered is the same dataset with other ids, in another order and spelled otherwise.
const renumbered = `{"scenes": [{"place": "outdoors", "image_id": "x"}, {"image_id": 2, "place": "indoors"}],
"categories": [{"name": "bee", "id": 7}, {"id": 0, "name": "ant"}],
"images": [{"id": "x", "file_name": "b.jpg"}, {"id": 2, "file_name": "a.jpg", "width": 10.0, "neg_category_ids": [7, 0]}],
"annotations": [
  {"id": 3, "image_id": 5, "category_id": 7},
  {"id": 1, "image_id": 2, "category_id": 7.0, "bbox": [-0.0, 6, 7, 8], "track": [9007199254740993]},
  {"id": 1, "image_id": 2, "category_id": 0, "area": NaN, "bbox": [1.0, 2, 3, 4]}],
"info": {"year": 2020}}`

func changesBetween(t *testing.T, first, second string) string {
	t.Helper()
	var packs []*reader.Pack
	for _, source := range []string{first, second} {
		pack, err := reader.OpenBytes(packtest.Bytes(t, source))
		if err != nil {
			t.Fatal(err)
		}
		packs = append(packs, pack)
	}
	report, err := Compare(t.Context(), packs[0], packs[1], Options{Threads: 2, Progress: func(float64) {}})
	if err != nil {
		t.Fatal(err)
	}
	var changes []string
	for _, part := range report.Parts() {
		for _, example := range part.Examples {
			words := append([]string{part.Name, example.Change, example.Name, example.Category}, example.Keys...)
			changes = append(changes, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		}
	}
	if report.IsEmpty() != (changes == nil) {
		t.Errorf("IsEmpty is %v, with the changes %v", report.IsEmpty(), changes)
	}
	return strings.Join(changes, "; ")
}

func TestEachChange(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"", "", ""},
		{`"width": 10`, `"height": 10`, "images changed a.jpg height width"},
		{`"width": 10`, `"width": "10"`, "images changed a.jpg width"},
		{`[7, 8]}`, `[7, 7]}`, "images changed a.jpg neg_category_ids"},
		{`"b.jpg"`, `"c.jpg"`, "images removed b.jpg; images added c.jpg; other values changed scenes"},
		{`[1, 2, 3, 4]`, `[1, 2, 4, 3]`, "annotations changed a.jpg ant bbox"},
		{`"category_id": 7`, `"category_id": 8`, "annotations changed a.jpg ant category_id"},
		{`7, "bbox": [1, 2`, `8, "bbox": [2, 2`, "annotations removed a.jpg ant; annotations added a.jpg bee"},
		{`1, "category_id": 7`, `2, "category_id": 7`, "annotations removed a.jpg ant; annotations added b.jpg ant"},
		{`NaN`, `null`, "annotations changed a.jpg ant area"},
		{`993]`, `992]`, "annotations changed a.jpg bee track"},
		{`99, "category_id": 8`, `99, "category_id": 7`, "annotations changed bee category_id"},
		{`"ant"}`, `"ant", "supercategory": "insect"}`, "categories changed ant supercategory"},
		{`"bee"}`, `"bee"}, {"id": 9, "name": "bee"}`, "categories added bee"},
		{`2020`, `2021`, "other values changed info"},
		{`"info"`, `"about"`, "other values removed info; other values added about"},
		{`"indoors"`, `"outdoors"`, "other values changed scenes"},
	} {
		edited := strings.Replace(base, c.old, c.replacement, 1)
		for _, first := range []string{base, renumbered} {
			if got := changesBetween(t, first, edited); got != c.want {
				t.Errorf("%s to %s: got %q, want %q", c.old, c.replacement, got, c.want)
			}
		}
	}
}

func TestImagesOfOneNameArePairedByWhatTheyHold(t *testing.T) {
	const source = `{"images": [{"id": 1, "file_name": "a"}, {"id": 2, "file_name": "a"}],
	"annotations": [{"image_id": %d, "bbox": [1, 1, 1, 1]}, {"image_id": %d, "bbox": [2, 2, 2, 2]}]}`
	if got := changesBetween(t, fmt.Sprintf(source, 1, 2), fmt.Sprintf(source, 2, 1)); got != "" {
		t.Errorf("swapped: got %q", got)
	}
	want := "annotations added a; annotations removed a"
	if got := changesBetween(t, fmt.Sprintf(source, 1, 2), fmt.Sprintf(source, 1, 1)); got != want {
		t.Errorf("moved: got %q, want %q", got, want)
	}
}

func TestCountsAreWholeAndExamplesAreTheFirstByName(t *testing.T) {
	const count = 3*namesAtOnce + 1
	// Names fall as rows rise. Every third image changes, and every other one loses its annotation.
	dataset := func(isEdited bool) *reader.Pack {
		var images, annotations []string
		for id := count - 1; id >= 0; id-- {
			images = append(images, fmt.Sprintf(`{"id": %d, "file_name": "%04d", "new": %t}`, id, id, isEdited && id%3 == 0))
			if !isEdited || id%2 == 1 {
				annotations = append(annotations, fmt.Sprintf(`{"image_id": %d}`, id))
			}
		}
		source := fmt.Sprintf(`{"images": [%s], "annotations": [%s]}`, strings.Join(images, ","), strings.Join(annotations, ","))
		pack, err := reader.OpenBytes(packtest.Bytes(t, source))
		if err != nil {
			t.Fatal(err)
		}
		return pack
	}
	report, err := Compare(t.Context(), dataset(false), dataset(true), Options{Threads: 3, Progress: func(float64) {}})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, example := range slices.Concat(report.Images.Examples, report.Annotations.Examples) {
		names = append(names, example.Name)
	}
	if got := fmt.Sprint(report.tally(), names); got != "[0 0 513 0 769 0] [0000 0003 0006 0009 0012 0000 0002 0004 0006 0008]" {
		t.Errorf("got %s", got)
	}
}
