package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/damage"
	"github.com/cocopack/cocopack/internal/plain"
	"github.com/cocopack/cocopack/reader"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:        "export",
		Usage:       "write a pack's source again, as JSON",
		ArgsUsage:   "PACK|SOURCE",
		Description: "Example: cocopack export train.cpk -o train.json",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the JSON to `FILE`", DefaultText: "standard output"},
		}, sourceFlags()...),
		Action: export,
	}
}

func export(c *cli.Context) error {
	path, err := onlyArgument(c)
	if err != nil {
		return err
	}
	output := c.String("output")
	for _, input := range []string{path, c.String("split"), c.String("classes"), c.String("vg")} {
		if atomicfile.Same(input, output) {
			return fmt.Errorf("%s is the input itself, and would be lost; name another output", output)
		}
	}
	return withPack(c, path, func(data []byte) error {
		pack, err := openSound(c.Context, data)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		err = writeTo(c.Context, output, func(w io.Writer) error {
			if err := pack.Document().WriteJSON(w); err != nil {
				return err
			}
			_, err := io.WriteString(w, "\n")
			return err
		})
		if err != nil {
			return fmt.Errorf("cannot write the JSON: %w", err)
		}
		return nil
	})
}

// openSound refuses a damaged pack, whose export would look like good data.
func openSound(ctx context.Context, data []byte) (*reader.Pack, error) {
	if err := damage.Check(ctx, data); err != nil {
		return nil, err
	}
	return reader.OpenBytes(data)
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
