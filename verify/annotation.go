package verify

import (
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/reader"
)

func (d *dataset) checkAnnotation(in *inspector, row int) {
	if !in.start(d.annotation(row)) {
		return
	}
	image := d.sizeOf(row)
	if d.imageOf[row] < 0 {
		in.flagUnknown(unknownImage, "image_id", in.Get("image_id"), "an image", d.hasImage)
	}
	in.checkSpelling("image_id", in.Get("image_id"))

	if segments, isPanoptic := segmentsOf(in.Value); isPanoptic {
		d.checkSegments(in, segments, image)
		return
	}
	id, hasID := in.checkID()
	if d.isVOC {
		d.checkVOCObject(in, d.stemOf(row))
	}
	if box := in.Get("bbox"); !isPresent(box) {
		if d.isVOC {
			in.flag(missingBox, "%s in %s has no <bndbox> of four numbers", in.Get("name"), d.stemOf(row))
		} else if d.hasBoxes {
			in.flag(missingBox, "bbox is %s", box)
		}
	}
	d.sketches[row] = d.checkObject(in, in.Value, image, false)
	isObject := d.sketches[row] != noSketch
	number, isInteger := id.Integer()
	if isObject && hasID && isInteger && number == 0 { // COCOeval scores only objects
		in.flag(annotationIDZero, "number the annotations from 1")
	}
}

func (d *dataset) checkSegments(in *inspector, segments reader.Value, image size) {
	seen := map[packfile.MapKey]bool{}
	boxes := 0
	for i := range segments.Len() {
		segment := segments.Index(i)
		d.checkObject(in, segment, image, true)
		if id, ok := packfile.MapKeyOf(segment.Get("id")); ok {
			if seen[id] {
				in.flag(duplicateAnnotationID, "two of its segments have the id %s", segment.Get("id"))
			}
			seen[id] = true
		}
		if isPresent(segment.Get("bbox")) {
			boxes++
		}
	}
	if 0 < boxes && boxes < segments.Len() {
		in.flag(missingBox, "only %d of its %d segments have a bbox", boxes, segments.Len())
	}
}

// checkObject returns the annotation's sketch, or noSketch if it is not of an object in the image.
func (d *dataset) checkObject(in *inspector, object reader.Value, image size, isSegment bool) (sketch uint32) {
	isObject := isSegment || hasPlace(object)
	category := object.Get("category_id")
	class, isID := packfile.MapKeyOf(category)
	declaredKeypoints, isListed := d.keypointCounts[class]
	if !isID {
		declaredKeypoints, isListed = 0, false
	}
	needsCategory := isObject || (isPresent(category) && !isPresent(object.Get("caption")))
	if needsCategory && !isListed && d.categories.Len() > 0 { // an empty list declares nothing
		in.flagUnknown(unknownCategory, "category_id", category, "a category", d.hasCategory)
	}
	in.checkSpelling("category_id", category)
	if !isObject {
		return noSketch
	}

	b := d.checkShape(in, object, image)
	if keypoints := object.Get("keypoints"); hasContent(keypoints) {
		in.checkKeypoints(keypoints, declaredKeypoints, b)
	}
	in.checkCrowd(object.Get("iscrowd"), d.isLVIS)
	return sketchOf(class, b)
}

// checkShape checks an object's box, mask and area, each alone and then against
// the others. A faulty box is held against nothing, which would only repeat its fault.
func (d *dataset) checkShape(in *inspector, object reader.Value, image size) (b box) {
	written := object.Get("bbox")
	if isPresent(written) {
		b = in.checkBox(written, image)
	}
	var mask region
	if segmentation := object.Get("segmentation"); hasContent(segmentation) && !d.skipsMasks {
		mask = in.checkMask(segmentation, image)
	}
	if !isPresent(written) {
		in.checkScaleOfMask(mask, image)
	}
	area, hasArea := in.readArea(object.Get("area"))

	if (isPresent(written) && !b.isReal()) || !d.checkScale(in, written, b, image) {
		return b
	}
	isMismatch := b.isReal() && mask.isKnown && !in.checkMatch(written, b, mask, image)
	isBoxAtFault := isMismatch && isAbout(area, mask.area)
	if hasArea && !isBoxAtFault {
		d.checkArea(in, object, area, b, mask)
	}
	return b
}

func (in *inspector) checkCrowd(crowd reader.Value, isOptional bool) {
	if crowd.Kind() == reader.Bool || (isOptional && !isPresent(crowd)) {
		return
	}
	if _, ok := in.number("iscrowd", crowd); !ok {
		in.flag(missingIsCrowd, "iscrowd is %s", crowd)
	}
}

func (d *dataset) hasImage(id packfile.MapKey) bool {
	start, stop := d.index.Images.Find(id.ID())
	return start < stop
}

func (d *dataset) hasCategory(id packfile.MapKey) bool {
	_, ok := d.keypointCounts[id]
	return ok
}

// flagUnknown flags an id that no owner has, with a hint if one has it in another spelling.
func (in *inspector) flagUnknown(c code, field string, id reader.Value, owner string, exists func(packfile.MapKey) bool) {
	if other, name, ok := respelled(id); ok && exists(other) {
		in.flag(c, "%s is %s, but %s has %s as its id, and a string never matches a number", field, id, owner, name)
	} else {
		in.flag(c, "%s is %s", field, id)
	}
}
