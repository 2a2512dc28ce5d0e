// Package compile turns annotation sources into packs.
package compile

import (
	"context"
	"errors"
	"fmt"

	"github.com/cocopack/cocopack/compile/internal/source"
	"github.com/cocopack/cocopack/compile/internal/source/formats"
	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/text"
)

// Build compiles sources into a pack at output. Most formats take one file,
// which is "-" for standard input. docs/sources.md says which take more.
//
// The same source and options always give the same bytes. The output is
// replaced in one step, and stays as it was if the build fails or ctx ends.
// Scratch files of about the source's size are kept beside it meanwhile.
//
// An output is refused if it is one of the files that the build reads, or holds
// something other than a pack. A new one can be read only by those whom the
// modes of all those files allow.
func Build(ctx context.Context, sources []string, output string, options Options) (*Summary, error) {
	b, err := newBuild(sources, options)
	if err != nil {
		return nil, err
	}
	files, _ := formats.All.Files(b.job) // reading them says what is wrong
	return b.run(ctx, output, files)
}

// run makes the pack, and guards some files against its output.
func (b *build) run(ctx context.Context, output string, guarded []source.File) (*Summary, error) {
	target, err := newTarget(ctx, output, b.job, guarded)
	if err != nil {
		return nil, err
	}
	defer target.discard()
	b.job.ScratchDir = target.dir()
	b.job.Store, err = b.job.NewStore()
	if err != nil {
		return nil, err
	}
	defer b.job.Store.Discard()

	b.job.Inspect = target.inspect
	if err := formats.All.Read(ctx, b.job); err != nil {
		return nil, causeOfFailedRead(ctx, err)
	}
	file, err := target.release(ctx, b.job.Threads)
	if err != nil {
		return nil, err
	}

	err = b.write(ctx, file)
	if err == nil {
		b.job.Store.Discard() // first, or syncing the pack may write this out too
		err = file.Commit(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if scratch, ok := errors.AsType[*atomicfile.ScratchError](err); ok {
		return nil, scratch
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", output, text.Cause(err))
	}
	b.report(1)
	return b.summary(), nil
}
