package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/cocopack/cocopack/internal/plain"
)

// blocks spares a source of many small files an allocation for each.
var blocks = sync.Pool{New: func() any { return new([1 << 18]byte) }}

// digestOf returns the XXH3-128 of all that r holds.
func digestOf(ctx context.Context, r io.Reader) ([16]byte, error) {
	hash, block := xxh3.New(), blocks.Get().(*[1 << 18]byte)
	defer blocks.Put(block)
	for ctx.Err() == nil {
		n, err := r.Read(block[:])
		_, _ = hash.Write(block[:n]) // never fails
		if errors.Is(err, io.EOF) {
			return hash.Sum128().Bytes(), nil
		} else if err != nil {
			return [16]byte{}, fmt.Errorf("cannot read it: %w", plain.Cause(err))
		}
	}
	return [16]byte{}, context.Cause(ctx)
}

// Digest identifies the source's bytes as given.
func (s *Source) Digest(ctx context.Context) ([16]byte, error) {
	return digestOf(ctx, io.NewSectionReader(s.raw, 0, s.raw.Size()))
}

// Digest identifies a source's bytes without opening it for parsing.
func Digest(ctx context.Context, path string) ([16]byte, error) {
	return interruptibly(ctx, func() ([16]byte, error) {
		if path == Stdin {
			return digestOf(ctx, os.Stdin)
		}
		file, err := os.Open(path)
		if err != nil {
			return [16]byte{}, plain.Cause(err)
		}
		defer file.Close()
		return digestOf(ctx, file)
	})
}
