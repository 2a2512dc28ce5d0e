package prepare

import (
	"context"
	"fmt"
	"slices"

	"github.com/cocopack/cocopack/internal/derived"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/schema"
)

// Filter holds the flags of filter, in the order in which they apply.
type Filter struct {
	Keep, Drop []string
	Renames    []Rename
	Renumber   *int64

	DropFaults []string
	// These are verify's options.
	Images, Disjoint, DisjointImages string

	DropEmpty bool
	IDs       *ImageList
	Sample    *Sample
	Seed      int64
}

const filterName = "filter"

// Filter writes what a filter leaves of the input.
func (j *Job) Filter(ctx context.Context, f Filter) error {
	return j.runOne(ctx, func() (*derived.Plan, error) {
		s := whole(j.Inputs[0])
		if err := f.IDs.resolve(s.Input); err != nil {
			return nil, err
		}
		if err := j.filterCategories(s, f); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
		s, err := j.dropFaults(ctx, s, f)
		if err != nil {
			return nil, err
		}
		if s, err = j.filterImages(s, f); err != nil {
			return nil, err
		}
		return s.plan(filterName)
	})
}

func (j *Job) filterCategories(s *selection, f Filter) error {
	kept, err := s.classes.named(f.Keep...)
	if err != nil {
		return err
	}
	dropped, err := s.classes.named(f.Drop...)
	if err != nil {
		return err
	}
	s.classes.dropsUnlisted = len(f.Keep) > 0
	s.classes.remove(func(c *category) bool { return dropped[c] || (len(f.Keep) > 0 && !kept[c]) })
	if err := s.classes.rename(f.Renames); err != nil {
		return err
	}
	if f.Renumber != nil {
		if err := s.classes.renumber(*f.Renumber); err != nil {
			return err
		}
	}
	j.noteCategories(s)
	j.noteOldCategoryIDs(s, s.tableNames())

	isRenamed := slices.ContainsFunc(s.classes.all, func(c *category) bool { return c.isRenamed })
	if isRenamed && s.kind == schema.PackKindVoc {
		// A loader of VOC goes by each object's own name, and so would train on the old ones.
		s.kind = schema.PackKindCoco
		j.note("the result is COCO and no longer VOC, since each object keeps the <name> that it was written with")
	}
	return nil
}

func (j *Job) noteCategories(s *selection) {
	renamed := 0
	renumbered := 0
	for _, c := range s.classes.all {
		if c.isRenamed {
			renamed++
		}
		if c.isRenumbered {
			renumbered++
		}
	}
	if renamed > 0 {
		j.note("renamed %s of the categories", text.Count(renamed))
	}
	if renumbered > 0 {
		j.note("gave %s of the categories a new id", text.Count(renumbered))
	}
	if !s.classes.dropsUnlisted {
		return
	}
	unlisted := 0
	for _, class := range s.classOf {
		if class == noClass {
			continue
		}
		if _, isListed := s.classes.successor[s.classIDs[class]]; !isListed {
			unlisted++
		}
	}
	if unlisted > 0 {
		j.note("--keep left out %s of no listed category", text.Counted(unlisted, "annotation"))
	}
}

func (j *Job) filterImages(s *selection, f Filter) (_ *selection, err error) {
	if f.DropEmpty {
		isTaken := s.takenAnnotations()
		s = s.chooseWhere(func(image int32) bool {
			start, stop := s.annotationsOf(image)
			return slices.Contains(isTaken[start:stop], true)
		})
	}
	if f.IDs != nil {
		s = s.chooseWhere(func(image int32) bool { return f.IDs.has(s.Input, image) })
	}
	if f.Sample != nil {
		if s, err = f.Sample.draw(s, f.Seed); err != nil {
			return nil, err
		}
	}
	if s.dropsStray {
		j.noteStrays(s.Input)
	}
	return s, nil
}

// Select writes the images at some rows of the input, in that order.
func (j *Job) Select(ctx context.Context, rows []int32) error {
	return j.runOne(ctx, func() (*derived.Plan, error) {
		s := whole(j.Inputs[0]).choose(rows)
		for i, row := range rows {
			if row < 0 || int(row) >= s.images.Len() {
				return nil, fmt.Errorf("%s has no image at position %d", s.name, row)
			}
			if i > 0 && row <= rows[i-1] && s.kind == schema.PackKindYolo {
				s.kind = schema.PackKindCoco // a yolo pack is in the order of its paths
			}
		}
		return s.plan(filterName)
	})
}
