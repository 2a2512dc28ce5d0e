package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/schema"
)

// Records checks the pack at path as File does, and calls found for every record
// that has a fault with one of some codes. position is its place in the source's table.
//
// It returns an ErrOptions for a code that is not about records, or that would
// not be looked for in this pack with these options.
func Records(ctx context.Context, path string, codes []string, options Options, found func(code, table string, position int)) error {
	wanted, err := codesNamed(codes)
	if err == nil {
		err = options.Validate()
	}
	if err != nil {
		return err
	}
	mapping, err := packfile.Map(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer mapping.Close()
	dir, err := packfile.Parse(mapping.Data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}

	c := &checker{Options: options, only: wanted}
	for _, code := range wanted {
		if objection := code.objection(dir, options); objection != "" {
			return fmt.Errorf("%w: %s %s", ErrOptions, code.name(), objection)
		}
		c.found.of[code].listsAll = true
	}
	if err := c.run(ctx, path, mapping.Data); err != nil {
		return err
	}
	if faults := c.found.of[damaged].examples; len(faults) > 0 {
		return fmt.Errorf("%s: %w", path, packfile.Damage(faults[0].Detail))
	}
	if c.uncompared != nil {
		return c.uncompared
	}
	for code := range codeCount {
		for _, at := range c.found.of[code].all {
			found(code.name(), tables[at.table], int(at.position))
		}
	}
	return nil
}

// The codes whose every fault is in one record, by the packs that are checked for them.
var (
	ofSamples = []code{
		badBox, negativeBox, emptyBox, boxOutsideImage, badPolygon, unknownImageSize, normalizedBoxes,
		repeatedAnnotation, repeatedCategoryName, sharedImage,
	}
	ofCOCO = slices.Concat(ofSamples, []code{
		badRecord, duplicateImageID, duplicateAnnotationID, duplicateCategoryID, unknownImage, unknownCategory,
		missingBox, badRLE, badKeypoints, missingID, missingArea, missingIsCrowd, annotationIDZero,
		keypointCount, numberAsString, repeatedFileName, badArea, boxMaskMismatch,
	})
	recordCodes = map[schema.PackKind][]code{
		schema.PackKindCoco: ofCOCO,
		schema.PackKindVoc:  slices.Concat(ofCOCO, []code{repeatedTag, unreadObject}),
		schema.PackKindYolo: slices.Concat(ofSamples, []code{
			missingImage, unreadableImage, badLine, undeclaredClass, outOfRange, unnamedClass, misplacedLabel,
			skippedImage, loosePath, imageListedTwice,
		}),
		schema.PackKindEmbodiedScan: {unknownScan, badTarget, badPose, badVisibleInstance, tooFewMasks, droppedPrompt},
	}
	// ofImageFiles are checked for with Options.Images.
	ofImageFiles = []code{missingImage, unreadableImage, wrongImageSize, exifOrientation, truncatedImage}
)

// ofMasks are the codes that need an annotation's check to read its mask.
var ofMasks = []code{badPolygon, badRLE, numberAsString, boxMaskMismatch, badArea, normalizedBoxes}

// ofDataset are the other codes: some of their faults are in no record.
var ofDataset = []code{damaged, unreadable, stale, categoriesDiffer, notCoco, labelWithoutImage, boxesAndPolygons, noAnnotations, allCrowd}

// objection says why the records with a fault cannot be listed, or is empty.
func (c code) objection(dir *packfile.Directory, options Options) string {
	switch {
	case slices.Contains(ofDataset, c):
		return "is about the whole dataset, not about records"
	case c == sharedImage && options.Disjoint == "":
		return "cannot be checked without --disjoint"
	case slices.Contains(recordCodes[dir.Kind], c):
		return ""
	case !slices.Contains(ofImageFiles, c) || !dir.HasSamples() || (c == exifOrientation && dir.Kind == schema.PackKindYolo):
		return "is not checked in a pack of the kind " + dir.KindName()
	case options.Images == "":
		return "cannot be checked without --images"
	}
	return ""
}
