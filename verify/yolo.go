package verify

import (
	"context"
	"strings"

	"github.com/cocopack/cocopack/internal/coco"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
)

// The compiler makes a yolo pack's ids, areas and pixels, so most checks of COCO
// could only repeat a fault of a line in other words. These checks take their
// place, and go by the side tables, which say what the files held.

// skips ends the detail of each fault for which Ultralytics leaves the whole image out.
const skips = "; Ultralytics skips the image"

// leastSide is the fewest pixels that Ultralytics takes for a side.
const leastSide = 10

// yoloDataset is what checking a label needs to know about the rest.
type yoloDataset struct {
	*dataset

	classCount int // 0 if the dataset does not say
	// poseCount is how many numbers follow the class in a line with keypoints, or 0.
	poseCount       int
	pointDimensions int

	sharesLabel []bool // of each image: an earlier one has its label
}

// integer returns 0 for a key that is missing, as one may be in a pack that was not compiled here.
func integer(v reader.Value) int {
	value, _ := v.Int()
	return int(value)
}

// fileName returns a path that a record has, ready for a message.
func fileName(v reader.Value) string {
	name, _ := v.Text()
	return text.Line(name)
}

func (c *checker) checkYOLO(ctx context.Context, d *dataset) error {
	y := &yoloDataset{dataset: d}
	settings, _ := c.pack.Table(coco.YOLODatasetTable) // a missing table is empty
	y.classCount = integer(settings.Row(0).Get("nc"))
	if shape := settings.Row(0).Get("kpt_shape"); shape.Len() == 2 {
		y.pointDimensions = integer(shape.Index(1))
		y.poseCount = boxCount + integer(shape.Index(0))*y.pointDimensions
	}
	y.surveyImages()

	const imagesAtOnce = 512
	if err := c.inspect(ctx, c.Threads, d.images.Len(), imagesAtOnce, y.checkImage); err != nil {
		return err
	}
	y.checkMixAcrossLabels(&c.found)
	y.checkNames(&c.found)
	orphans, _ := c.pack.Table(coco.YOLOOrphansTable)
	for row := range orphans.Len() {
		c.found.addGeneral(labelWithoutImage, "%s", fileName(orphans.Row(row).Get("label")))
	}
	return nil
}

func (y *yoloDataset) flagsOf(image int) coco.YOLOFlags {
	return coco.YOLOFlags(integer(y.files.Row(image).Get("flags")))
}

func (y *yoloDataset) labelOf(image int) string { return fileName(y.files.Row(image).Get("label")) }

// surveyImages notes each image's size, and which images repeat an earlier one.
func (y *yoloDataset) surveyImages() {
	count := y.images.Len()
	y.sizes = make([]size, count)
	y.isUnreadable = make([]bool, count)
	y.isListedAgain = make([]bool, count)
	y.sharesLabel = make([]bool, count)
	labels := make(map[string]bool, count)
	previous := ""
	for row := range count {
		file := y.files.Row(row)
		y.sizes[row] = size{float64(integer(file.Get("width"))), float64(integer(file.Get("height")))}
		y.isUnreadable[row] = y.flagsOf(row)&coco.YOLOUnreadable != 0

		name, _ := y.images.Row(row).Get("file_name").Text()
		y.isListedAgain[row] = name == previous // the images are sorted by path
		previous = name
		label, _ := file.Get("label").Text()
		y.sharesLabel[row] = label != "" && labels[label]
		labels[label] = true
	}
}

func (y *yoloDataset) checkImage(in *inspector, row int) {
	in.record = y.image(row)
	in.place = place{file: fileName(in.Get("file_name"))}
	if y.isListedAgain[row] {
		in.flag(imageListedTwice, "it is in the dataset already")
		return
	}
	y.checkImageHeader(in, row)
	y.checkImagePaths(in, row)
	if !y.sharesLabel[row] {
		y.checkLabel(in, row)
	}
}

func (y *yoloDataset) checkImageHeader(in *inspector, row int) {
	file := y.files.Row(row)
	flags := y.flagsOf(row)
	image := y.sizes[row]
	if flags&coco.YOLOUnreadable != 0 {
		problem, _ := file.Get("problem").Text()
		if saysMissing(problem) {
			in.flag(missingImage, "it is listed, and there is no such file"+skips)
		} else {
			in.flag(unreadableImage, "%s"+skips, text.Line(problem))
		}
		return
	}
	if flags&coco.YOLOUnmeasured != 0 {
		in.flag(unknownImageSize, "the size of this kind of %s is not read, so its annotations have no pixels", file.Get("format"))
	}
	switch {
	case flags&coco.YOLOOtherExtension != 0:
		in.flag(skippedImage, "its extension is not one that Ultralytics looks for")
	case flags&coco.YOLOOtherFormat != 0:
		in.flag(skippedImage, "its real format is %s", file.Get("format"))
	case image.isKnown() && min(image.width, image.height) < leastSide:
		in.flag(skippedImage, "it is %v x %v, and each side needs %d pixels", image.width, image.height, leastSide)
	}
}

// saysMissing knows the words of Unix and of Windows, since either may have built the pack.
func saysMissing(problem string) bool {
	return strings.Contains(problem, "no such file") || strings.Contains(problem, "cannot find")
}

func (y *yoloDataset) checkImagePaths(in *inspector, row int) {
	flags := y.flagsOf(row)
	if flags&coco.YOLOLooselyListed != 0 && !y.isUnreadable[row] {
		in.flag(loosePath, "line %d of its list is neither its absolute path, nor ./ and its path from the list",
			integer(y.files.Row(row).Get("line")))
	}
	switch {
	case flags&coco.YOLOLabelElsewhere != 0:
		in.flag(misplacedLabel, "its label is %s, where Ultralytics does not look", y.labelOf(row))
	case flags&coco.YOLOLabelAmbiguous != 0:
		in.flag(misplacedLabel, "it has no label, since the one of its name could be another image's")
	}
}

// checkMixAcrossLabels looks for one label of boxes and another of polygons.
func (y *yoloDataset) checkMixAcrossLabels(found *tally) {
	if y.poseCount > 0 {
		return
	}
	var ofBoxes, ofPolygons string
	for row := range y.files.Len() {
		fewest := integer(y.files.Row(row).Get("fewest"))
		most := integer(y.files.Row(row).Get("most"))
		if ofBoxes == "" && fewest == boxCount && most == boxCount {
			ofBoxes = y.labelOf(row)
		}
		if ofPolygons == "" && fewest >= leastPolygonCount {
			ofPolygons = y.labelOf(row)
		}
	}
	if ofBoxes != "" && ofPolygons != "" {
		found.addGeneral(boxesAndPolygons, "%s has boxes, and %s polygons; Ultralytics then trains on boxes only", ofBoxes, ofPolygons)
	}
}

// checkNames flags each class that lacks a name, unless its lines are flagged as undeclared.
func (y *yoloDataset) checkNames(found *tally) {
	var firstUses map[int]int // read only if it is needed
	for row := range y.categories.Len() {
		category := y.category(row)
		class := integer(category.Get("id"))
		if isPresent(category.Get("name")) || y.isUndeclared(class) {
			continue
		}
		if firstUses == nil {
			firstUses = y.firstUses()
		}
		if first, isUsed := firstUses[class]; isUsed {
			found.add(unnamedClass, category, "%s: this is the first line of class %d", y.placeOf(first), class)
		} else {
			found.add(unnamedClass, category, "no line has class %d", class)
		}
	}
}

// firstUses returns the row of each class's first annotation.
func (y *yoloDataset) firstUses() map[int]int {
	rows := map[int]int{}
	for row := y.annotations.Len() - 1; row >= 0; row-- {
		rows[integer(y.lines.Row(row).Get("class"))] = row
	}
	return rows
}

func (y *yoloDataset) isUndeclared(class int) bool {
	return class < 0 || (y.classCount > 0 && class >= y.classCount)
}
