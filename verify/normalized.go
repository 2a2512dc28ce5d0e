package verify

import (
	"math"
	"slices"

	"github.com/cocopack/cocopack/reader"
)

// leastSpread is the pixels that an image or a box must span, for all that is in
// it to be unlikely to lie within one.
const leastSpread = 8

// areShares reports whether numbers could be shares of an image's sides.
func areShares(numbers ...float64) bool {
	const most = 1.1 // objects reach a little outside
	return !slices.ContainsFunc(numbers, func(number float64) bool { return math.Abs(number) > most })
}

func hasFraction(numbers ...float64) bool {
	return slices.ContainsFunc(numbers, func(number float64) bool { return number != math.Trunc(number) })
}

// mayBeShares reports whether a box, taken as pixels, is a speck in its image's corner.
func (b box) mayBeShares(image size) bool {
	isTiny := image.isKnown() && max(image.width, image.height) < leastSpread
	return b.isReal() && !isTiny && areShares(b.x, b.y, b.width, b.height)
}

func (r rectangle) mayBeShares() bool { return areShares(r.left, r.top, r.right, r.bottom) }

// checkScaleOfMask is for a polygon without a box. One with a box is a mismatch.
func (in *inspector) checkScaleOfMask(mask region, image size) {
	isSpeck := mask.area > 0 && mask.area < 1 && mask.extent.mayBeShares()
	if isSpeck && max(image.width, image.height) >= leastSpread {
		in.flag(normalizedBoxes, "its mask spans %v in an image of %v x %v", mask.extent, image.width, image.height)
	}
}

// checkScale reports whether a box is in pixels, or is none.
func (d *dataset) checkScale(in *inspector, written reader.Value, b box, image size) bool {
	if !b.mayBeShares(image) || !d.hasNormalizedBoxes() {
		return true
	}
	if image.isKnown() {
		in.flag(normalizedBoxes, "bbox is %s in an image of %v x %v", written, image.width, image.height)
	} else {
		in.flag(normalizedBoxes, "bbox is %s", written)
	}
	return false
}

// findNormalizedBoxes tells a dataset in shares, or one merged with such, from a stray click.
func (d *dataset) findNormalizedBoxes() bool {
	const noChance = 10 // boxes
	var quiet inspector // whose findings the checks repeat
	boxes, specks := 0, 0
	for object, image := range d.objects(1) {
		b, _ := quiet.readBox(object.Get("bbox"))
		if b.isReal() {
			boxes++
		}
		// [0, 0, 1, 1] is also written for an object without a place.
		if b.mayBeShares(image) && hasFraction(b.x, b.y, b.width, b.height) {
			specks++
		}
		if specks == noChance {
			return true
		}
	}
	return specks > 0 && 2*specks >= boxes
}

// areKeypointShares reports whether several keypoints are in shares, though their box is in pixels.
func areKeypointShares(keypoints []float64, b box) bool {
	if max(b.width, b.height) < leastSpread {
		return false
	}
	fractions := 0
	for triple := range slices.Chunk(keypoints, 3) {
		place, visibility := triple[:2], triple[2]
		if visibility <= 0 {
			continue
		}
		if !areShares(place...) {
			return false
		}
		if hasFraction(place...) {
			fractions++
		}
	}
	return fractions >= 2
}
