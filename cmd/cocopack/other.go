package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cocopack/cocopack/compile"
	"github.com/cocopack/cocopack/internal/coco"
	"github.com/cocopack/cocopack/internal/sourceflags"
)

// This file reads the other dataset that --against or --disjoint names.

// isForOther reports whether a flag for sources applies to such a dataset.
func isForOther(c *cli.Context, flag string) bool {
	return slices.Contains(flagsForEverySplit(), flag) && (c.IsSet("against") || c.IsSet("disjoint"))
}

// optionsForOther are those that apply to its source too.
func optionsForOther(c *cli.Context, path string) compile.Options {
	given := sourceOptions(c)
	options := compile.Options{Encoding: given.Encoding, Threads: given.Threads}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		for _, flag := range flagsForEverySplit() {
			sourceflags.Set(&options, flag, c.Value(flag))
		}
	}
	return options
}

// flagsForEverySplit names the flags whose value is the same for all splits of a dataset.
func flagsForEverySplit() []string {
	var names []string
	for _, flag := range sourceflags.Describe().Flags {
		if flag.ForEverySplit {
			names = append(names, flag.Name)
		}
	}
	return names
}

// temporaryPacks holds the paths of the packs that were compiled for one check.
type temporaryPacks []string

// packOf returns the path of a pack as it is, and compiles a source.
func (t *temporaryPacks) packOf(ctx context.Context, c *cli.Context, path string, options compile.Options) (string, error) {
	if isPack(path) {
		return path, nil
	}
	pack, err := compileTemporarily(ctx, path, options, wantsNotes(c))
	if err != nil {
		return "", err
	}
	*t = append(*t, pack)
	return pack, nil
}

// packOfOther is packOf for the dataset of a flag, or "" if that was not given.
func (t *temporaryPacks) packOfOther(ctx context.Context, c *cli.Context, flag, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	pack, err := t.packOf(ctx, c, path, optionsForOther(c, path))
	if errors.Is(err, coco.ErrWhichSplit) {
		return "", fmt.Errorf("%[1]s has several splits, and --split does not apply to --%[2]s; "+
			"build a pack of one with `cocopack build --split`, and give that to --%[2]s", path, flag)
	}
	return pack, err
}

func (t *temporaryPacks) remove() {
	for _, pack := range *t {
		_ = os.Remove(pack)
	}
}
