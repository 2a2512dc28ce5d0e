package prepare

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/cocopack/cocopack/compile"
	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/derived"
	"github.com/cocopack/cocopack/internal/guard"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
)

// Job is one run of a command. Set its first fields, and call one of Filter, Merge, Split and Select.
type Job struct {
	Inputs   []*Input
	Outputs  []*guard.Output // which have been checked against the inputs
	Threads  int
	Progress func(done float64)

	Results []Result // for each output
	Notes   []string

	files   []*atomicfile.File // for each output
	cleanUp []func()
}

// Result describes an output.
type Result struct {
	Kind   string // of the pack, or empty for JSON
	Bytes  int64
	Tables []Counts
}

// Counts are the rows of a table in all the inputs, and in one output.
type Counts struct {
	Name          string
	Before, After int
}

func (j *Job) note(format string, arguments ...any) {
	j.Notes = append(j.Notes, fmt.Sprintf(format, arguments...))
}

// run writes the plans that a command makes, one for each output. It replaces all the outputs or none.
func (j *Job) run(ctx context.Context, makePlans func() ([]*derived.Plan, error)) error {
	defer func() {
		for _, step := range slices.Backward(j.cleanUp) {
			step()
		}
	}()
	for _, output := range j.Outputs { // first, so that a wrong path costs no work
		file, err := output.Create()
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", output.Path, err)
		}
		j.files = append(j.files, file)
		j.cleanUp = append(j.cleanUp, file.Discard)
	}
	plans, err := makePlans()
	if err != nil {
		return err
	}
	err = j.writeAll(ctx, plans)
	if err == nil {
		err = atomicfile.CommitAll(ctx, j.files)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot write %w", err)
	}
	return nil
}

// runOne is run for a command with one output.
func (j *Job) runOne(ctx context.Context, makePlan func() (*derived.Plan, error)) error {
	return j.run(ctx, func() ([]*derived.Plan, error) {
		plan, err := makePlan()
		return []*derived.Plan{plan}, err
	})
}

func (j *Job) writeAll(ctx context.Context, plans []*derived.Plan) error {
	total := 0.0
	for _, plan := range plans {
		total += weight(plan)
	}
	finished := 0.0
	for i, plan := range plans {
		progress := func(done float64) { j.Progress((finished + done*weight(plan)) / total) }
		result, err := j.write(ctx, plan, j.Outputs[i].Kind, j.files[i], progress)
		if err != nil {
			return fmt.Errorf("%s: %w", j.Outputs[i].Path, text.Cause(err))
		}
		j.Results = append(j.Results, result)
		finished += weight(plan)
	}
	return nil
}

// weight stands for the time that a plan takes.
func weight(plan *derived.Plan) float64 {
	rows := 1
	for _, table := range plan.Tables {
		rows += table.Len()
	}
	return float64(rows)
}

func (j *Job) write(ctx context.Context, plan *derived.Plan, kind guard.Kind, file *atomicfile.File, progress func(float64)) (Result, error) {
	result := Result{Tables: j.count(plan)}
	if kind == guard.JSON {
		err := j.writeJSON(ctx, plan, file, progress)
		result.Bytes, _ = file.Seek(0, io.SeekCurrent)
		return result, err
	}
	summary, err := compile.Derive(ctx, plan, file, compile.Options{Threads: j.Threads, Progress: progress})
	if err != nil {
		return result, err
	}
	result.Kind = summary.Kind
	result.Bytes = summary.Bytes
	return result, nil
}

// writeJSON exports a temporary pack.
func (j *Job) writeJSON(ctx context.Context, plan *derived.Plan, file *atomicfile.File, progress func(float64)) error {
	const shareOfPack = 0.6  // of the time
	const jsonPerByte = 2.2  // of the pack, as in COCO
	const shareAtMost = 0.99 // since a full bar is cleared
	temporary, err := atomicfile.Temporary(file.Dir())
	if err != nil {
		return err
	}
	defer temporary.Discard()
	options := compile.Options{Threads: j.Threads, Progress: func(done float64) { progress(shareOfPack * done) }}
	summary, err := compile.Derive(ctx, plan, temporary, options)
	if err != nil {
		return err
	}
	pack, err := reader.Open(temporary.Name())
	if err != nil {
		return err
	}
	defer pack.Close()

	written := 0
	out := writerFunc(func(data []byte) (int, error) {
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		written += len(data)
		done := float64(written) / (jsonPerByte * float64(summary.Bytes))
		progress(min(shareOfPack+(1-shareOfPack)*done, shareAtMost))
		return file.Write(data)
	})
	threads := runtime.GOMAXPROCS(0)
	if j.Threads > 0 {
		threads = min(threads, j.Threads)
	}
	stopFlushing := file.FlushInBackground()
	defer stopFlushing()
	return pack.Export(out, threads)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// count returns the counts of the tables that a command can change.
func (j *Job) count(plan *derived.Plan) []Counts {
	var all []Counts
	for _, table := range plan.Tables {
		counts := Counts{Name: table.Name, After: table.Len()}
		canChange := slices.Contains(cocoTables, table.Name)
		for _, in := range j.Inputs {
			counts.Before += in.dir.RowCount(table.Name)
			canChange = canChange || slices.Contains(in.followers, table.Name)
		}
		if canChange {
			all = append(all, counts)
		}
	}
	return all
}
