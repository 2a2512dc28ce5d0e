package verify

import (
	"math"

	"github.com/cocopack/cocopack/reader"
)

// readArea flags an area that is no finite number.
func (in *inspector) readArea(written reader.Value) (area float64, ok bool) {
	area, ok = in.number("area", written)
	if !ok || !isFinite(area) {
		in.flag(missingArea, "area is %s", written)
		return 0, false
	}
	return area, true
}

// checkArea holds an area against an object's box and mask, either of which may be missing.
// Writers give the area of one or the other.
func (d *dataset) checkArea(in *inspector, object reader.Value, area float64, b box, mask region) {
	const clearlyMany = 100 // pixels, beside less than one
	expected := b.area()
	if mask.isKnown {
		expected = mask.area
	}
	// A mask may reach a pixel past each side of its box.
	most := (b.width + 2) * (b.height + 2)

	var fault string
	switch {
	case area < 0 || (area == 0 && max(b.area(), mask.area) >= 1):
		fault = ""
	case area < 1 && expected >= clearlyMany:
		fault = "; it seems to be a share of the image"
	case b.isReal() && area > most:
		fault = "; that is more than the box holds"
	case d.hasConstantArea && !isAbout(area, b.area()) && !isAbout(area, mask.area):
		fault = "; every object has this area"
	default:
		return
	}
	if b.isReal() {
		in.flag(badArea, "area is %s and bbox %s%s", object.Get("area"), object.Get("bbox"), fault)
	} else {
		in.flag(badArea, "area is %s%s", object.Get("area"), fault)
	}
}

func isAbout(area, other float64) bool {
	const share = 0.1
	return math.Abs(area-other) <= share*other
}

// findConstantArea reports whether all objects have one area, though their boxes differ in size.
func (d *dataset) findConstantArea() bool {
	var quiet inspector // whose findings the checks repeat
	var constant float64
	smallest, largest := math.Inf(1), 0.0
	for object := range d.objects() {
		area, hasArea := quiet.readArea(object.Get("area"))
		b, _ := quiet.readBox(object.Get("bbox"))
		if !hasArea || !b.isReal() {
			continue
		}
		isFirst := largest == 0
		if !isFirst && area != constant {
			return false
		}
		constant = area
		smallest = min(smallest, b.area())
		largest = max(largest, b.area())
	}
	return largest > 0 && !isAbout(largest, smallest)
}
