package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/urfave/cli/v2"

	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/plain"
)

// printJSON writes only printable ASCII, since a terminal may be what shows it.
func printJSON(value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	for _, unit := range utf16.Encode(bytes.Runes(encoded)) {
		if unit <= '~' {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err = fmt.Println(&out)
	return err
}

func refuseInputAsOutput(c *cli.Context, path, output string) error {
	for _, input := range []string{path, c.String("split"), c.String("classes"), c.String("vg")} {
		if atomicfile.Same(input, output) {
			return fmt.Errorf("%s is the input itself, and would be lost; name another output", output)
		}
	}
	return nil
}

// refuseOtherData catches `info --html val.cpk train.cpk`: a file may be
// replaced only if its name ends in one of the extensions of what is written.
func refuseOtherData(output string, extensions ...string) error {
	info, err := os.Lstat(output)
	if err == nil && !strings.HasPrefix(output, "/dev/") && info.Size() > 0 && !slices.Contains(extensions, strings.ToLower(filepath.Ext(output))) {
		return fmt.Errorf("%s exists and is no %s file, and would be lost; remove it or name another output", output, extensions[0])
	}
	return nil
}

// writeTo writes to standard output if path is "" or "-", straight to a pipe
// or device, and otherwise replaces the file in one step.
func writeTo(ctx context.Context, path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return plain.Cause(write(cancellable{ctx, os.Stdout}))
	}
	info, err := os.Stat(path)
	// As /dev/stdout is, where replacing the file would undo the shell's >>.
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if open, openErr := stream.Stat(); err == nil && openErr == nil && os.SameFile(info, open) {
			return plain.Cause(write(cancellable{ctx, stream}))
		}
	}
	if err == nil && !info.Mode().IsRegular() {
		stream, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer stream.Close()
		return write(cancellable{ctx, stream})
	}
	file, err := atomicfile.Create(path)
	if err == nil {
		defer file.Discard()
		if err = write(cancellable{ctx, file}); err == nil {
			err = file.Commit(ctx)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, plain.Cause(err))
	}
	return nil
}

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
