package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"unicode/utf16"

	"github.com/urfave/cli/v2"

	"github.com/cocopack/cocopack/internal/guard"
	"github.com/cocopack/cocopack/internal/text"
)

func printJSON(value any) error {
	encoded, err := printableJSON(value)
	if err == nil {
		_, err = fmt.Printf("%s\n", encoded)
	}
	return err
}

// printableJSON has only printable ASCII, since a terminal may be what shows it.
func printableJSON(value any) ([]byte, error) {
	encoded, err := json.Marshal(value)
	var out bytes.Buffer
	for _, unit := range utf16.Encode(bytes.Runes(encoded)) {
		if unit <= '~' {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.Bytes(), err
}

// guardedOutput returns the file that a flag names, or an error if writing it
// would lose the input or other data. Standard output has no path.
func guardedOutput(c *cli.Context, flag string, kind guard.Kind, input string) (*guard.Output, error) {
	output := &guard.Output{Kind: kind}
	if c.String(flag) != "-" {
		output.Path = c.String(flag)
	}
	return output, output.Check(input)
}

// writeTo writes to standard output, straight to a pipe or device, or else
// replaces the file in one step.
func writeTo(ctx context.Context, output *guard.Output, write func(io.Writer) error) error {
	path := output.Path
	if path == "" {
		return text.Cause(write(cancellable{ctx, os.Stdout}))
	}
	if info, err := os.Stat(path); err == nil {
		// Replacing the file behind /dev/stdout would undo the shell's >>.
		if stream := standardStream(info); stream != nil {
			return text.Cause(write(cancellable{ctx, stream}))
		}
		if !info.Mode().IsRegular() {
			return writeInPlace(ctx, path, write)
		}
	}
	if err := replace(ctx, output, write); err != nil {
		return fmt.Errorf("%s: %w", path, text.Cause(err))
	}
	return nil
}

// standardStream returns standard output or error if it is open on a file, or else nil.
func standardStream(file os.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if open, err := stream.Stat(); err == nil && os.SameFile(file, open) {
			return stream
		}
	}
	return nil
}

func writeInPlace(ctx context.Context, path string, write func(io.Writer) error) error {
	stream, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer stream.Close()
	return write(cancellable{ctx, stream})
}

func replace(ctx context.Context, output *guard.Output, write func(io.Writer) error) error {
	file, err := output.Create()
	if err != nil {
		return err
	}
	defer file.Discard()
	stopFlushing := file.FlushInBackground()
	err = write(cancellable{ctx, file})
	stopFlushing()
	if err != nil {
		return err
	}
	return file.Commit(ctx)
}

// cancellable is a writer that fails once its context has ended.
type cancellable struct {
	ctx context.Context
	io.Writer
}

func (c cancellable) Write(data []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.Writer.Write(data)
}
