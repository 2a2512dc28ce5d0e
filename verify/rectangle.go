package verify

import (
	"fmt"
	"math"
)

// rectangle is in pixels.
type rectangle struct{ left, top, right, bottom float64 }

// nowhere leaves any rectangle that it is joined with as it was.
var nowhere = rectangle{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}

func (r rectangle) width() float64 { return r.right - r.left }

func (r rectangle) height() float64 { return r.bottom - r.top }

func (r rectangle) join(other rectangle) rectangle {
	return rectangle{min(r.left, other.left), min(r.top, other.top), max(r.right, other.right), max(r.bottom, other.bottom)}
}

// within clips a rectangle to an image, as far as its size is known.
func (r rectangle) within(image size) rectangle {
	if !image.isKnown() {
		image = size{math.Inf(1), math.Inf(1)}
	}
	return rectangle{
		left:   min(max(r.left, 0), image.width),
		top:    min(max(r.top, 0), image.height),
		right:  min(max(r.right, 0), image.width),
		bottom: min(max(r.bottom, 0), image.height),
	}
}

func (r rectangle) grown(x, y float64) rectangle {
	return rectangle{r.left - x, r.top - y, r.right + x, r.bottom + y}
}

func (r rectangle) holds(other rectangle) bool {
	return r.left <= other.left && r.top <= other.top && other.right <= r.right && other.bottom <= r.bottom
}

// isNear reports whether each edge is within a distance of the other's.
func (r rectangle) isNear(other rectangle, distance float64) bool {
	return r.grown(distance, distance).holds(other) && other.grown(distance, distance).holds(r)
}

// String writes it as a bbox.
func (r rectangle) String() string {
	return fmt.Sprintf("[%.6g,%.6g,%.6g,%.6g]", r.left, r.top, r.width(), r.height())
}
