package prepare

import (
	"context"
	"fmt"
	"slices"

	"github.com/cocopack/cocopack/compile"
	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/schema"
	"github.com/cocopack/cocopack/verify"
)

// dropFaults returns the selection without the records that verify finds.
//
// Annotations are judged by their images and categories, so the loss of one of
// those can bring out further faults. Then it checks again.
func (j *Job) dropFaults(ctx context.Context, s *selection, f Filter) (_ *selection, err error) {
	if len(f.DropFaults) == 0 {
		return s, nil
	}
	options := verify.Options{Images: f.Images, Disjoint: f.Disjoint, DisjointImages: f.DisjointImages, Threads: j.Threads}
	counts := map[string]int{}
	if slices.Contains(f.DropFaults, unknownCategory) {
		counts[unknownCategory] = s.dropClashes()
	}
	needsPack := !s.faultsStandAlone(f.DropFaults)
	for isFirst := true; isFirst || (needsPack && s.hasOtherContext()); isFirst = false {
		if needsPack && s.hasOtherContext() {
			if s, err = j.settle(ctx, s); err != nil {
				return nil, err
			}
		}
		if err := s.dropFound(ctx, f.DropFaults, options, counts); err != nil {
			return nil, err
		}
	}
	for _, code := range slices.Compact(slices.Sorted(slices.Values(f.DropFaults))) {
		j.note("dropped %s for %s", text.Counted(counts[code], "record"), code)
	}
	return s, nil
}

const unknownCategory = "unknown-category"

// dropClashes drops and counts the annotations of no category to which new ids would give one.
func (s *selection) dropClashes() int {
	fates := s.fates()
	s.isAtFault = make([]bool, len(s.classOf))
	for row, class := range s.classOf {
		s.isAtFault[row] = class != noClass && fates[class].clashes
	}
	return countTrue(s.isAtFault)
}

// standAloneCodes are about what one record holds, whatever the others do.
// Leaving a code out of this list costs time, and nothing else.
var standAloneCodes = []string{
	"bad-box", "negative-box", "empty-box", "box-outside-image", "bad-polygon", "bad-rle", "bad-keypoints",
	"missing-area", "annotation-id-zero", "unknown-image-size", "missing-image", "unreadable-image", "wrong-image-size",
	"exif-orientation", "truncated-image", "shared-image",
}

// faultsStandAlone reports whether the input's faults of some codes are those of any selection of it.
func (in *Input) faultsStandAlone(codes []string) bool {
	if in.dir.Kind == schema.PackKindYolo { // where images may share a label, which is checked once
		return false
	}
	ids := &in.dir.Index.Images
	for i := 1; i < ids.Len(); i++ {
		if ids.ID(i).Compare(ids.ID(i-1)) == 0 { // a box is held against the size of just one of them
			return false
		}
	}
	return !slices.ContainsFunc(codes, func(code string) bool { return !slices.Contains(standAloneCodes, code) })
}

// hasOtherContext reports whether the images or the categories differ from the input's.
func (s *selection) hasOtherContext() bool {
	return s.classes.areChanged() || s.classes.dropsUnlisted || len(s.imageRows) < s.images.Len()
}

// dropFound takes out the records that verify finds in the input, and adds them to the counts by code.
func (s *selection) dropFound(ctx context.Context, codes []string, options verify.Options, counts map[string]int) error {
	isTaken := s.takenAnnotations()
	s.isAtFault = make([]bool, len(isTaken))
	faultyImages := map[int32]bool{}
	faultyCategories := map[int32]bool{}
	err := verify.Records(ctx, s.path, codes, options, func(code, table string, position int) {
		switch table {
		case packfile.ImagesTable:
			faultyImages[int32(position)] = true
		case packfile.CategoriesTable:
			faultyCategories[int32(position)] = true
		case packfile.AnnotationsTable:
			row := s.dir.Index.SourceOrder.Position(position)
			if !isTaken[row] { // it went with its category
				return
			}
			s.isAtFault[row] = true
		}
		counts[code]++
	})
	s.imageRows = slices.DeleteFunc(s.imageRows, func(row int32) bool { return faultyImages[row] })
	if len(faultyCategories) > 0 {
		s.classes.remove(func(c *category) bool { return faultyCategories[c.row] })
	}
	return err
}

// settle writes a selection to a temporary pack, which verify can check, and returns all of that.
func (j *Job) settle(ctx context.Context, s *selection) (*selection, error) {
	checked := *s
	checked.kind = s.dir.Kind // whose checks were asked for
	plan, err := checked.plan(filterName)
	if err != nil {
		return nil, err
	}
	file, err := atomicfile.Temporary(j.files[0].Dir())
	if err != nil {
		return nil, err
	}
	j.cleanUp = append(j.cleanUp, file.Discard)
	if _, err := compile.Derive(ctx, plan, file, compile.Options{Threads: j.Threads}); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", j.Outputs[0].Path, text.Cause(err))
	}
	in, err := Open(ctx, s.name, file.Name())
	if err != nil {
		return nil, err
	}
	j.cleanUp = append(j.cleanUp, in.Close)
	settled := whole(in)
	settled.kind = s.kind
	return settled, nil
}
