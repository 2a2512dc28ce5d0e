package diff

import (
	"cmp"
	"context"
	"slices"

	"github.com/cocopack/cocopack/internal/parallel"
)

// namesAtOnce is how many image names make one piece of work.
const namesAtOnce = 512

// allImages compares the images, and their annotations. It must be the first to fill the report.
//
// Examples are the first by name, but reading a pack in that order takes far
// longer than in its own. So one pass counts, in stored order and on all cores,
// and then the few images that give the examples are compared again.
func (c *comparer) allImages(ctx context.Context, options Options) error {
	byName := groups(c.before.images, c.after.images)
	found := make([]changeSet, len(byName))
	pieces := slices.Collect(slices.Chunk(storedOrder(byName), namesAtOnce))
	count := func(i int, counts *tally) {
		piece := newComparer(c.before.side, c.after.side)
		for _, place := range pieces[i] {
			earlier := piece.tally()
			piece.images(byName[place])
			found[place] = piece.tally().above(earlier)
		}
		*counts = piece.tally()
	}
	var total tally
	gather := func(i int, counts *tally) error {
		for kind, count := range counts {
			total[kind] += count
		}
		options.Progress(float64(i+1) / float64(len(pieces)))
		return nil
	}
	if err := parallel.Ordered(ctx, options.Threads, len(pieces), count, gather); err != nil {
		return err
	}

	for place, changes := range found {
		if changes != 0 && changes&c.lacksExamples() != 0 {
			c.images(byName[place])
		}
	}
	for kind, counter := range c.counters() {
		*counter = total[kind]
	}
	return nil
}

// storedOrder returns the places of the groups, in the order of their images' rows.
func storedOrder(byName []group) []int {
	places := make([]int, len(byName))
	rows := make([]int, len(byName))
	for place, g := range byName {
		places[place] = place
		rows[place] = g.first().row
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Compare(rows[a], rows[b]) })
	return places
}

// changeKinds is the number of counts that comparing an image can raise.
const changeKinds = 6

// tally holds those counts, and a changeSet has a bit for each.
type (
	tally     [changeKinds]int
	changeSet uint8
)

func (r *Report) counters() [changeKinds]*int {
	return [...]*int{
		&r.Images.Added, &r.Images.Removed, &r.Images.Changed,
		&r.Annotations.Added, &r.Annotations.Removed, &r.Annotations.Changed,
	}
}

func (r *Report) tally() (counts tally) {
	for kind, counter := range r.counters() {
		counts[kind] = *counter
	}
	return counts
}

func (r *Report) lacksExamples() changeSet {
	var enough tally
	for kind := range enough {
		enough[kind] = examplesKept
	}
	return enough.above(r.tally())
}

// above returns the counts that are higher than another tally's.
func (t tally) above(other tally) (set changeSet) {
	for kind := range t {
		if t[kind] > other[kind] {
			set |= 1 << kind
		}
	}
	return set
}
