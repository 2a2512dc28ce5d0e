package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cocopack/cocopack/internal/guard"
	"github.com/cocopack/cocopack/internal/packfile"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:      "export",
		Usage:     "write a pack's source again, as JSON or as a YOLO dataset",
		ArgsUsage: "PACK|SOURCE",
		Description: "Example: cocopack export train.cpk -o train.json\n" +
			"         cocopack export val.cpk --to yolo -o dataset --as val --images val2017",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the JSON to `FILE`, or YOLO into that folder", DefaultText: "standard output"},
			&cli.StringFlag{Name: "to", Usage: "write `FORMAT`: json or yolo", Value: "json"},
		}, yoloFlags(), sourceFlags()),
		Action: export,
	}
}

func export(c *cli.Context) error {
	path, err := onlyArgument(c)
	if err != nil {
		return err
	}
	if err := requireChoice(c, "to", "json", "yolo"); err != nil {
		return err
	}
	if c.String("to") == "yolo" {
		return exportYOLO(c, path)
	}
	for _, flag := range yoloFlags() {
		if name := flag.Names()[0]; c.IsSet(name) {
			return usageError("--%s goes with --to yolo", name)
		}
	}
	return exportJSON(c, path)
}

func exportJSON(c *cli.Context, path string) error {
	output, err := guardedOutput(c, "output", guard.JSON, path)
	if err != nil {
		return err
	}
	return withPack(c, path, output, func(_ string, data []byte) error {
		pack, err := openSound(c.Context, data)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		err = writeTo(c.Context, output, func(w io.Writer) error { return pack.Export(w, threadsOf(c)) })
		if err != nil {
			return fmt.Errorf("cannot write the JSON: %w", err)
		}
		if packfile.HasPackName(output.Path) { // not refused, since version 0.1.0 allows it
			say("note: %s holds JSON, though it is named as a pack; `cocopack build` makes packs", output.Path)
		}
		return nil
	})
}
