package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cocopack/cocopack/cmd/cocopack/internal/prepare"
	"github.com/cocopack/cocopack/internal/guard"
	"github.com/cocopack/cocopack/internal/text"
)

func filterCommand() *cli.Command {
	return &cli.Command{
		Name:      "filter",
		Usage:     "keep some classes or images, rename classes, or drop faulty records",
		ArgsUsage: "IN",
		Description: describePaths + "\nThe flags apply in the order below. NAMES is a category's name, or names with commas between.\n\n" +
			"Example: cocopack filter train.cpk -o vehicles.cpk --keep car,bus,truck --rename bus,truck=large --drop-empty",
		Flags: preparingFlags(
			outputFlag(),
			&cli.StringSliceFlag{Name: "keep", Usage: "keep only the categories `NAMES` and their annotations", KeepSpace: true},
			&cli.StringSliceFlag{Name: "drop", Usage: "remove the categories `NAMES` and their annotations", KeepSpace: true},
			&cli.StringSliceFlag{Name: "rename", Usage: "rename by `NAMES=NEW`; categories of one new name become one", KeepSpace: true},
			&cli.StringFlag{Name: "renumber", Usage: "number the categories from `FIRST`"},
			&cli.StringSliceFlag{Name: "drop-faults", Usage: "remove the records that verify finds under `CODES`"},
			&cli.StringFlag{Name: "images", Usage: "with --drop-faults, the image files are in `DIR`"},
			disjointFlag("with --drop-faults shared-image, the images to drop are those in `OTHER`"),
			disjointImagesFlag(),
			&cli.BoolFlag{Name: "drop-empty", Usage: "remove images without annotations", DisableDefaultText: true},
			&cli.StringFlag{Name: "ids", Usage: "keep the images whose ids or names are the lines of `FILE`"},
			&cli.StringFlag{Name: "sample", Usage: "keep exactly N images, or about P in a hundred: `N|P%`"},
			seedFlag(),
		),
		Action: filter,
	}
}

func filter(c *cli.Context) error {
	input, err := onlyArgument(c)
	if err != nil {
		return err
	}
	options, err := filterOptions(c)
	if err != nil {
		return err
	}
	files := jobFiles{inputs: []string{input}, outputs: []string{c.String("output")}}
	if path := c.String("ids"); path != "" {
		if path == "-" && input == "-" {
			return usageError("standard input cannot be both IN and --ids")
		}
		files.alsoRead = []string{path}
		if options.IDs, err = readImageList(path); err != nil {
			return err
		}
	}
	if options.Disjoint != "" {
		files.alsoRead = append(files.alsoRead, options.Disjoint)
	}
	var temporary temporaryPacks
	defer temporary.remove()
	return prepareWith(c, files, func(job *prepare.Job) error {
		options.Disjoint, err = temporary.packOfOther(guard.WithFinal(c.Context, job.Outputs...), c, "disjoint", options.Disjoint)
		if err != nil {
			return err
		}
		return job.Filter(c.Context, options)
	})
}

func filterOptions(c *cli.Context) (f prepare.Filter, err error) {
	f.Keep = c.StringSlice("keep")
	f.Drop = c.StringSlice("drop")
	f.Images = c.String("images")
	f.Disjoint = disjointOf(c)
	f.DisjointImages = c.String("disjoint-images")
	f.DropEmpty = c.Bool("drop-empty")
	for _, codes := range c.StringSlice("drop-faults") {
		for code := range strings.SplitSeq(codes, ",") {
			f.DropFaults = append(f.DropFaults, strings.TrimSpace(code))
		}
	}
	if c.IsSet("images") && !c.IsSet("drop-faults") {
		return f, usageError("--images goes with --drop-faults")
	}
	if (c.IsSet("disjoint") || c.IsSet("disjoint-images")) && !slices.Contains(f.DropFaults, "shared-image") {
		return f, usageError("--disjoint and --disjoint-images go with --drop-faults shared-image")
	}
	if c.IsSet("seed") && !c.IsSet("sample") {
		return f, usageError("--seed goes with --sample")
	}
	for _, rename := range c.StringSlice("rename") {
		names, name, isPair := cutPair(rename)
		name = strings.TrimSpace(name)
		if !isPair || name == "" {
			return f, usageError("--rename takes NAMES=NEW, not %s", text.Quote(rename))
		}
		if !utf8.ValidString(name) {
			return f, usageError("the name %s is not UTF-8", text.Quote(name))
		}
		f.Renames = append(f.Renames, prepare.Rename{Names: names, New: name})
	}
	if c.IsSet("renumber") {
		first, err := wholeNumber(c, "renumber")
		if err != nil {
			return f, err
		}
		f.Renumber = &first
	}
	if c.IsSet("sample") {
		if f.Sample, err = parseSample(c.String("sample")); err != nil {
			return f, err
		}
	}
	f.Seed, err = wholeNumber(c, "seed")
	return f, err
}

// cutPair cuts at the last =, and reports whether there is something on both sides.
func cutPair(pair string) (left, right string, isPair bool) {
	at := strings.LastIndexByte(pair, '=')
	if at <= 0 || at == len(pair)-1 {
		return "", "", false
	}
	return pair[:at], pair[at+1:], true
}

func parseSample(typed string) (*prepare.Sample, error) {
	if digits, isShare := strings.CutSuffix(typed, "%"); isShare {
		percent, err := strconv.ParseFloat(digits, 64)
		if err == nil && 0 < percent && percent <= 100 {
			return &prepare.Sample{Share: percent / 100}, nil
		}
	} else if count, err := strconv.Atoi(typed); err == nil && count > 0 {
		return &prepare.Sample{Count: count}, nil
	}
	return nil, usageError("--sample takes a count such as 500 or a share such as 10%%, not %s", text.Quote(typed))
}

func readImageList(path string) (*prepare.ImageList, error) {
	var content []byte
	var err error
	if path == "-" {
		path = "standard input"
		content, err = io.ReadAll(os.Stdin)
	} else {
		content, err = os.ReadFile(path)
	}
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content) // PowerShell's > writes UTF-16
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, text.Cause(err))
	}
	return &prepare.ImageList{Path: path, Text: string(content)}, nil
}
