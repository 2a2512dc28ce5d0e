package compile

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/cocopack/cocopack/compile/internal/input"
	"github.com/cocopack/cocopack/compile/internal/jsonsource"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/schema"
)

// read fills the store from the source, and settles the pack's kind and digest.
func (b *build) read(ctx context.Context, scratchDir string) error {
	source, err := input.Open(ctx, b.source, b.Encoding, scratchDir)
	if err != nil {
		return err
	}
	defer source.Close()

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(b.Threads)
	group.Go(func() error { return b.parse(ctx, source) })
	group.Go(func() (err error) {
		b.directory.SourceDigest, err = source.Digest(ctx)
		return err
	})
	err = group.Wait()
	// A source that changed is the cause of any other error.
	if err = cmp.Or(source.CheckUnchanged(), err); err != nil {
		return err
	}
	return b.chooseKind()
}

func (b *build) parse(ctx context.Context, source *input.Source) error {
	result, err := jsonsource.Read(ctx, source.Text, b.store, jsonsource.Options{
		Syntax: syntaxOfFormat[b.Format], Threads: b.Threads, PieceBytes: int(b.sizes.piece),
		Progress: func(offset int64) { b.report(doneParsing * float64(offset) / float64(source.Text.Size())) },
	})
	switch b.asLines = result.AsLines; {
	case !errors.Is(err, jsonsource.ErrEncoding):
		return err
	case source.Encoding != "":
		return fmt.Errorf("%w as %s; the file is damaged here, or needs another --encoding", err, source.Encoding)
	}
	return fmt.Errorf("%w as UTF-8; name its encoding, as in --encoding gbk, shift_jis or windows-1252", err)
}

func (b *build) chooseKind() error {
	switch isCoco := b.store.Table(packfile.ImagesTable) != nil; {
	case isCoco && b.Format != formatRecords:
		b.directory.Kind = schema.PackKindCoco
	case b.Format == formatCoco:
		return errors.New(`it is not COCO, which is an object whose "images" is a list`)
	}
	return nil
}
