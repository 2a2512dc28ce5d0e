package picture_test

import (
	"fmt"
	"image"
	"image/color"
	"reflect"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/cmd/cocopack/internal/picture"
	"github.com/cocopack/cocopack/internal/test/allocated"
	"github.com/cocopack/cocopack/internal/test/packtest"
	"github.com/cocopack/cocopack/reader"
)

// scene is an image with copies of one annotation. Its texts are members of JSON objects.
type scene struct {
	annotation, category string
	copies               int
}

// draw returns the picture, and the bytes that drawing it allocated.
func (s scene) draw(t *testing.T) (drawn image.Image, used int) {
	t.Helper()
	annotation := `{"image_id": 1, "category_id": 1, ` + s.annotation + `}`
	annotations := strings.Repeat(annotation+",", s.copies-1) + annotation
	const source = `{"images": [{"id": 1, "width": 40, "height": 30}], "annotations": [%s], "categories": [{"id": 1, %s}]}`
	pack, err := reader.OpenBytes(packtest.Bytes(t, fmt.Sprintf(source, annotations, s.category)))
	if err != nil {
		t.Fatal(err)
	}
	sample, _ := pack.Sample(0)
	categories, _ := pack.Table("categories")
	used = allocated.By(func() { drawn, err = picture.Draw(sample, categories, nil) })
	if err != nil {
		t.Fatal(err)
	}
	return drawn, used
}

// Each scene gives one picture at any length, since what is added draws nothing new.
func TestCostOfOneHugeValue(t *testing.T) {
	const long, name = 200_000, `"name": "cat"`
	const mask = `"segmentation": {"size": [30, 40], "counts": %s}`
	for title, c := range map[string]struct {
		bytesEach int // for each unit of length
		of        func(length int) scene
	}{
		"runs as text": {3, func(length int) scene {
			return scene{fmt.Sprintf(mask, `"5?0A`+strings.Repeat("0", length)+`"`), name, 1}
		}},
		"runs as a list": {10, func(length int) scene {
			return scene{fmt.Sprintf(mask, "["+strings.Repeat("0,", length)+"5, 15]"), name, 1}
		}},
		"flat polygon": {10, func(length int) scene {
			return scene{`"segmentation": [` + strings.Repeat("1,", length) + "1, 1, 20, 1, 20, 20]", name, 1}
		}},
		"name": {3, func(length int) scene {
			return scene{`"bbox": [1, 20, 5, 5]`, `"name": "` + strings.Repeat("a", 40+length) + `"`, 20}
		}},
		"skeleton": {3, func(length int) scene {
			return scene{`"keypoints": [5, 5, 2, 30, 20, 2]`, `"skeleton": [` + strings.Repeat("[1, 2],", length/100) + "[1, 2]]", 20}
		}},
	} {
		t.Run(title, func(t *testing.T) {
			blank, _ := scene{`"area": 1`, name, 1}.draw(t)
			want, least := c.of(0).draw(t)
			got, used := c.of(long).draw(t)
			if most := least + c.bytesEach*long; used > most {
				t.Errorf("it allocated %d bytes, over %d", used, most)
			}
			if !reflect.DeepEqual(got, want) || reflect.DeepEqual(got, blank) {
				t.Error("the picture is blank, or has changed")
			}
		})
	}
}

func TestWhatIsNoIDMatchesNoCategory(t *testing.T) {
	// A repeated key keeps its last value.
	const annotation = `"bbox": [5, 15, 20, 10], "category_id": [1]`
	want, _ := scene{annotation, `"name": "cat"`, 1}.draw(t)
	got, _ := scene{annotation, `"name": "cat", "id": [2]`, 1}.draw(t)
	if !reflect.DeepEqual(got, want) {
		t.Error("the object is drawn as one of that category")
	}
}

func TestEachClassOfAPictureHasItsOwnColour(t *testing.T) {
	const classes, listed, step = 80, 70, 10
	var annotations, categories []string
	for i := range classes {
		const square = `{"image_id": 1, "category_id": %d, "segmentation": [[%d, 0, %d, 0, %[3]d, 9, %[2]d, 9]]}`
		annotations = append(annotations, fmt.Sprintf(square, i, i*step, (i+1)*step))
		categories = append(categories, fmt.Sprintf(`{"id": %d}`, i))
	}
	annotations = append(annotations, `{"image_id": 1, "category_id": 60, "segmentation": [[800, 0, 810, 0, 810, 9, 800, 9]]}`)
	const source = `{"images": [{"id": 1, "width": 810, "height": 9}], "annotations": [%s], "categories": [%s]}`
	pack, err := reader.OpenBytes(packtest.Bytes(t, fmt.Sprintf(source, strings.Join(annotations, ","), strings.Join(categories[:listed], ","))))
	if err != nil {
		t.Fatal(err)
	}
	sample, _ := pack.Sample(0)
	table, _ := pack.Table("categories")
	drawn, err := picture.Draw(sample, table, nil)
	if err != nil {
		t.Fatal(err)
	}
	colourOf := func(square int) color.Color { return drawn.At(square*step+step/2, 4) }
	colours := map[color.Color]bool{}
	for i := range classes {
		colours[colourOf(i)] = true
	}
	if len(colours) != classes || colourOf(classes) != colourOf(60) {
		t.Errorf("%d classes have %d colours, and one has both %v and %v", classes, len(colours), colourOf(classes), colourOf(60))
	}
}
