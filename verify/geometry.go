package verify

import (
	"slices"

	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
)

// boxSlack is how far a box may reach outside its image, in pixels: rounding
// and coordinates that count from 1 both cause that much.
const boxSlack = 1

// box is a bbox as it is written. Its zero value stands for none, or a faulty one.
type box struct{ x, y, width, height float64 }

func (b box) area() float64 { return b.width * b.height }

// isReal is false for a box that is missing, faulty or empty.
func (b box) isReal() bool { return b.width > 0 && b.height > 0 }

func (b box) edges() rectangle { return rectangle{b.x, b.y, b.x + b.width, b.y + b.height} }

func allFinite(numbers []float64) bool {
	return !slices.ContainsFunc(numbers, func(number float64) bool { return !isFinite(number) })
}

// readBox returns false for anything but four finite numbers.
func (in *inspector) readBox(written reader.Value) (box, bool) {
	numbers, ok := in.numbers("bbox", written)
	if !ok || len(numbers) != 4 || !allFinite(numbers) {
		return box{}, false
	}
	return box{numbers[0], numbers[1], numbers[2], numbers[3]}, true
}

func (in *inspector) checkBox(written reader.Value, image size) box {
	b, ok := in.readBox(written)
	switch {
	case !ok:
		in.flag(badBox, "bbox is %s", written)
		return box{}
	case b.width < 0 || b.height < 0:
		in.flag(negativeBox, "bbox is %s", written)
		return box{}
	case b.width == 0 || b.height == 0:
		in.flag(emptyBox, "bbox is %s", written)
	}
	const rounding = 1e-6 // a sum such as 0.1 + 640.9 may come out above 641
	beforeStart := max(-b.x, -b.y)
	pastEnd := max(b.x+b.width-image.width, b.y+b.height-image.height)
	if image.isKnown() && max(beforeStart, pastEnd) > boxSlack+rounding {
		in.flag(boxOutsideImage, "bbox is %s in an image of %v x %v", written, image.width, image.height)
	} else if beforeStart > boxSlack {
		in.flag(boxOutsideImage, "bbox is %s", written)
	}
	return b
}

func (in *inspector) checkKeypoints(keypoints reader.Value, declared int, b box) {
	values, ok := in.numbers("keypoints", keypoints)
	switch {
	case !ok:
		in.flag(badKeypoints, "keypoints is not a flat list of numbers: %s", keypoints)
	case len(values)%3 != 0:
		in.flag(badKeypoints, "keypoints has %d numbers", len(values))
	case hasLabelWithoutPlace(values):
		in.flag(badKeypoints, "a labelled keypoint is not finite: %s", keypoints)
	case declared > 0 && len(values) != 3*declared:
		in.flag(keypointCount, "it has %s, and its category %d", text.Counted(len(values)/3, "keypoint"), declared)
	case areKeypointShares(values, b):
		in.flag(normalizedBoxes, "its box is in pixels, but keypoints is %s", keypoints)
	}
}

// hasLabelWithoutPlace allows the NaN that some tools write for a joint of visibility 0.
func hasLabelWithoutPlace(keypoints []float64) bool {
	for triple := range slices.Chunk(keypoints, 3) {
		if triple[2] != 0 && !allFinite(triple) {
			return true
		}
	}
	return false
}
