package compile

import (
	"context"

	"github.com/cocopack/cocopack/compile/internal/store/columns"
	"github.com/cocopack/cocopack/compile/internal/store/index"
	"github.com/cocopack/cocopack/compile/internal/store/rows"
	"github.com/cocopack/cocopack/compile/internal/store/shape"
	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/parallel"
	"github.com/cocopack/cocopack/schema"
)

// plan fixes the type, size and place of every buffer, and returns the rows of
// each table in the order in which to store them.
func (b *build) plan(ctx context.Context) ([]rows.Sequence, error) {
	d := &b.directory
	var document shape.Shape
	document.Observe(b.job.Store.Document.Tape, 0)
	d.Version = packfile.VersionOf(b.job.Kind)
	d.Kind = b.job.Kind
	d.SourceDigest = b.job.Digest
	d.Options = b.job.Recorded
	d.Document = columns.Plan(&document)
	if d.Document.Kind == schema.ColumnKindMap {
		keys, err := index.Keys(b.job.Store.Space, b.job.Store.Document.Tape)
		if err != nil {
			return nil, err
		}
		d.Keys = &keys
	}

	var storedRows []int32
	if d.HasSamples() {
		var err error
		d.Index, storedRows, err = b.index(ctx)
		if err != nil {
			return nil, err
		}
	}
	var sequences []rows.Sequence
	for _, table := range b.job.Store.Tables {
		var items *packfile.Column
		var sequence rows.Sequence
		var err error
		if d.Index != nil && table.Name == packfile.AnnotationsTable {
			items = columns.PlanAnnotations(&table.Shape)
			sequence, err = table.InOrder(ctx, storedRows, b.sizes.sorting, b.job.Threads)
		} else {
			items = columns.Plan(&table.Shape)
			sequence, err = table.InSourceOrder()
		}
		table.Shape = shape.Shape{} // writing has better use for the memory
		if err != nil {
			return nil, err
		}
		d.Tables = append(d.Tables, packfile.Table{Name: table.Name, Items: items, Side: table.Side})
		sequences = append(sequences, sequence)
	}
	d.Layout()
	return sequences, nil
}

// index returns the index of a pack that has samples, and the row at which to store each annotation.
func (b *build) index(ctx context.Context) (*packfile.Index, []int32, error) {
	store := b.job.Store
	images, err := store.Table(packfile.ImagesTable).Links.Links()
	if err != nil {
		return nil, nil, err
	}
	annotations := &index.Links{}
	if table := store.Table(packfile.AnnotationsTable); table != nil {
		annotations, err = table.Links.Links()
		if err != nil {
			return nil, nil, err
		}
	}
	return index.Build(ctx, store.Space, images, annotations, b.job.Threads)
}

// chunk is a worker's memory for turning rows into columns.
type chunk struct {
	tape    []byte
	encoder *columns.Encoder
	err     error
}

func (b *build) write(ctx context.Context, file *atomicfile.File) error {
	sequences, err := b.plan(ctx)
	if err != nil {
		return err
	}
	d := &b.directory
	if err := file.Truncate(d.FileLength); err != nil {
		return err
	}

	output := columns.NewOutput(file, d)
	document := columns.NewEncoder(d.Document)
	document.Encode(b.job.Store.Document.Tape)
	if err := output.Append(document); err != nil {
		return err
	}
	stopFlushing := file.FlushInBackground()
	defer stopFlushing()
	written := 0
	for t, sequence := range sequences {
		bounds := sequence.Cut(b.sizes.chunk)
		err := parallel.Ordered(ctx, b.job.Threads, len(bounds)-1, func(i int, c *chunk) {
			if c.encoder == nil {
				c.encoder = columns.NewEncoder(d.Tables[t].Items)
			}
			c.tape, c.err = sequence.Read(c.tape, bounds[i], bounds[i+1])
			if c.err == nil {
				c.encoder.Encode(c.tape)
			}
		}, func(_ int, c *chunk) error {
			if c.err != nil {
				return c.err
			}
			written += len(c.tape)
			b.report(doneParsing + (doneWriting-doneParsing)*float64(written)/float64(b.job.Store.Size()))
			return output.Append(c.encoder)
		})
		if err != nil {
			return err
		}
	}
	err = output.Finish(d)
	for _, buffer := range d.Buffers {
		buffer.Data = nil // it lies in the store, which the directory outlives
	}
	return err
}
