// Package compile turns annotation sources into packs.
package compile

import (
	"context"
	"fmt"
	"os"

	"github.com/cocopack/cocopack/compile/internal/rows"
	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/plain"
)

// Build compiles sources into a pack at output. VOC takes several directories
// or files. JSON and pickles take one source, which is "-" for standard input.
//
// The same source and options always give the same bytes. The output is
// replaced in one step, and stays as it was if the build fails or ctx ends.
// Scratch files of about 0.7 of the source's size are kept beside it meanwhile.
func Build(ctx context.Context, sources []string, output string, options Options) (*Summary, error) {
	b := &build{Options: options}
	if err := b.prepare(sources); err != nil {
		return nil, err
	}
	for _, source := range append([]string{b.VG, b.Classes, b.Split}, sources...) {
		if atomicfile.Same(source, output) {
			return nil, fmt.Errorf("%s is the source itself, and would be lost; name another output", output)
		}
	}
	if holdsOtherData(output) {
		return nil, fmt.Errorf("%s exists and is not a pack, and would be lost; remove it or name another output", output)
	}
	file, err := atomicfile.Create(output)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", output, err)
	}
	defer file.Discard()
	scratch, err := atomicfile.NewScratch(file.Dir())
	if err != nil {
		return nil, err
	}
	defer scratch.Discard()

	b.store, b.scratchDir = rows.NewStore(scratch), file.Dir()
	if err := b.read(ctx); err != nil {
		return nil, err
	}
	if err = b.write(ctx, file, scratch); err == nil {
		scratch.Discard() // first, or syncing the pack may write this out too
		err = file.Commit(ctx)
	}
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", output, plain.Cause(err))
	}
	b.report(1)
	return b.summary(), nil
}

// holdsOtherData catches `-o train.json val.json`. A file that is named as a
// pack may be a damaged one, which a build must be able to replace.
func holdsOtherData(output string) bool {
	info, err := os.Stat(output)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0 &&
		!packfile.HasPackName(output) && !packfile.IsPackFile(output)
}
