package compile

import (
	"context"

	"github.com/cocopack/cocopack/compile/internal/source/pack"
	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/derived"
)

// Derive writes a pack that is made of the rows of others into an empty file,
// which the caller commits. Of the options, it takes Threads and Progress.
//
// It serves the commands filter, merge and split. Its arguments are of internal
// types, so other programs run those commands.
func Derive(ctx context.Context, plan *derived.Plan, file *atomicfile.File, options Options) (*Summary, error) {
	b, err := newBuild([]string{file.Name()}, options)
	if err != nil {
		return nil, err
	}
	b.job.ScratchDir = file.Dir()
	b.job.Store, err = b.job.NewStore()
	if err != nil {
		return nil, err
	}
	defer b.job.Store.Discard()

	if err := pack.Read(ctx, b.job, plan); err != nil {
		return nil, causeOfFailedRead(ctx, err)
	}
	if err := b.write(ctx, file); err != nil {
		return nil, err
	}
	b.report(1)
	return b.summary(), nil
}
