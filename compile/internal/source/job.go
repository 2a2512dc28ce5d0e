package source

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/cocopack/cocopack/compile/internal/source/input"
	"github.com/cocopack/cocopack/compile/internal/store/rows"
	"github.com/cocopack/cocopack/internal/atomicfile/filestate"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/schema"
)

// Job is one reading of some sources.
type Job struct {
	// What the user asked for.
	Sources    []string
	FormatName string // in lower case; empty if the format is to be detected
	Encoding   string
	Options    map[string]string // those that were given, by name

	// What Read works with. None of it changes the pack.
	Store      *rows.Store
	ScratchDir string
	Threads    int
	PieceBytes int64              // how much a worker should take at a time
	Progress   func(done float64) // takes the share that has been read, from 0 to 1
	// Inspect, if not nil, gets what CheckUnchanged learns of each file, one at a time.
	Inspect func(path string, info os.FileInfo)
	// IsWatched means that the caller checks the Files that have their own Digest for changes, so Read need not.
	IsWatched bool

	Result

	file       *input.Source // a source that is OneFile, while it is open
	remembered map[any]any   // see Remember
}

// Result is what a format finds out besides the rows.
type Result struct {
	Kind   schema.PackKind
	Digest [16]byte // of the sources, without the options' files
	// Notes say where the source may not be what its author meant.
	Notes []string
	// Review, if not nil, returns further notes once the pack's columns are known.
	Review func(*packfile.Directory) []string
	// Recorded are the options that the pack keeps. See Job.Record.
	Recorded []packfile.Option
}

// Note adds a line to the build's summary.
func (j *Job) Note(format string, arguments ...any) {
	j.Notes = append(j.Notes, fmt.Sprintf(format, arguments...))
}

// Head returns the first bytes of a source that is OneFile, decompressed.
func (j *Job) Head() []byte { return j.file.Head() }

// ReadSource calls parse on a source that is OneFile, sets the digest, and
// closes the file. Its errors name the source.
func (j *Job) ReadSource(ctx context.Context, parse func(*input.Source) error) (err error) {
	defer j.closeSource()
	j.Digest, err = parseAndDigest(ctx, j.file, parse)
	return input.Blame(j.Sources[0], err)
}

func (j *Job) closeSource() {
	if j.file != nil {
		j.file.Close()
		j.file = nil
	}
}

// ReadFile calls parse on another file, and returns its digest. Its errors name the file.
func (j *Job) ReadFile(ctx context.Context, path string, parse func(*input.Source) error) ([16]byte, error) {
	file, err := input.Open(ctx, path, j.ScratchDir)
	if err != nil {
		return [16]byte{}, input.Blame(path, err)
	}
	defer file.Close()
	digest, err := parseAndDigest(ctx, file, parse)
	return digest, input.Blame(path, err)
}

func parseAndDigest(ctx context.Context, file *input.Source, parse func(*input.Source) error) (digest [16]byte, err error) {
	err = parse(file)
	if err == nil {
		digest, err = file.Digest(ctx)
	}
	// A file that changed is the cause of any other error.
	return digest, cmp.Or(file.CheckUnchanged(ctx), err)
}

// CheckUnchanged returns an error if one of count small files, which were all
// read after a time, has other content now. A file without a path is passed over.
func (j *Job) CheckUnchanged(ctx context.Context, since time.Time, count int, file func(i int) input.Seen) error {
	path := func(i int) string { return file(i).Path }
	var recent []input.Seen
	err := filestate.StatAll(ctx, j.Threads, count, path, func(i int, info os.FileInfo) error {
		seen := file(i)
		if info != nil && j.Inspect != nil {
			j.Inspect(seen.Path, info)
		}
		if seen.Path != "" && !input.IsOlder(info, since) {
			recent = append(recent, seen)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// A later time alone proves nothing, since a file server has its own clock.
	return input.CheckContents(ctx, j.Threads, recent)
}

// WithSpareStore lends an empty store, for rows that are converted or thrown away.
func (j *Job) WithSpareStore(use func(*rows.Store) error) error {
	store, err := j.NewStore()
	if err != nil {
		return err
	}
	defer store.Discard()
	return use(store)
}

// NewStore returns an empty store in ScratchDir, for the caller to discard.
func (j *Job) NewStore() (*rows.Store, error) {
	// A table has many arrays, so each gets a part of a piece. The least size
	// spares the tests that use tiny pieces a file for each array of a few rows.
	const leastBuffer = 256
	return rows.NewStore(j.ScratchDir, max(int(j.PieceBytes/4), leastBuffer))
}
