package verify

import (
	"slices"

	"github.com/cocopack/cocopack/internal/coco"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
)

// The counts of the numbers after a line's class.
const (
	boxCount          = 4
	scoredBoxCount    = 5
	leastPolygonCount = 6
)

// The range that Ultralytics allows. It compares in 32 bits.
const (
	leastValue    float32 = -0.01
	greatestValue float32 = 1.01
)

// firstLines holds the number of a label's first line of each kind, or 0.
type firstLines struct {
	box, scoredBox, polygon int
	notPose                 int // in a dataset with keypoints
}

func (f *firstLines) note(line, count, poseCount int) {
	kind := &f.polygon
	switch {
	case count == poseCount:
		return
	case poseCount > 0:
		kind = &f.notPose
	case count == boxCount:
		kind = &f.box
	case count == scoredBoxCount:
		kind = &f.scoredBox
	}
	if *kind == 0 {
		*kind = line
	}
}

// checkLabel checks each line of an image's label, and then the label as a whole.
func (y *yoloDataset) checkLabel(in *inspector, image int) {
	label := y.labelOf(image)
	var first firstLines
	start := y.index.Starts.Position(image)
	for row := start; row < len(y.imageOf) && int(y.imageOf[row]) == image; row++ {
		facts := y.lines.Row(row)
		in.record = y.annotation(row)
		in.place = place{file: label, line: integer(facts.Get("line"))}
		numbers, _ := in.numbers("yolo", in.Get("yolo"))
		if len(numbers) < boxCount { // it is kept as text
			problem, _ := facts.Get("problem").Text()
			in.flag(badLine, "%s", text.Line(problem))
			continue
		}
		first.note(in.place.line, len(numbers), y.poseCount)
		y.sketches[row] = y.checkLine(in, numbers, y.sizes[image])
	}

	in.record = y.image(image)
	in.place = place{file: label}
	if first.box > 0 && first.polygon > 0 {
		in.flag(boxesAndPolygons, "line %d is a box, and line %d a polygon"+skips, first.box, first.polygon)
	}
	flags := y.flagsOf(image)
	switch {
	case flags&coco.YOLOOtherEncoding != 0 && flags&coco.YOLONotUnderstood == 0: // or it is a bad line already
		in.flag(skippedImage, "it is not UTF-8")
	case flags&coco.YOLOCommas != 0:
		in.flag(skippedImage, "it has commas between its values")
	case first.scoredBox > 0:
		in.place.line = first.scoredBox
		in.flag(skippedImage, "a score follows the box")
	case first.notPose > 0:
		in.place.line = first.notPose
		in.flag(skippedImage, "it lacks the %d numbers after the class that kpt_shape implies", y.poseCount)
	}
}

// checkLine returns the line's sketch.
func (y *yoloDataset) checkLine(in *inspector, numbers []float64, image size) (sketch uint32) {
	class := integer(in.Get("category_id"))
	if class < 0 {
		in.flag(undeclaredClass, "its class is %d, and classes count from 0"+skips, class)
	} else if y.isUndeclared(class) {
		in.flag(undeclaredClass, "class %d has no name, since the dataset's classes end at %d"+skips, class, y.classCount-1)
	}

	isPose := len(numbers) == y.poseCount
	isPolygon := !isPose && len(numbers) >= leastPolygonCount
	var isInRange bool
	switch {
	case isPolygon:
		isInRange = in.checkBoxRange(extentOf(numbers), "its extent's ")
	case isPose:
		isInRange = y.checkPoseRange(in, numbers)
	default:
		isInRange = in.checkBoxRange(boxOf(numbers), "its ")
	}
	if !isInRange || !image.isKnown() {
		return noSketch
	}

	written := in.Get("bbox")
	b, hasBox := in.readBox(written)
	isFlatPolygon := isPolygon && hasBox && !b.isReal()
	if !isFlatPolygon { // which the check of its mask reports
		in.checkBox(written, image)
	}
	if isPolygon {
		in.checkMask(in.Get("segmentation"), image)
	}
	if b.mayBeShares(image) && y.hasNormalizedBoxes() {
		in.flag(normalizedBoxes, "its box is %s in pixels, so it seems to have been divided by the image's size twice", written)
	}
	return sketchOf(packfile.ID{Integer: int64(class)}.MapKey(), b)
}

// yoloBox is a centre and a size, as shares of the image.
type yoloBox [boxCount]float32

var boxParts = [boxCount]string{"x", "y", "width", "height"}

func boxOf(numbers []float64) (box yoloBox) {
	for i := range box {
		box[i] = float32(numbers[i])
	}
	return box
}

// extentOf returns the box of a polygon, which is all of it whose range Ultralytics checks.
func extentOf(points []float64) (box yoloBox) {
	for axis := range 2 {
		low := float32(points[axis])
		high := low
		for i := axis; i < len(points); i += 2 {
			low = min(low, float32(points[i]))
			high = max(high, float32(points[i]))
		}
		box[axis] = (low + high) / 2
		box[2+axis] = high - low
	}
	return box
}

// checkBoxRange reports whether a box passes. whose starts the name of a part of it.
func (in *inspector) checkBoxRange(box yoloBox, whose string) bool {
	for i, value := range box {
		isSide := i >= 2
		if isSide && value < 0 {
			in.flag(negativeBox, "%s%s is %v"+skips, whose, boxParts[i], value)
			return false
		}
		if value < leastValue || value > greatestValue {
			in.flag(outOfRange, "%s%s is %v"+skips, whose, boxParts[i], value)
			return false
		}
	}
	return true
}

// checkPoseRange reports whether a line with keypoints passes. As in Ultralytics,
// its box and its visibilities have no upper limit.
func (y *yoloDataset) checkPoseRange(in *inspector, numbers []float64) bool {
	box := boxOf(numbers)
	for i := range box {
		box[i] = min(box[i], greatestValue)
	}
	if !in.checkBoxRange(box, "its ") {
		return false
	}
	point := 0
	for values := range slices.Chunk(numbers[boxCount:], max(y.pointDimensions, 1)) {
		point++
		for i, value := range values {
			isVisibility := i == 2
			if float32(value) < leastValue || (float32(value) > greatestValue && !isVisibility) {
				in.flag(outOfRange, "its keypoint %d has %v"+skips, point, value)
				return false
			}
		}
	}
	return true
}
