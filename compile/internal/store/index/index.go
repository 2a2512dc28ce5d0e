// Package index groups the annotations of a COCO source by image, and sorts
// the ids by which readers find them. It holds some bytes for each image in
// memory, and keeps all that it has for each annotation in a spill.Space.
package index

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/cocopack/cocopack/compile/internal/store/spill"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/parallel"
)

// MaxRows is the most rows that a table may have.
const MaxRows = math.MaxInt32

// Build returns the index, with the content of its buffers, and the row at
// which to store each annotation. Both last as long as the space.
func Build(ctx context.Context, space *spill.Space, images, annotations *Links, threads int) (*packfile.Index, []int32, error) {
	// An annotation's group is the row of the first image that has its image id, or imageCount if none has.
	imageCount := len(images.ID.values)
	finder := newFinder(&images.ID, int32(imageCount))
	groups, err := findGroups(ctx, space, finder, &annotations.Image, threads)
	if err != nil {
		return nil, nil, err
	}
	stored, starts, err := sortByGroup(space, groups, imageCount+1)
	if err != nil {
		return nil, nil, err
	}
	storedRow := func(i int) int { return int(stored[i]) }

	x := &packfile.Index{Listed: int(starts[imageCount])}
	sortInto := func(l *packfile.Lookup, ids *IDs, storedRow func(int) int, firstRow int) func() error {
		return func() (err error) {
			*l, err = lookup(space, ids, storedRow, firstRow)
			return err
		}
	}
	err = parallel.All(threads,
		sortInto(&x.Annotations, &annotations.ID, storedRow, 0),
		sortInto(&x.Categories, &annotations.Category, storedRow, 0),
		sortInto(&x.Images, &images.ID, sameRow, 0),
		sortInto(&x.Unlisted, &annotations.Image, storedRow, x.Listed),
		func() (err error) {
			x.Starts, x.Stops, err = boundsOfImages(space, finder, &images.ID, starts)
			return err
		},
		func() (err error) {
			x.SourceOrder, err = sourceOrder(space, stored)
			return err
		},
	)
	return x, stored, err
}

// findGroups returns the group of each annotation.
func findGroups(ctx context.Context, space *spill.Space, images *finder, imageIDs *IDs, threads int) ([]int32, error) {
	groups := spill.NewList[int32](space)
	count := len(imageIDs.values)
	atOnce := space.BufferBytes()/4 + 1
	find := func(part int, found *[]int32) {
		start := part * atOnce
		rows := make([]int32, min(atOnce, count-start))
		for i := range rows {
			rows[i] = images.find(imageIDs, start+i)
		}
		*found = rows
	}
	collect := func(_ int, found *[]int32) error {
		groups.Extend(*found)
		return groups.Err()
	}
	if err := parallel.Ordered(ctx, threads, (count+atOnce-1)/atOnce, find, collect); err != nil {
		return nil, err
	}
	return groups.Slice()
}

// sortByGroup is a stable counting sort. It returns each annotation's row.
// Group g has the rows from starts[g] up to starts[g+1].
func sortByGroup(space *spill.Space, groups []int32, groupCount int) (stored, starts []int32, err error) {
	starts = make([]int32, groupCount+1)
	for _, group := range groups {
		starts[group+1]++
	}
	for group := range groupCount {
		starts[group+1] += starts[group]
	}
	nextRow := slices.Clone(starts)
	rows := spill.NewList[int32](space)
	for _, group := range groups {
		rows.Add(nextRow[group])
		nextRow[group]++
	}
	stored, err = rows.Slice()
	return stored, starts, err
}

// boundsOfImages returns where the annotations of each image start and stop.
func boundsOfImages(space *spill.Space, images *finder, ids *IDs, groupStarts []int32) (starts, stops *packfile.Buffer, err error) {
	annotationCount := int(groupStarts[len(groupStarts)-1])
	startList := newPositions(space, annotationCount)
	stopList := newPositions(space, annotationCount)
	for image, class := range ids.classes {
		group := int32(image)
		if class != absent { // images that share an id all take the group of the first
			group = images.find(ids, image)
		}
		startList.add(int64(groupStarts[group]))
		stopList.add(int64(groupStarts[group+1]))
	}
	starts, startsErr := startList.buffer()
	stops, stopsErr := stopList.buffer()
	return starts, stops, cmp.Or(startsErr, stopsErr)
}

func sourceOrder(space *spill.Space, stored []int32) (*packfile.Buffer, error) {
	rows := newPositions(space, len(stored))
	for _, row := range stored {
		rows.add(int64(row))
	}
	return rows.buffer()
}
