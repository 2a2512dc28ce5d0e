package rows_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/compile/internal/store/rows"
	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/compile/internal/store/tape/tapetest"
	"github.com/cocopack/cocopack/internal/packfile"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newStore returns a store whose arrays spill after two or three rows.
func newStore(t *testing.T) *rows.Store {
	t.Helper()
	store, err := rows.NewStore(t.TempDir(), 12)
	check(t, err)
	t.Cleanup(store.Discard)
	return store
}

// fill appends values to a table as a source format does, two to a batch.
func fill(t *testing.T, table *rows.Table, values ...any) {
	t.Helper()
	var batch rows.Batch
	for pair := range slices.Chunk(values, 2) {
		batch.Tape = tapetest.Of(pair...)
		table.Summarize(&batch, int64(table.Len()))
		check(t, table.Append(&batch))
	}
}

// readBack returns the tape of a sequence, which it reads in small chunks.
func readBack(t *testing.T, sequence rows.Sequence) []byte {
	t.Helper()
	var err error
	var all, chunk []byte
	bounds := sequence.Cut(12)
	for i := range len(bounds) - 1 {
		chunk, err = sequence.Read(chunk, bounds[i], bounds[i+1])
		check(t, err)
		all = append(all, chunk...)
	}
	return all
}

func TestRowsComeBackInTheOrderAskedFor(t *testing.T) {
	source := []any{"a", 1, "three", nil, 0.5}
	shuffled := []any{1, 0.5, nil, "a", "three"}
	for _, c := range []struct {
		name      string
		stored    []int32
		sortAbove int64
		want      []any
	}{
		{"as in the source", []int32{0, 1, 2, 3, 4}, 0, source},
		{"gathered", []int32{3, 0, 4, 2, 1}, math.MaxInt64, shuffled},
		{"sorted in runs first", []int32{3, 0, 4, 2, 1}, 0, shuffled},
	} {
		store := newStore(t)
		fill(t, store.PlaceTable("earlier"), "other", "rows")
		table := store.PlaceTable("later")
		fill(t, table, source...)
		const threads = 2
		sorting := rows.Sorting{Above: c.sortAbove, RunBytes: 11, EvenIfCached: true}
		sequence, err := table.InOrder(t.Context(), c.stored, sorting, threads)
		check(t, err)
		if got := readBack(t, sequence); !bytes.Equal(got, tapetest.Of(c.want...)) {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}

func TestConvertFillsASideTableRowByRow(t *testing.T) {
	store := newStore(t)
	table := store.PlaceTable("texts")
	long := strings.Repeat("x", 300_000) // more than Convert takes at once
	fill(t, table, "a", long, "bc")
	side, err := store.SideTable("lengths")
	check(t, err)
	check(t, table.Convert(t.Context(), side, 2, func(w *tape.Writer, i int, row tape.Value) {
		w.String(fmt.Sprint(i, len(row.Text())))
	}))
	sequence, err := side.InSourceOrder()
	check(t, err)
	if got := readBack(t, sequence); !bytes.Equal(got, tapetest.Of("0 1", "1 300000", "2 2")) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheTablesOfCOCOArePlacedPastTheLimit(t *testing.T) {
	store := newStore(t)
	for i := range packfile.MaxRecordKeys {
		if store.PlaceTable(fmt.Sprint(i)) == nil {
			t.Fatalf("table %d was not placed", i)
		}
	}
	for name, want := range map[string]bool{"images": true, "annotations": true, "categories": true, "licenses": false} {
		if got := store.PlaceTable(name) != nil; got != want {
			t.Errorf("%s was placed: %v", name, got)
		}
	}
}

func TestManyTablesKeepFewFilesOpen(t *testing.T) {
	openFiles := func() int {
		files, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Skip("this system does not list a process's files")
		}
		return len(files)
	}
	values := []any{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}
	store := newStore(t)
	before := openFiles()
	for i := range 20 {
		store.DropTable([]byte("images"))
		fill(t, store.PlaceTable("images"), values...)
		fill(t, store.PlaceTable(fmt.Sprint(i)), values...)
	}
	if more := openFiles() - before; more != 2 {
		t.Errorf("%d more files are open, want the offsets and sizes of the last table", more)
	}
	for _, table := range store.Tables {
		sequence, err := table.InSourceOrder()
		check(t, err)
		if got := readBack(t, sequence); !bytes.Equal(got, tapetest.Of(values...)) {
			t.Errorf("%s: got %q", table.Name, got)
		}
	}
	if more := openFiles() - before; more != 0 {
		t.Errorf("%d more files are open once all are mapped", more)
	}
}
