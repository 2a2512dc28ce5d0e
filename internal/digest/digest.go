// Package digest identifies the content of a source.
package digest

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/cocopack/cocopack/internal/plain"
)

// Of returns the XXH3-128 of all that r holds.
func Of(ctx context.Context, r io.Reader) ([16]byte, error) {
	hash, block := xxh3.New(), make([]byte, 1<<18)
	for ctx.Err() == nil {
		n, err := r.Read(block)
		_, _ = hash.Write(block[:n]) // never fails
		if errors.Is(err, io.EOF) {
			return hash.Sum128().Bytes(), nil
		} else if err != nil {
			return [16]byte{}, fmt.Errorf("cannot read it: %w", plain.Cause(err))
		}
	}
	return [16]byte{}, context.Cause(ctx)
}
