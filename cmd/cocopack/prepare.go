package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/cocopack/cocopack/cmd/cocopack/internal/prepare"
	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/guard"
	"github.com/cocopack/cocopack/internal/text"
)

// This file holds what filter, merge and split share.

const describePaths = "IN is a pack or a source with images. OUT is a pack, or COCO JSON if it ends in .json."

// preparingFlags returns a command's own flags, and those that prepareWith reads.
func preparingFlags(own ...cli.Flag) []cli.Flag {
	quiet := &cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print errors only", DisableDefaultText: true}
	return slices.Concat(own, []cli.Flag{quiet}, sourceFlags())
}

func outputFlag() cli.Flag {
	return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the result to `OUT`"}
}

func seedFlag() cli.Flag {
	return &cli.StringFlag{Name: "seed", Usage: "draw other images with the whole number `S`", DefaultText: "0"}
}

// wholeNumber returns the value of a flag, or 0. cli's own flags would take 010 for 8.
func wholeNumber(c *cli.Context, flag string) (int64, error) {
	if !c.IsSet(flag) {
		return 0, nil
	}
	number, err := strconv.ParseInt(c.String(flag), 10, 64)
	if err != nil {
		return 0, usageError("--%s takes a whole number, not %s", flag, text.Quote(c.String(flag)))
	}
	return number, nil
}

// jobFiles are the paths that a command was given.
type jobFiles struct {
	inputs, outputs []string
	alsoRead        []string
}

// prepareWith opens the inputs, guards the outputs, has work done on them and prints the summary.
func prepareWith(c *cli.Context, files jobFiles, work func(*prepare.Job) error) error {
	started := time.Now()
	outputs, err := guardedOutputs(files)
	if err != nil {
		return err
	}
	hasSource := slices.ContainsFunc(files.inputs, func(path string) bool { return !isPack(path) })
	if flag := givenSourceFlag(c); flag != "" && !hasSource && !isForOther(c, flag) {
		return usageError("--%s is for reading a source, and %s is a pack", flag, files.inputs[0])
	}
	job := &prepare.Job{Outputs: outputs, Threads: c.Int("threads")}
	for _, name := range files.inputs {
		path, discard, err := packOf(c, name, outputs...)
		if err != nil {
			return err
		}
		defer discard()
		input, err := prepare.Open(c.Context, name, path)
		if err != nil {
			return err
		}
		defer input.Close()
		job.Inputs = append(job.Inputs, input)
	}

	bar := newProgress("writing", c.Bool("quiet"))
	job.Progress = bar.set
	err = work(job)
	bar.clear()
	if err == nil && !c.Bool("quiet") {
		printResults(job, time.Since(started))
	}
	return err
}

func guardedOutputs(files jobFiles) ([]*guard.Output, error) {
	var outputs []*guard.Output
	for _, path := range files.outputs {
		switch path {
		case "":
			return nil, usageError("name the output with -o")
		case "-":
			return nil, usageError("the result cannot go to standard output; name a file")
		}
		for _, earlier := range outputs {
			if atomicfile.SameFile(earlier.Path, path) {
				return nil, usageError("%s and %s are one file; each part needs its own", earlier.Path, path)
			}
		}
		output := &guard.Output{Path: path, Kind: guard.Pack}
		if strings.EqualFold(filepath.Ext(path), ".json") {
			output.Kind = guard.JSON
		}
		if err := output.Check(slices.Concat(files.inputs, files.alsoRead)...); err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}

func printResults(job *prepare.Job, took time.Duration) {
	for i, result := range job.Results {
		what := "COCO JSON"
		if result.Kind != "" {
			what = result.Kind + " pack"
		}
		line := fmt.Sprintf("%s: %s of %s", job.Outputs[i].Path, what, text.Size(result.Bytes))
		if len(job.Results) == 1 {
			line += fmt.Sprintf(", made in %.1f s", took.Seconds())
		}
		say("%s", line)
		for _, table := range result.Tables {
			say("%13s -> %11s  %s", text.Count(table.Before), text.Count(table.After), text.Name(table.Name))
		}
	}
	for _, note := range job.Notes {
		say("note: %s", note)
	}
}
