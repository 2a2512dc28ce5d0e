package reader

import (
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/schema"
)

// Annotations are stored by image and written in source order, so nearly every
// value misses the processor's cache. Record by record, those misses come one
// after another, and take most of the time. A loop over many rows of one column
// has them overlap, and that is all this file is for: it changes no output.

// span is a range of a column's values that is not empty.
type span struct{ start, stop int }

// prefetcher sums the bytes that it reads, or the compiler would drop the reads.
type prefetcher struct{ sum byte }

// annotations reads ahead for at most itemsAtOnce items of the source-ordered list.
func (p *prefetcher) annotations(list Value, from, to int) {
	rows := make([]span, 0, itemsAtOnce)
	for i := from; i < to; i++ {
		if row := list.pack.dir.Index.SourceOrder.Position(i); 0 <= row && row < list.stop {
			rows = append(rows, span{row, row + 1})
		}
	}
	p.column(list.column.Children[0], rows)
}

// column reads ahead in a column and all beneath it.
func (p *prefetcher) column(c *packfile.Column, spans []span) {
	if len(spans) == 0 {
		return
	}
	p.touch(c.Integers, spans)
	inner := make([]span, 0, itemsAtOnce)
	switch {
	case c.Offsets != nil:
		p.touch(c.Offsets, spans)
		spans = appendContents(inner, c, spans)
	case c.Kind == schema.ColumnKindList || c.Kind == schema.ColumnKindTuple:
		spans = appendScaled(inner, c.Width, spans)
	}
	p.touch(c.Values, spans)
	for _, child := range c.Children {
		switch {
		case child.Rows == nil:
			p.column(child, spans)
		case child.Count > c.Count/2: // the jumps get nowhere in a rarer child
			// c is a record or a union, which leave inner free.
			p.column(child, appendPlaces(inner, child, c.Count, spans))
		}
	}
}

// touch reads the ends of each span of a buffer, which may be nil. The
// processor itself reads ahead in between.
func (p *prefetcher) touch(b *packfile.Buffer, spans []span) {
	if b == nil {
		return
	}
	bits := max(8*b.Width(), 1)
	sum := p.sum
	for _, s := range spans {
		sum += b.Data[s.start*bits>>3]
		sum += b.Data[(s.stop-1)*bits>>3]
	}
	p.sum = sum
}

// appendContents appends where the bytes, items or members of some values are.
func appendContents(contents []span, c *packfile.Column, spans []span) []span {
	var limit int
	if c.Values != nil {
		limit = len(c.Values.Data)
	} else {
		limit = c.Children[0].Count
	}
	for _, s := range spans {
		start, stop := c.Offsets.Position(s.start), c.Offsets.Position(s.stop)
		if 0 <= start && start < stop && stop <= limit {
			contents = append(contents, span{start, stop})
		}
	}
	return contents
}

// appendScaled is appendContents for lists of one width.
func appendScaled(contents []span, width int, spans []span) []span {
	if width == 0 {
		return contents
	}
	for _, s := range spans {
		contents = append(contents, span{s.start * width, s.stop * width})
	}
	return contents
}

// appendPlaces appends where a child that lacks some rows has the first row of
// each span, or nearly. It takes the jumps of locate, one for all rows at a time.
func appendPlaces(places []span, child *packfile.Column, parentCount int, rows []span) []span {
	var guesses [itemsAtOnce]int
	for i, row := range rows {
		guesses[i] = likelyPlace(child, row.start, parentCount)
	}
	clamp := func(at int) int { return max(0, min(at, child.Count-1)) }
	for range jumps {
		for i, row := range rows {
			at := clamp(guesses[i])
			guesses[i] = at + row.start - child.Rows.Position(at)
		}
	}
	for _, guess := range guesses[:len(rows)] {
		places = append(places, span{clamp(guess), clamp(guess) + 1})
	}
	return places
}
