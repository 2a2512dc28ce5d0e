// Package verify checks a pack for damage, and its annotations for the faults
// that lower a model's accuracy without stopping its training. What it finds is
// data, for programs and people. docs/verify.md lists the checks.
package verify

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/cocopack/cocopack/internal/coco"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/packfile/damage"
	"github.com/cocopack/cocopack/reader"
)

// ErrOptions marks an error in the options, not in a file.
var ErrOptions = errors.New("wrong usage")

// Options choose the checks beyond those that always run.
type Options struct {
	// Changes are those that compile.Changes found. Each makes the pack stale.
	Changes []string
	// Against is a pack whose categories must be the same.
	Against string
	// Images is the directory that the images' file names are relative to.
	Images string
	// Disjoint is a pack that must have none of the same images, by their names.
	Disjoint string
	// DisjointImages is Images for that pack. With both, the files' contents are compared instead.
	DisjointImages string
	// Strict makes warnings fail the pack too.
	Strict bool
	// Ignore lists the codes of findings to leave out. It has no effect on "damaged".
	Ignore []string
	// Threads limits the cores used. 0 means all.
	Threads int
}

// Validate returns an ErrOptions if the options cannot be used. File calls it too.
func (o Options) Validate() error {
	if _, err := codesNamed(o.Ignore); err != nil {
		return err
	}
	if o.DisjointImages != "" && (o.Disjoint == "" || o.Images == "") {
		return fmt.Errorf("%w: --disjoint-images goes with --disjoint and --images", ErrOptions)
	}
	if o.Threads < 0 {
		return fmt.Errorf("%w: the number of threads is negative", ErrOptions)
	}
	return nil
}

// File checks the pack at path. An error means that it could not be judged, as
// when it is no pack at all. Damage is a finding, and then the only one.
func File(ctx context.Context, path string, options Options) (*Report, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	c := &checker{Options: options}
	if err := c.runOnFile(ctx, path); err != nil {
		return nil, err
	}
	return c.report(), nil
}

// checker holds one pack that is known to be sound.
type checker struct {
	Options
	dir     *packfile.Directory
	pack    *reader.Pack
	samples *dataset // nil in a pack that has none
	found   tally
	// only holds the codes that are asked for, or nil for all.
	only []code
	// uncompared is the first file that DisjointImages could not compare, for those who get no report.
	uncompared error
}

// wants reports whether any of some codes would be reported. A slow check is skipped if not.
func (c *checker) wants(codes ...code) bool {
	return slices.ContainsFunc(codes, func(code code) bool {
		if c.only != nil {
			return slices.Contains(c.only, code)
		}
		return code == damaged || !slices.Contains(c.Ignore, code.name())
	})
}

func (c *checker) isDamaged() bool { return c.found.of[damaged].count > 0 }

func (c *checker) report() *Report {
	if c.isDamaged() {
		return c.found.report(Options{}) // no option hides damage
	}
	return c.found.report(c.Options)
}

func (c *checker) runOnFile(ctx context.Context, path string) error {
	mapping, err := packfile.Map(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer mapping.Close()
	return c.run(ctx, path, mapping.Data)
}

// run makes every check, unless it finds damage.
func (c *checker) run(ctx context.Context, path string, data []byte) error {
	if c.Threads == 0 || c.Threads > runtime.GOMAXPROCS(0) {
		c.Threads = runtime.GOMAXPROCS(0)
	}
	faults, err := damage.Find(ctx, data, c.Threads)
	for _, fault := range faults {
		c.found.addGeneral(damaged, "%s", fault)
	}
	if len(faults) > 0 {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := c.open(data); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}

	if c.dir.Index != nil {
		c.samples = c.newDataset()
	}
	if c.samples != nil && c.wants(damaged) {
		if err := c.checkIndex(ctx, c.samples); err != nil || c.isDamaged() {
			return err
		}
	}

	for _, change := range c.Changes {
		c.found.addGeneral(stale, "%s", change)
	}
	for _, note := range coco.ExplainNearMiss(c.dir) {
		c.found.addGeneral(notCoco, "%s", note)
	}
	for _, step := range []func(context.Context) error{c.checkAgainst, c.checkCoco, c.checkScenes, c.checkDisjoint} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) open(data []byte) (err error) {
	c.dir, err = packfile.Parse(data)
	if err != nil {
		return err
	}
	c.pack, err = reader.OpenBytes(data)
	return err
}
