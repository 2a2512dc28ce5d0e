package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cocopack/cocopack/compile"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/verify"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "check a pack or a source for damage and for bad annotations",
		ArgsUsage: "PACK|SOURCE",
		Description: "Exits with 1 on an error, and with --strict on a warning too.\n\n" +
			"Example: cocopack verify val.cpk --source val.json --against train.cpk --images val2017",
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "source", Usage: "the pack must have been built from `SOURCE` as it is now", KeepSpace: true},
			&cli.StringFlag{Name: "against", Usage: "the categories must be those of `PACK`, which may be a source"},
			&cli.StringFlag{Name: "images", Usage: "the images must be in `DIR`, with the sizes of their records"},
			disjointFlag("no image may be in `OTHER` too, a pack or a source"),
			disjointImagesFlag(),
			&cli.BoolFlag{Name: "all", Usage: "list every record of a finding, not only five", DisableDefaultText: true},
			&cli.BoolFlag{Name: "strict", Usage: "fail on warnings too", DisableDefaultText: true},
			&cli.StringSliceFlag{Name: "ignore", Usage: "leave out the findings with `CODE`"},
			&cli.BoolFlag{Name: "json", Usage: "print the findings as JSON", DisableDefaultText: true},
		}, sourceFlags()...),
		Action: runVerify,
	}
}

// disjointFlag is a list, only so that a second use does not hide the first.
func disjointFlag(usage string) cli.Flag {
	requireOne := func(_ *cli.Context, others []string) error {
		if len(others) > 1 {
			return usageError("--disjoint takes one dataset; run the command once for each")
		}
		if cmp.Or(others...) == "" {
			return usageError("--disjoint is empty")
		}
		return nil
	}
	return &cli.StringSliceFlag{Name: "disjoint", Usage: usage, KeepSpace: true, Action: requireOne}
}

// disjointOf returns the path that --disjoint names, or "".
func disjointOf(c *cli.Context) string { return cmp.Or(c.StringSlice("disjoint")...) }

func disjointImagesFlag() cli.Flag {
	return &cli.StringFlag{Name: "disjoint-images", Usage: "with --images, compare contents, not names: OTHER's images are in `DIR`"}
}

func runVerify(c *cli.Context) error {
	path, err := onlyArgument(c)
	if err != nil {
		return err
	}
	report, err := check(c, path)
	if err != nil {
		// --json promises a report whatever the files hold.
		isAboutFiles := !isUsageError(err) && c.Err() == nil
		if !c.Bool("json") || !isAboutFiles {
			return err
		}
		say("cocopack: %v", err)
		report = withFirstExamples(verify.Unreadable(err))
	}
	defer report.close()
	err = report.print(c.Context, path, c.Bool("json"))
	if !report.OK {
		return cmp.Or(err, errReported)
	}
	return err
}

func check(c *cli.Context, path string) (printedReport, error) {
	var temporary temporaryPacks
	defer temporary.remove()
	pack, options, err := temporary.prepareCheck(c, path)
	if err != nil {
		return printedReport{}, err
	}
	if !c.Bool("all") {
		report, err := verify.File(c.Context, pack, options)
		return withFirstExamples(report), err
	}
	listing, err := verify.List(c.Context, pack, options)
	if err != nil {
		return printedReport{}, err
	}
	return withAllExamples(listing), nil
}

// prepareCheck reads the flags, and compiles whatever is a source.
func (t *temporaryPacks) prepareCheck(c *cli.Context, path string) (pack string, options verify.Options, err error) {
	options = verify.Options{
		Images:         c.String("images"),
		Disjoint:       disjointOf(c),
		DisjointImages: c.String("disjoint-images"),
		Strict:         c.Bool("strict"),
		Threads:        c.Int("threads"),
	}
	for _, codes := range c.StringSlice("ignore") {
		options.Ignore = append(options.Ignore, strings.Split(codes, ",")...)
	}
	if err := cmp.Or(options.Validate(), refuseIdleSourceFlag(c, path)); err != nil {
		return "", options, err
	}
	pack, err = t.packOf(c.Context, c, path, sourceOptions(c))
	if err == nil {
		options.Against, err = t.packOfOther(c.Context, c, "against", c.String("against"))
	}
	if err == nil {
		options.Disjoint, err = t.packOfOther(c.Context, c, "disjoint", options.Disjoint)
	}
	if err == nil && c.IsSet("source") {
		options.Changes, err = compile.Changes(c.Context, pack, c.StringSlice("source"), sourceOptions(c))
		if errors.Is(err, packfile.ErrDamaged) { // damage is a finding, which the check makes
			err = nil
		}
	}
	return pack, options, err
}

// refuseIdleSourceFlag returns an error for a flag that no source would be read with.
func refuseIdleSourceFlag(c *cli.Context, path string) error {
	flag := givenSourceFlag(c)
	if flag == "" || isForOther(c, flag) || c.IsSet("source") || !isPack(path) {
		return nil
	}
	return usageError("--%s is for reading a source, and %s is a pack; add --source", flag, path)
}
