package verify

import (
	"iter"
	"slices"
	"sync"

	"github.com/cocopack/cocopack/internal/coco"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
	"github.com/cocopack/cocopack/schema"
)

// dataset is what checking an annotation needs to know about the rest.
type dataset struct {
	images, annotations, categories reader.Table
	index                           *packfile.Index

	sizes          []size                  // of each image
	stems          []reader.Value          // of each image of a voc pack
	keypointCounts map[packfile.MapKey]int // by category id; 0 declares nothing
	positions      []int32                 // of each stored annotation in the source
	imageOf        []int32                 // the row of each stored annotation's image, or -1
	sketches       []uint32                // of each stored annotation, once it is checked

	// The side tables of a yolo pack, with a row for each image and for each annotation.
	files, lines reader.Table
	// Of each image of a yolo pack.
	isUnreadable  []bool // when it was built
	isListedAgain []bool // an earlier image is the same file

	hasNormalizedBoxes func() bool // reads every box, at the first call only
	constantArea       float64     // or NaN
	hasBoxes           bool        // in any annotation
	isLVIS             bool
	isVOC              bool
	isYOLO             bool
	mayHaveObjectTags  bool
	skipsMasks         bool // which saves much of the time, where none of their faults is wanted
}

// size is in pixels. It is zero if unknown.
type size struct{ width, height float64 }

func (s size) isKnown() bool { return s != size{} }

func (c *checker) newDataset() *dataset {
	d := &dataset{index: c.dir.Index, isVOC: c.dir.Kind == schema.PackKindVoc, isYOLO: c.dir.Kind == schema.PackKindYolo}
	d.skipsMasks = !c.wants(ofMasks...)
	d.hasNormalizedBoxes = sync.OnceValue(d.findNormalizedBoxes)
	// A missing table is empty.
	d.images, _ = c.pack.Table(packfile.ImagesTable)
	d.annotations, _ = c.pack.Table(packfile.AnnotationsTable)
	d.categories, _ = c.pack.Table(packfile.CategoriesTable)
	d.files, _ = c.pack.Table(coco.YOLOFilesTable)
	d.lines, _ = c.pack.Table(coco.YOLOLinesTable)
	d.sketches = make([]uint32, d.annotations.Len())
	d.placeAnnotations()
	return d
}

// placeAnnotations turns the index round, so that it leads from a stored
// annotation to its place in the source and to its image.
func (d *dataset) placeAnnotations() {
	count := d.annotations.Len()
	d.positions = make([]int32, count)
	for position := range count {
		d.positions[d.index.SourceOrder.Position(position)] = int32(position)
	}
	d.imageOf = slices.Repeat([]int32{-1}, count)
	// Of images that share an id and so a range, loaders see the last.
	for image := d.images.Len() - 1; image >= 0; image-- {
		start, stop := d.rangeOf(image)
		for row := start; row < stop && d.imageOf[row] < 0; row++ {
			d.imageOf[row] = int32(image)
		}
	}
}

// rangeOf returns the rows of an image's annotations.
func (d *dataset) rangeOf(image int) (start, stop int) {
	return d.index.Starts.Position(image), d.index.Stops.Position(image)
}

func (d *dataset) image(row int) record { return record{packfile.ImagesTable, row, d.images.Row(row)} }

func (d *dataset) annotation(row int) record {
	return record{packfile.AnnotationsTable, int(d.positions[row]), d.annotations.Row(row)}
}

// sizeOf returns the size of a stored annotation's image.
func (d *dataset) sizeOf(row int) size {
	if d.imageOf[row] < 0 {
		return size{}
	}
	return d.sizes[d.imageOf[row]]
}

// placeOf returns the file that a stored annotation is from, in a source of many files.
func (d *dataset) placeOf(row int) place {
	switch {
	case d.isYOLO:
		label := d.files.Row(int(d.imageOf[row])).Get("label")
		return place{file: fileName(label), line: integer(d.lines.Row(row).Get("line"))}
	case d.isVOC:
		stem, _ := d.stemOf(row).Text()
		return place{file: text.Line(stem) + ".xml"}
	}
	return place{}
}

// objects yields the annotations of objects and the panoptic segments, with their
// images' sizes. A step above 1 takes a sample.
func (d *dataset) objects(step int) iter.Seq2[reader.Value, size] {
	return func(yield func(reader.Value, size) bool) {
		for row := 0; row < d.annotations.Len(); row += step {
			annotation := d.annotations.Row(row)
			segments, isPanoptic := segmentsOf(annotation)
			if !isPanoptic && hasPlace(annotation) && !yield(annotation, d.sizeOf(row)) {
				return
			}
			for i := range segments.Len() {
				if !yield(segments.Index(i), d.sizeOf(row)) {
					return
				}
			}
		}
	}
}

// segmentsOf returns the objects of a panoptic annotation, which is of a whole image.
func segmentsOf(annotation reader.Value) (segments reader.Value, isPanoptic bool) {
	segments = annotation.Get("segments_info")
	if segments.Kind() != reader.List || isPresent(annotation.Get("bbox")) {
		return reader.Value{}, false
	}
	return segments, true
}

// hasPlace is false for a caption, or a label for the whole image.
func hasPlace(annotation reader.Value) bool {
	return isPresent(annotation.Get("bbox")) || hasContent(annotation.Get("segmentation")) || hasContent(annotation.Get("keypoints"))
}
