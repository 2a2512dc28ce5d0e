package verify

import "github.com/cocopack/cocopack/reader"

const (
	// maskSlack is how far a mask's edge may lie from its box's, in pixels. The
	// official COCO and SA-1B differ by one, and some exports also round the box.
	maskSlack = 2
	// maskShare is how far a mask may reach outside its box, as a share of the
	// box's side: the two are often drawn apart.
	maskShare = 0.1
	// loosestBox is how many times as wide and as high as its mask a box may be.
	// It is generous, since some boxes include an object's hidden parts.
	loosestBox = 10
)

// checkMatch reports whether a real box and a known mask can be of one object.
func (in *inspector) checkMatch(written reader.Value, b box, mask region, image size) bool {
	switch {
	case mask.isEmpty():
		in.flag(boxMaskMismatch, "bbox is %s, but the mask has no pixel", written)
	case !fits(b, mask.extent, image):
		in.flag(boxMaskMismatch, "bbox is %s, but the mask spans %v%s", written, mask.extent, explainMismatch(b, mask.extent, image))
	default:
		return true
	}
	return false
}

func fits(b box, extent rectangle, image size) bool {
	if b.edges().isNear(extent, maskSlack) {
		return true
	}
	// Tools clip either, both or neither.
	edges := b.edges().within(image)
	extent = extent.within(image)
	reach := edges.grown(max(maskSlack, maskShare*b.width), max(maskSlack, maskShare*b.height))
	if !reach.holds(extent) {
		return false
	}

	// A box that holds its mask is wrong only where hidden parts cannot explain it.
	isTooWide := edges.width() > loosestBox*(extent.width()+maskSlack)
	isTooHigh := edges.height() > loosestBox*(extent.height()+maskSlack)
	isAtEdge := min(b.x, b.y) <= maskSlack // where hidden parts look like two corners by chance
	isCorners := !isAtEdge && asCorners(b).within(image).isNear(extent, maskSlack)
	isMaskInShares := extent.mayBeShares() && max(b.width, b.height) >= leastSpread
	isImplausible := (isTooWide && isTooHigh) || isCorners || isMaskInShares
	return !isImplausible
}

func asCorners(b box) rectangle { return rectangle{b.x, b.y, b.width, b.height} }

// explainMismatch looks for a way to read a box by which it fits its mask.
func explainMismatch(b box, extent rectangle, image size) string {
	if extent.mayBeShares() {
		return "; the mask seems to be in shares of the image, from 0 to 1"
	}
	for _, reading := range []struct {
		edges rectangle
		cause string
	}{
		{box{b.x - b.width/2, b.y - b.height/2, b.width, b.height}.edges(), "the box's centre is stored as its corner"},
		{asCorners(b), "the box is stored as two corners, x1, y1, x2, y2"},
		{box{b.y, b.x, b.height, b.width}.edges(), "x and y are swapped"},
		{box{b.y, b.x, b.width, b.height}.edges(), "x and y are swapped"},
		{box{b.x, b.y, b.height, b.width}.edges(), "width and height are swapped"},
	} {
		if reading.edges.within(image).isNear(extent.within(image), maskSlack) {
			return "; it seems that " + reading.cause
		}
	}
	return ""
}
