package verify

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
)

func (c *checker) checkCoco(ctx context.Context) error {
	d := c.samples
	if d == nil {
		if c.Images != "" {
			return fmt.Errorf("image files can be checked for COCO, VOC and YOLO only, and this is a %s pack", c.pack.Kind())
		}
		return nil
	}
	c.checkHasAnnotations(d)
	d.checkCategoryNames(&c.found)
	checkRecords := c.checkRecords
	if d.isYOLO {
		checkRecords = c.checkYOLO
	}
	if err := checkRecords(ctx, d); err != nil {
		return err
	}
	if err := c.checkRepeatedAnnotations(ctx, d); err != nil || c.Images == "" {
		return err
	}
	return c.checkImageFiles(ctx, d)
}

func (c *checker) checkRecords(ctx context.Context, d *dataset) error {
	in := &inspector{tally: c.found.blank()}
	d.checkImages(in)
	if d.isVOC {
		d.mayHaveObjectTags = mayHaveObjectTags(c.dir)
		d.checkVOCImages(in)
	}
	d.checkCategories(in)
	d.checkNotAllCrowds(&in.tally)
	d.hasBoxes = anyHasBox(d.annotations)
	d.constantArea = d.findConstantArea()
	checkRepeats(in, duplicateImageID, &d.index.Images, d.image)
	checkRepeats(in, duplicateAnnotationID, &d.index.Annotations, d.annotation)
	c.found.merge(&in.tally)

	const annotationsAtOnce = 4096
	return c.inspect(ctx, c.Threads, d.annotations.Len(), annotationsAtOnce, d.checkAnnotation)
}

func (d *dataset) checkImages(in *inspector) {
	d.sizes = make([]size, d.images.Len())
	firstWithName := make(map[string]int, d.images.Len())
	for row := range d.images.Len() {
		if !in.start(d.image(row)) {
			continue
		}
		in.checkID()
		width, _ := in.number("width", in.Get("width"))
		height, _ := in.number("height", in.Get("height"))
		if width > 0 && height > 0 && isFinite(width) && isFinite(height) {
			d.sizes[row] = size{width, height}
		} else {
			in.flag(unknownImageSize, "width is %s and height is %s", in.Get("width"), in.Get("height"))
		}
		name := d.imageName(in.Value)
		if first, repeated := firstWithName[name]; repeated {
			in.flag(repeatedFileName, "images[%d] is %s too", first, text.Quote(name))
		} else if name != "" {
			firstWithName[name] = row
		}
		d.isLVIS = d.isLVIS || isPresent(in.Get("neg_category_ids")) || isPresent(in.Get("not_exhaustive_category_ids"))
	}
}

// imageName returns the name that no two images should share, or "". In a voc
// pack it starts with the XML file's folder, since each folder has its own
// images, and the XML file's name stands in for a missing one.
func (d *dataset) imageName(image reader.Value) string {
	name, _ := image.Get("file_name").Text()
	if !d.isVOC {
		return name
	}
	stem, _ := image.Get("stem").Text()
	folder, base := path.Split(stem)
	return folder + cmp.Or(name, base)
}

func anyHasBox(annotations reader.Table) bool {
	for row := range annotations.Len() {
		if isPresent(annotations.Row(row).Get("bbox")) {
			return true
		}
	}
	return false
}

// checkRepeats flags every record whose id an earlier record has.
func checkRepeats(in *inspector, c code, ids *packfile.Lookup, at func(row int) record) {
	first := 0 // of the current run of equal ids
	for i := 1; i < ids.Len(); i++ {
		if ids.ID(i).Compare(ids.ID(first)) != 0 {
			first = i
			continue
		}
		earlier := at(ids.Rows.Position(first))
		in.add(c, at(ids.Rows.Position(i)), "%s[%d] has this id too", earlier.table, earlier.position)
	}
}
