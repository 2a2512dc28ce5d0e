package verify

import "context"

// Bytes is File without the file, which would slow exhaustive tests down.
func Bytes(ctx context.Context, path string, data []byte, options Options) (*Report, error) {
	c := &checker{Options: options}
	err := c.run(ctx, path, data)
	return c.report(), err
}

// CodeNames lists every code.
var CodeNames = codeNames
