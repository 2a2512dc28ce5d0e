package verify

import (
	"context"
	"strconv"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/parallel"
	"github.com/cocopack/cocopack/reader"
)

// inspector checks one record at a time.
type inspector struct {
	tally
	record
	place place // of the record, in a source of many files

	// These are used again and again, so that a check allocates nothing.
	floats  []float64
	objects []sketched
}

// place is a file, and a line in it unless that is 0.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.file
	}
	return p.file + ", line " + strconv.Itoa(p.line)
}

// inspect calls check for count rows, in parallel batches of atOnce, and tallies what it flags.
func (c *checker) inspect(ctx context.Context, threads, count, atOnce int, check func(in *inspector, row int)) error {
	blank := c.found.blank()
	checkBatch := func(batch int, in *inspector) {
		in.tally = blank
		start := batch * atOnce
		stop := min(start+atOnce, count)
		for row := start; row < stop; row++ {
			check(in, row)
		}
	}
	collect := func(_ int, in *inspector) error {
		c.found.merge(&in.tally)
		return nil
	}
	batches := (count + atOnce - 1) / atOnce
	return parallel.Ordered(ctx, threads, batches, checkBatch, collect)
}

// flag counts a fault of the current record.
func (in *inspector) flag(c code, format string, args ...any) {
	if in.place.file != "" {
		format = "%s: " + format
		args = append([]any{in.place}, args...)
	}
	in.add(c, in.record, format, args...)
}

// start turns to a record, and reports whether it is an object.
func (in *inspector) start(r record) bool {
	in.record = r
	if r.Kind() != reader.Object {
		in.flag(badRecord, "it is %s", r.Value)
		return false
	}
	return true
}

// number is readNumber, but flags a string.
func (in *inspector) number(field string, v reader.Value) (float64, bool) {
	if value, ok := v.Float(); ok {
		return value, true
	}
	value, ok := readNumber(v)
	if ok {
		in.flag(numberAsString, "%s has %s", field, v)
	}
	return value, ok
}

// numbers reads a list of numbers. The result is valid until the next call.
func (in *inspector) numbers(field string, list reader.Value) (values []float64, ok bool) {
	in.floats, ok = list.AppendFloats(in.floats[:0])
	if ok || list.Kind() != reader.List {
		return in.floats, ok
	}
	// Some item is no number, but may be a string of one.
	for i := range list.Len() {
		value, ok := in.number(field, list.Index(i))
		if !ok {
			return nil, false
		}
		if i == 0 { // not sooner: a list of nulls takes no bytes, and may claim any length
			in.floats = packfile.WithRoom(in.floats, list.Len())
		}
		in.floats = append(in.floats, value)
	}
	return in.floats, true
}

// checkSpelling flags an id such as "7". One such as "007" is a name.
func (in *inspector) checkSpelling(field string, id reader.Value) {
	const longest = len("-9223372036854775808") // ParseInt's error would copy a longer text
	written, isText := id.Text()
	if !isText || len(written) > longest {
		return
	}
	integer, err := strconv.ParseInt(written, 10, 64)
	if err == nil && strconv.FormatInt(integer, 10) == written {
		in.flag(numberAsString, "%s is %s", field, id)
	}
}

// checkID flags a record without an id, and returns the id's key if it has one.
func (in *inspector) checkID() (packfile.MapKey, bool) {
	id := in.Get("id")
	k, ok := packfile.MapKeyOf(id)
	if !ok || !isPresent(id) {
		in.flag(missingID, "id is %s", id)
	}
	in.checkSpelling("id", id)
	return k, ok
}
