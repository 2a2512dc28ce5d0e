package verify

import (
	"context"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/parallel"
	"github.com/cocopack/cocopack/schema"
)

// Package damage has found the index to be well formed. These checks read the
// records, to find one that is well formed and yet leads to the wrong ones.

// idColumn is what the rows of a table have under one key.
type idColumn struct {
	rows       int
	at         func(row int) (id packfile.MapKey, hasID bool)
	positionOf func(row int) int // in the source
}

func (c *checker) idColumn(name, key string) idColumn {
	table, _ := c.pack.Table(name)
	ids := idColumn{
		rows:       table.Len(),
		at:         func(row int) (packfile.MapKey, bool) { return packfile.MapKeyOf(table.Row(row).Get(key)) },
		positionOf: func(row int) int { return row },
	}
	if name == packfile.AnnotationsTable {
		ids.positionOf = func(row int) int { return int(c.samples.positions[row]) }
	}
	// The usual column has an integer in every row, and is read several times as fast in place.
	if column := c.dir.Table(name).Field(key); column != nil && column.Kind == schema.ColumnKindInteger && column.Rows == nil {
		ids.at = func(row int) (packfile.MapKey, bool) {
			return packfile.ID{Integer: column.Values.Int(row)}.MapKey(), true
		}
	}
	return ids
}

func (c *checker) checkIndex(ctx context.Context, d *dataset) error {
	x := d.index
	imageIDs := c.idColumn(packfile.ImagesTable, "id")
	ownerIDs := c.idColumn(packfile.AnnotationsTable, "image_id")
	checks := []struct {
		part  string
		holds func() bool
	}{
		{"annotation ids", func() bool { return c.idColumn(packfile.AnnotationsTable, "id").areIn(&x.Annotations, 0) }},
		{"category ids", func() bool { return c.idColumn(packfile.AnnotationsTable, "category_id").areIn(&x.Categories, 0) }},
		{"ranges of annotations", func() bool { return d.rangesMatch(imageIDs, ownerIDs) }},
		{"image ids", func() bool { return imageIDs.areIn(&x.Images, 0) }},
		{"ids of unlisted images", func() bool { return ownerIDs.areIn(&x.Unlisted, x.Listed) }},
	}
	run := func(i int, holds *bool) { *holds = checks[i].holds() }
	return parallel.Ordered(ctx, c.Threads, len(checks), run, func(i int, holds *bool) error {
		if !*holds {
			c.found.addGeneral(damaged, "the index's %s disagree with the records", checks[i].part)
		}
		return nil
	})
}

// areIn reports whether a look-up lists just the rows from firstRow on that have
// an id, each by that id, and equal ids in the source's order.
func (ids idColumn) areIn(lookup *packfile.Lookup, firstRow int) bool {
	var lastID packfile.MapKey
	lastPosition := -1
	for i := range lookup.Len() {
		row := lookup.Rows.Position(i)
		id, hasID := ids.at(row)
		position := ids.positionOf(row)
		if row < firstRow || !hasID || !id.Is(lookup.ID(i)) || (id == lastID && position < lastPosition) {
			return false
		}
		lastID, lastPosition = id, position
	}
	// No row is listed twice, so a count shows whether any is left out.
	if lookup.Len() == ids.rows-firstRow {
		return true
	}
	withID := 0
	for row := firstRow; row < ids.rows; row++ {
		if _, hasID := ids.at(row); hasID {
			withID++
		}
	}
	return withID == lookup.Len()
}

// rangesMatch reports whether each image has just the annotations with its id, in the source's order.
func (d *dataset) rangesMatch(imageIDs, ownerIDs idColumn) bool {
	for i := range d.index.Unlisted.Len() {
		if start, stop := d.index.Images.Find(d.index.Unlisted.ID(i)); start < stop {
			return false
		}
	}
	for image := range imageIDs.rows {
		if !d.rangeMatches(image, imageIDs, ownerIDs) {
			return false
		}
	}
	return d.equalIDsShareRanges()
}

func (d *dataset) rangeMatches(image int, imageIDs, ownerIDs idColumn) bool {
	start, stop := d.rangeOf(image)
	if start < stop && int(d.imageOf[start]) != image {
		stop = start + 1 // the rest is read for the last image with this range
	}
	id, hasID := imageIDs.at(image)
	for row := start; row < stop; row++ {
		owner, hasOwner := ownerIDs.at(row)
		isInOrder := row == start || d.positions[row-1] < d.positions[row]
		if !hasID || !hasOwner || owner != id || !isInOrder {
			return false
		}
	}
	return true
}

func (d *dataset) equalIDsShareRanges() bool {
	ids := &d.index.Images
	for i := 1; i < ids.Len(); i++ {
		if ids.ID(i-1).Compare(ids.ID(i)) != 0 {
			continue
		}
		start, stop := d.rangeOf(ids.Rows.Position(i))
		otherStart, otherStop := d.rangeOf(ids.Rows.Position(i - 1))
		if start != otherStart || stop != otherStop {
			return false
		}
	}
	return true
}
