package compile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/cocopack/cocopack/compile/internal/source"
	"github.com/cocopack/cocopack/compile/internal/source/formats"
	"github.com/cocopack/cocopack/compile/internal/source/input"
	"github.com/cocopack/cocopack/compile/internal/store/rows"
	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/sourceflags"
)

// maxThreads keeps a mistyped count from claiming memory for each thread.
const maxThreads = 256

// sizes are the units of work, in bytes. They never change the pack.
type sizes struct {
	piece   int64 // of the source, for a worker to parse
	chunk   int64 // of the tape, for a worker to turn into columns
	sorting rows.Sorting
}

// pieceVariable shrinks every unit of work, so that tests of small files meet
// wrong guesses, many chunks, sorted runs and spilled arrays. It is not for users.
const pieceVariable = "_COCOPACK_PIECE_BYTES"

func workSizes() sizes {
	if piece, _ := strconv.ParseInt(os.Getenv(pieceVariable), 10, 32); piece > 0 {
		sorting := rows.Sorting{Above: 8 * piece, RunBytes: 4 * piece, EvenIfCached: true}
		return sizes{piece: piece, chunk: piece, sorting: sorting}
	}
	sorting := rows.Sorting{Above: 1 << 30, RunBytes: 16 << 20}
	return sizes{piece: 1 << 20, chunk: 1 << 20, sorting: sorting}
}

// build is the state of one Build.
type build struct {
	job       *source.Job
	sizes     sizes
	directory packfile.Directory
	progress  func(done float64) // may be nil
	done      float64            // the last share that progress got
}

// newBuild checks the options, and returns a build whose job has no store yet.
func newBuild(sources []string, options Options) (*build, error) {
	options.Format = strings.ToLower(options.Format)
	if err := checkOptions(sources, options); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOptions, err)
	}
	if options.Threads == 0 {
		options.Threads = runtime.GOMAXPROCS(0)
	}
	b := &build{sizes: workSizes(), progress: options.Progress}
	b.job = &source.Job{
		Sources:    sources,
		FormatName: options.Format,
		Encoding:   options.Encoding,
		Options:    sourceflags.Values(options),
		Threads:    min(options.Threads, maxThreads),
		PieceBytes: b.sizes.piece,
		Progress:   func(done float64) { b.report(doneParsing * done) },
	}
	return b, nil
}

func checkOptions(sources []string, options Options) error {
	if len(sources) == 0 {
		return errors.New("no source is named")
	}
	if err := formats.All.CheckName(options.Format); err != nil {
		return err
	}
	if options.Threads < 0 {
		return errors.New("the number of threads is negative")
	}
	return input.CheckEncoding(options.Encoding)
}

// causeOfFailedRead keeps a full disk or a cancellation from being blamed on the source.
func causeOfFailedRead(ctx context.Context, err error) error {
	if scratch, ok := errors.AsType[*atomicfile.ScratchError](err); ok {
		return scratch
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// The shares of a typical build's time that have passed after each stage.
const (
	doneParsing = 0.6
	doneWriting = 0.9
)

func (b *build) report(done float64) {
	if b.progress != nil && done > b.done {
		b.done = done
		b.progress(done)
	}
}
