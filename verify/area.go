package verify

import (
	"cmp"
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
	const clearlyMany = 100 // pixels, beside one or less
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
	case area <= 1 && expected >= clearlyMany:
		fault = "; it seems to be a placeholder, or a share of the image"
	case b.isReal() && area > most:
		fault = "; that is more than the box holds"
	case area == d.constantArea && !isAbout(area, b.area()) && !isAbout(area, mask.area):
		fault = "; most objects have this area"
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

// findConstantArea returns the area that most objects have though their boxes differ in size, or else NaN.
func (d *dataset) findConstantArea() float64 {
	const sampleSize = 1000 // annotations, spread over all
	type boxes struct {
		count             int
		smallest, largest float64
	}
	var quiet inspector // whose findings the checks repeat
	byArea := map[float64]boxes{}
	sampled := 0
	for object := range d.objects(1 + d.annotations.Len()/sampleSize) {
		area, hasArea := quiet.readArea(object.Get("area"))
		b, _ := quiet.readBox(object.Get("bbox"))
		if !hasArea || !b.isReal() {
			continue
		}
		sampled++
		seen := byArea[area]
		byArea[area] = boxes{seen.count + 1, min(cmp.Or(seen.smallest, b.area()), b.area()), max(seen.largest, b.area())}
	}
	for area, seen := range byArea {
		if 2*seen.count > sampled && !isAbout(seen.largest, seen.smallest) {
			return area
		}
	}
	return math.NaN()
}
