package verify

import (
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
)

// checkHasAnnotations passes a list of images alone. COCO writes one without the
// key "annotations", and Datumaro with neither annotations nor categories in their lists.
func (c *checker) checkHasAnnotations(d *dataset) {
	if d.annotations.Len() > 0 {
		if !d.hasAnyContent() {
			c.found.addGeneral(noAnnotations, "every segments_info is empty")
		}
		return
	}
	images := text.Counted(d.images.Len(), "image")
	hasList := c.pack.Document().Get(packfile.AnnotationsTable).Kind() == reader.List
	isImageInfo := d.images.Len() > 0 && d.categories.Len() == 0
	switch {
	case d.isYOLO:
		c.found.addGeneral(noAnnotations, "there is no label with a line for its %s", images)
	case d.isVOC:
		c.found.addGeneral(noAnnotations, "there is no <object> for its %s", images)
	case hasList && !isImageInfo:
		c.found.addGeneral(noAnnotations, `it has %s, and "annotations" is empty`, images)
	}
}

// hasAnyContent is false if each annotation is a panoptic one without a segment.
func (d *dataset) hasAnyContent() bool {
	for row := range d.annotations.Len() {
		if segments, isPanoptic := segmentsOf(d.annotations.Row(row)); !isPanoptic || segments.Len() > 0 {
			return true
		}
	}
	return false
}

// settingAside are the keys with which loaders leave an object out. The last is VOC's.
var settingAside = []string{"iscrowd", "ignore", "difficult"}

// checkNotAllCrowds looks for one object that would be trained on.
func (d *dataset) checkNotAllCrowds(found *tally) {
	count := 0
	firstKey := ""
	for object := range d.objects(1) {
		key := keySettingAside(object)
		if key == "" {
			return
		}
		if count == 0 {
			firstKey = key
		}
		count++
	}
	if count > 0 {
		found.addGeneral(allCrowd, "none is left of %s, the first because of its %s", text.Counted(count, "object"), firstKey)
	}
}

func keySettingAside(object reader.Value) string {
	for _, key := range settingAside {
		if isSet(object.Get(key)) {
			return key
		}
	}
	return ""
}

// isSet takes true, and any number but 0, also as text.
func isSet(flag reader.Value) bool {
	if truth, isBool := flag.Bool(); isBool {
		return truth
	}
	number, _ := readNumber(flag)
	return number != 0
}
