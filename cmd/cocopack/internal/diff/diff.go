// Package diff compares two datasets, whatever their ids and their order.
package diff

import (
	"context"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/reader"
)

// Options say how Compare works.
type Options struct {
	Threads  int
	Progress func(done float64)
}

// Compare takes two packs that have images, and have been checked for damage.
func Compare(ctx context.Context, first, second *reader.Pack, options Options) (*Report, error) {
	before := newSide(first)
	after := newSide(second)
	whole := newComparer(before, after)
	for _, part := range whole.Parts() {
		part.Examples = []Example{} // in JSON a list, and not null
	}

	if err := whole.allImages(ctx, options); err != nil {
		return nil, err
	}
	whole.annotations("", before.strays(), after.strays())
	for _, categories := range groups(before.categories, after.categories) {
		whole.categories(categories)
	}
	whole.otherValues()
	return &whole.Report, nil
}

// comparer fills a report, on one goroutine.
type comparer struct {
	Report
	before, after *viewer
}

func newComparer(before, after *side) *comparer {
	return &comparer{before: &viewer{side: before}, after: &viewer{side: after}}
}

func (c *comparer) images(g group) {
	name := g.name()
	withName := func() Example { return Example{Name: name} }
	compare := func(was, is named) {
		before := c.before.sample(was.row)
		after := c.after.sample(is.row)
		c.noteIfChanged(&c.Images, name, before.Image(), after.Image())
		c.annotations(name, annotationsOf(before), annotationsOf(after))
	}

	left := matching[named](g)
	if len(g.before) > 1 || len(g.after) > 1 {
		left.take(c, (*viewer).ofSample, unchanged)
	}
	left.take(c, inOrder, compare)
	for _, image := range left.before {
		c.Images.note(Removed, withName)
		c.annotations(name, annotationsOf(c.before.sample(image.row)), nil)
	}
	for _, image := range left.after {
		c.Images.note(Added, withName)
		c.annotations(name, nil, annotationsOf(c.after.sample(image.row)))
	}
}

// ofSample tells images of one name apart by all that they hold.
func (v *viewer) ofSample(image named) digest {
	sample := v.sample(image.row)
	var sum digest
	for i := range sample.Len() {
		sum += v.ofRecord(sample.Annotation(i))
	}
	return v.ofRecord(sample.Image()).then(sum)
}

func annotationsOf(sample reader.Sample) []reader.Value {
	annotations := make([]reader.Value, sample.Len())
	for i := range annotations {
		annotations[i] = sample.Annotation(i)
	}
	return annotations
}

func (c *comparer) noteIfChanged(changes *Changes, name string, was, is reader.Value) {
	if c.before.ofRecord(was) != c.after.ofRecord(is) {
		changes.note(Changed, func() Example {
			return Example{Name: name, Keys: changedKeys(c.before, c.after, was, is)}
		})
	}
}

// annotations compares those of one image. Ids cannot say which one has become
// which, so one counts as changed if it has kept its box, or else its category.
func (c *comparer) annotations(image string, before, after []reader.Value) {
	changed := func(was, is reader.Value) {
		c.Annotations.note(Changed, func() Example {
			example := c.before.describe(image, was)
			example.Keys = changedKeys(c.before, c.after, was, is)
			return example
		})
	}
	left := matching[reader.Value]{before, after}
	left.take(c, (*viewer).ofRecord, unchanged)
	left.take(c, byMember("bbox"), changed)
	left.take(c, byMember("category_id"), changed)
	for _, annotation := range left.before {
		c.Annotations.note(Removed, func() Example { return c.before.describe(image, annotation) })
	}
	for _, annotation := range left.after {
		c.Annotations.note(Added, func() Example { return c.after.describe(image, annotation) })
	}
}

func byMember(key string) func(*viewer, reader.Value) digest {
	return func(v *viewer, record reader.Value) digest { return v.ofMember(key, record.Get(key)) }
}

func (v *viewer) describe(image string, annotation reader.Value) Example {
	example := Example{Name: image, Category: v.nameOfCategory(annotation.Get("category_id"))}
	if box := annotation.Get("bbox"); box.Kind() != reader.Missing {
		example.Box = box.String()
	}
	return example
}

func (c *comparer) categories(g group) {
	name := g.name()
	withName := func() Example { return Example{Name: name} }
	left := matching[reader.Value]{c.before.categoriesAt(g.before), c.after.categoriesAt(g.after)}
	left.take(c, (*viewer).ofRecord, unchanged)
	left.take(c, inOrder, func(was, is reader.Value) { c.noteIfChanged(&c.Categories, name, was, is) })
	for range left.before {
		c.Categories.note(Removed, withName)
	}
	for range left.after {
		c.Categories.note(Added, withName)
	}
}

func (s *side) categoriesAt(rows []named) (categories []reader.Value) {
	for _, category := range rows {
		categories = append(categories, s.table(packfile.CategoriesTable).Row(category.row))
	}
	return categories
}

func (c *comparer) otherValues() {
	before, beforeKeys := c.before.topValues()
	after, afterKeys := c.after.topValues()
	for _, key := range beforeKeys {
		withName := func() Example { return Example{Name: key} }
		if value, isKept := after[key]; !isKept {
			c.Other.note(Removed, withName)
		} else if value != before[key] {
			c.Other.note(Changed, withName)
		}
	}
	for _, key := range afterKeys {
		if _, wasThere := before[key]; !wasThere {
			c.Other.note(Added, func() Example { return Example{Name: key} })
		}
	}
}

// topValues digests all but the three tables, and gives the keys in their order too.
func (v *viewer) topValues() (digests map[string]digest, keys []string) {
	digests = map[string]digest{}
	for key, value := range v.pack.Document().Members() {
		isTable := key == packfile.ImagesTable || key == packfile.AnnotationsTable || key == packfile.CategoriesTable
		if !isTable || value.Kind() != reader.List {
			digests[key] = v.ofTopValue(value)
			keys = append(keys, key)
		}
	}
	return digests, keys
}
