package verify

import (
	"iter"
	"math"
	"slices"

	"github.com/cocopack/cocopack/internal/coco"
	"github.com/cocopack/cocopack/reader"
)

// region is what a mask covers. Its zero value stands for no mask, or a faulty one.
type region struct {
	isKnown bool
	extent  rectangle
	area    float64 // in pixels; where parts overlap, they count twice
}

// emptyRegion is that of a mask without a pixel.
var emptyRegion = region{isKnown: true, extent: nowhere}

func (r region) isEmpty() bool { return r.isKnown && r.extent == nowhere }

func (r region) join(other region) region {
	return region{r.isKnown && other.isKnown, r.extent.join(other.extent), r.area + other.area}
}

func (in *inspector) checkMask(mask reader.Value, image size) region {
	switch mask.Kind() {
	case reader.Object:
		return in.checkRunLengths(mask, image)
	case reader.List:
		return in.checkMaskParts(mask, image)
	}
	in.flag(badPolygon, "segmentation is %s, which is neither polygons nor run lengths", mask)
	return region{}
}

func (in *inspector) checkMaskParts(mask reader.Value, image size) region {
	whole := emptyRegion
	for i := range mask.Len() {
		part := mask.Index(i)
		switch part.Kind() {
		case reader.List:
			whole = whole.join(in.checkPolygon(part, i))
		case reader.Object: // pycocotools merges a list of run lengths too
			whole = whole.join(in.checkRunLengths(part, image))
		default:
			in.flag(badPolygon, "segmentation is the flat list %s, and must be a list of polygons", mask)
			return region{}
		}
	}
	if !whole.isKnown {
		return region{}
	}
	return whole
}

func (in *inspector) checkPolygon(polygon reader.Value, i int) region {
	xy, ok := in.numbers("segmentation", polygon)
	switch {
	case !ok || !allFinite(xy):
		in.flag(badPolygon, "segmentation[%d] is not a list of finite numbers: %s", i, polygon)
	case len(xy)%2 == 1:
		in.flag(badPolygon, "segmentation[%d] has an odd length, %d", i, len(xy))
	case len(xy) < 6:
		in.flag(badPolygon, "segmentation[%d] has under three points: %s", i, polygon)
	case onOneLine(xy):
		in.flag(badPolygon, "segmentation[%d] is flat, with all its points on one line: %s", i, polygon)
	default:
		return regionOfPolygon(xy)
	}
	return region{}
}

// onOneLine reports whether all points lie in one direction from the first.
func onOneLine(xy []float64) bool {
	const rounding = 1e-12 // of the cross product, relative to its terms
	var alongX, alongY float64
	for i := 2; i < len(xy); i += 2 {
		x, y := xy[i]-xy[0], xy[i+1]-xy[1]
		if alongX == 0 && alongY == 0 {
			alongX, alongY = x, y // the first point elsewhere sets the direction
			continue
		}
		term := alongX * y
		otherTerm := alongY * x
		if math.Abs(term-otherTerm) > rounding*math.Abs(term) {
			return false
		}
	}
	return true
}

func regionOfPolygon(xy []float64) region {
	extent := nowhere
	var twiceTheArea float64 // by the shoelace formula
	lastX, lastY := xy[len(xy)-2], xy[len(xy)-1]
	for i := 0; i+1 < len(xy); i += 2 {
		x, y := xy[i], xy[i+1]
		extent = extent.join(rectangle{x, y, x, y})
		twiceTheArea += lastX*y - x*lastY
		lastX, lastY = x, y
	}
	return region{isKnown: true, extent: extent, area: math.Abs(twiceTheArea) / 2}
}

func isCount(number float64) bool {
	return number >= 0 && number == math.Trunc(number) && isFinite(number)
}

func (in *inspector) checkRunLengths(mask reader.Value, image size) region {
	stated, ok := in.numbers("segmentation.size", mask.Get("size"))
	if !ok || len(stated) != 2 || !isCount(stated[0]) || !isCount(stated[1]) {
		in.flag(badRLE, "segmentation.size is %s, not [height, width]", mask.Get("size"))
		return region{}
	}
	whole := size{height: stated[0], width: stated[1]}
	covered, total := regionOfRuns(in.runs(mask.Get("counts")), whole.height)
	switch {
	case !covered.isKnown:
		in.flag(badRLE, "segmentation.counts is not run lengths: %s", mask.Get("counts"))
	case total != whole.width*whole.height:
		in.flag(badRLE, "the runs cover %.0f pixels of a mask of %v x %v = %.0f", total, whole.width, whole.height, whole.width*whole.height)
	case image.isKnown() && whole != image:
		in.flag(badRLE, "the mask is %v x %v, but the image %v x %v; size is [height, width]", whole.width, whole.height, image.width, image.height)
	default:
		return covered
	}
	return region{}
}

// runs reads run lengths from a string or a list, as coco.Runs does.
func (in *inspector) runs(counts reader.Value) iter.Seq[float64] {
	if text, isText := counts.Text(); isText {
		return coco.Runs(text)
	}
	runs, ok := in.numbers("segmentation.counts", counts)
	if !ok {
		runs = []float64{coco.MalformedRun}
	}
	return slices.Values(runs)
}

// regionOfRuns also returns their sum. They go down each column, and the first is of background.
func regionOfRuns(runs iter.Seq[float64], height float64) (covered region, total float64) {
	covered = emptyRegion
	isInside := false
	for run := range runs {
		if !isCount(run) {
			return region{}, 0
		}
		if isInside && run > 0 {
			covered.extent = covered.extent.join(extentOfRun(total, run, height))
			covered.area += run
		}
		total += run
		isInside = !isInside
	}
	return covered, total
}

func extentOfRun(start, length, height float64) rectangle {
	column := math.Floor(start / height)
	top := start - column*height
	if top+length <= height {
		return rectangle{column, top, column + 1, top + length}
	}
	return rectangle{column, 0, math.Ceil((start + length) / height), height}
}
