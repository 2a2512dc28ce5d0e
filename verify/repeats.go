package verify

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/reader"
)

// Repeats are found in two steps. The check of each annotation leaves a sketch of
// its class and box. Only where two of an image's sketches agree are their masks read again.

// noSketch is that of an annotation that is no object, and so repeats none.
const noSketch = 0

var sketchSeed = maphash.MakeSeed()

// seen returns a number's bits as a trainer sees them, so that a copy that has
// been through float32 is the same.
func seen(number float64) uint32 {
	if number == 0 {
		return 0 // for -0 too
	}
	return math.Float32bits(float32(number))
}

func sketchOf(class packfile.MapKey, b box) uint32 {
	type key struct {
		class packfile.MapKey
		box   [4]uint32
	}
	hash := maphash.Comparable(sketchSeed, key{class, [4]uint32{seen(b.x), seen(b.y), seen(b.width), seen(b.height)}})
	return max(uint32(hash), noSketch+1)
}

// sketched is a stored annotation.
type sketched struct {
	sketch uint32
	row    int32
}

func (c *checker) checkRepeatedAnnotations(ctx context.Context, d *dataset) error {
	if !c.wants(repeatedAnnotation) {
		return nil
	}
	const imagesAtOnce = 2048
	return c.inspect(ctx, c.Threads, d.images.Len(), imagesAtOnce, d.checkImageForRepeats)
}

func (d *dataset) checkImageForRepeats(in *inspector, image int) {
	objects := in.objects[:0]
	start := d.index.Starts.Position(image)
	for row := start; row < len(d.imageOf) && int(d.imageOf[row]) == image; row++ {
		if d.sketches[row] != noSketch {
			objects = append(objects, sketched{d.sketches[row], int32(row)})
		}
	}
	in.objects = objects
	slices.SortFunc(objects, func(a, b sketched) int { return cmp.Or(cmp.Compare(a.sketch, b.sketch), cmp.Compare(a.row, b.row)) })
	for len(objects) > 0 {
		alike := 1
		for alike < len(objects) && objects[alike].sketch == objects[0].sketch {
			alike++
		}
		if alike > 1 {
			d.flagRepeats(in, objects[:alike])
		}
		objects = objects[alike:]
	}
}

func (d *dataset) flagRepeats(in *inspector, alike []sketched) {
	var quiet inspector // whose findings the checks have made
	firstRows := map[identityOfObject]int{}
	for _, object := range alike {
		row := int(object.row)
		identity, isReadable := quiet.identifyObject(d.annotations.Row(row))
		first, isRepeat := firstRows[identity]
		switch {
		case !isReadable:
		case isRepeat:
			in.record = d.annotation(row)
			in.place = d.placeOf(row)
			in.flag(repeatedAnnotation, "annotations[%d] is the same object", d.positions[first])
		default:
			firstRows[identity] = row
		}
	}
}

// identityOfObject is equal for two annotations that teach the same.
type identityOfObject struct {
	class          packfile.MapKey
	setAsideBy     string
	box, keypoints uint64 // hashes
	particulars    uint64
	mask           uint64 // the sum of its parts' hashes, so that their order does not matter
}

// identifyObject returns false if a part is not numbers, and so cannot be compared.
func (in *inspector) identifyObject(object reader.Value) (identity identityOfObject, ok bool) {
	identity.class, _ = packfile.MapKeyOf(object.Get("category_id"))
	identity.setAsideBy = keySettingAside(object)
	identity.particulars = hashParticulars(object)
	var isBoxRead, areKeypointsRead, isMaskRead bool
	identity.box, isBoxRead = in.hashNumbers(object.Get("bbox"))
	identity.keypoints, areKeypointsRead = in.hashNumbers(object.Get("keypoints"))
	identity.mask, isMaskRead = in.hashMask(object.Get("segmentation"))
	return identity, isBoxRead && areKeypointsRead && isMaskRead
}

// hashParticulars covers what else makes one box two objects: its angle, or the phrase that it grounds.
func hashParticulars(object reader.Value) uint64 {
	var hash xxh3.Hasher
	for _, value := range []reader.Value{
		object.Get("rotation"), object.Get("angle"), object.Get("attributes").Get("rotation"),
		object.Get("tokens_positive"), object.Get("caption"),
	} {
		_ = value.WriteJSON(&hash) // which can hold all that a pack with images does
		_, _ = hash.WriteString(",")
	}
	return hash.Sum64()
}

// chain returns the hash of a hash and one more value.
func chain(hash, value uint64) uint64 {
	var bytes [8]byte
	binary.LittleEndian.PutUint64(bytes[:], value)
	return xxh3.HashSeed(bytes[:], hash)
}

func (in *inspector) hashNumbers(list reader.Value) (hash uint64, ok bool) {
	numbers, ok := in.numbers("", list)
	for _, number := range numbers {
		hash = chain(hash, uint64(seen(number)))
	}
	return hash, ok || !isPresent(list)
}

func (in *inspector) hashMask(mask reader.Value) (hash uint64, ok bool) {
	if mask.Kind() != reader.List {
		return in.hashMaskPart(mask)
	}
	for i := range mask.Len() {
		part, ok := in.hashMaskPart(mask.Index(i))
		if !ok {
			return 0, false
		}
		hash += part
	}
	return hash, true
}

func (in *inspector) hashMaskPart(part reader.Value) (hash uint64, ok bool) {
	if part.Kind() != reader.Object {
		xy, ok := in.numbers("", part)
		return hashPolygon(xy), ok || !isPresent(part)
	}
	for run := range in.runs(part.Get("counts")) {
		if !isCount(run) {
			return 0, false
		}
		hash = chain(hash, uint64(run))
	}
	return hash, true
}

// hashPolygon sums over the edges, so it does not matter where a polygon starts,
// which way it goes, or whether it repeats a point.
func hashPolygon(xy []float64) (hash uint64) {
	points := len(xy) / 2
	point := func(i int) uint64 { return uint64(seen(xy[2*i]))<<32 | uint64(seen(xy[2*i+1])) }
	for i := range points {
		from, to := point(i), point((i+1)%points)
		if from != to {
			hash += chain(chain(0, min(from, to)), max(from, to))
		}
	}
	return hash
}
