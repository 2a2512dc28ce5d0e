package compile

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cocopack/cocopack/compile/internal/embodied"
	"github.com/cocopack/cocopack/compile/internal/input"
	"github.com/cocopack/cocopack/compile/internal/vocsource"
	"github.com/cocopack/cocopack/internal/cache"
)

// Cached returns the path of the sources' pack in the cache, which is
// $COCOPACK_CACHE or else in the user's cache directory.
//
// It builds the pack unless that was done before for the same content and
// options, or another process is doing it now. Only then is the summary nil.
func Cached(ctx context.Context, sources []string, options Options) (pack string, summary *Summary, err error) {
	b := &build{Options: options}
	if err := b.prepare(sources); err != nil {
		return "", nil, err
	}
	dir, err := cache.Default()
	if err != nil {
		return "", nil, err
	}
	origins := make([]string, len(sources))
	for i, source := range sources {
		origins[i], _ = filepath.Abs(source)
	}
	pack, err = dir.Compiled(ctx, cache.Source{
		Origin:  strings.Join(origins, " + "),
		Options: fmt.Sprintf("%q %q %t %q", b.Format, b.Encoding, b.VOCOneBased, b.recordedPath(b.Occupancy)),
		Inputs:  b.inputs, Digest: input.Digest, Threads: b.Threads,
		Build: func(output string) (err error) {
			summary, err = Build(ctx, sources, output, options)
			return err
		},
	})
	if errors.Is(err, cache.ErrNotFile) {
		err = fmt.Errorf("%w: %w", ErrOptions, err)
	}
	if err != nil {
		return "", nil, err
	}
	return pack, summary, nil
}

// inputs lists every file that read would open.
func (b *build) inputs() (inputs []cache.Input, err error) {
	add := func(role, path string) { inputs = append(inputs, cache.Input{Role: role, Path: path}) }
	if b.isVOC() {
		err = vocsource.Files(b.sources, b.Split, b.recordedPath(b.Split), add)
	} else {
		for _, source := range b.sources {
			add("source"+b.Split, source) // with a split it is refused
		}
	}
	if b.Classes != "" {
		add(optionClasses+b.recordedPath(b.Classes), b.Classes)
	}
	if b.VG != "" {
		add(optionVG+b.recordedPath(b.VG), b.VG)
	}
	if b.Occupancy != "" {
		for _, file := range embodied.OccupancyFiles(b.Occupancy) {
			add(optionOccupancy+" "+file, filepath.Join(b.Occupancy, filepath.FromSlash(file)))
		}
	}
	return inputs, err
}
