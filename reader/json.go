package reader

import (
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/cocopack/cocopack/internal/text"
)

// WriteJSON writes the value as JSON that Python's json module reads back to
// an equal value. Like that module it writes only ASCII, and NaN, Infinity and
// -Infinity as they are. Missing is written as null, arrays as lists, and keys
// that are no strings in quotes. Bytes and complex numbers are an error, and so
// are two keys that would be written alike, such as 1 and "1".
func (v Value) WriteJSON(w io.Writer) error {
	e := jsonWriter{budget: v.budget(), out: w, flushAt: flushBytes}
	if err := e.value(v); err != nil {
		return err
	}
	return e.flush()
}

// Export writes the Document as WriteJSON does, and a newline. It uses up to
// threads cores, and a few megabytes for each. Calls to w come one at a time,
// but from any goroutine, and none after one has failed.
func (p *Pack) Export(w io.Writer, threads int) error {
	return p.export(w, batching{threads: min(threads, mostThreads), size: batchBytes})
}

func (p *Pack) export(w io.Writer, batches batching) error {
	document := p.Document()
	e := jsonWriter{budget: document.budget(), out: w, flushAt: flushBytes, batches: batches}
	if err := e.value(document); err != nil {
		return err
	}
	e.buf = append(e.buf, '\n')
	return e.flush()
}

// String returns the value as JSON for a message, cut short if it is long.
func (v Value) String() string {
	const limit = 80
	if v.Kind() == Missing {
		return "missing"
	}
	if v.Kind() == Bytes {
		data := v.bytes()
		return "b" + text.Quote(string(data[:min(len(data), limit)]))
	}
	e := jsonWriter{budget: v.budget(), flushAt: limit}
	if err := e.value(v); err != nil && !errors.Is(err, io.ErrShortWrite) {
		return "unreadable"
	}
	if len(e.buf) >= limit {
		return string(e.buf[:limit]) + "..."
	}
	return string(e.buf)
}

// flushBytes is how much JSON is gathered for one write.
const flushBytes = 1 << 16

// jsonWriter writes straight from the columns. encoding/json would need decoded
// copies, and cannot write NaN, lone surrogates or 1.0 as Python reads them.
type jsonWriter struct {
	budget
	out      io.Writer // nil to stop when buf is full
	buf      []byte
	flushAt  int // in bytes of buf
	flushed  int // bytes that have left buf
	batches  batching
	prefetch prefetcher
}

// written returns the bytes of JSON so far.
func (e *jsonWriter) written() int { return e.flushed + len(e.buf) }

func (e *jsonWriter) flushIfFull() error {
	if len(e.buf) < e.flushAt {
		return nil
	}
	return e.flush()
}

func (e *jsonWriter) flush() error {
	if e.out == nil {
		return io.ErrShortWrite
	}
	err := e.send(e.buf)
	e.buf = e.buf[:0]
	return err
}

func (e *jsonWriter) send(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	e.flushed += len(data)
	_, err := e.out.Write(data)
	return err
}

// separate puts a comma before each item or member but the first.
func (e *jsonWriter) separate(i int) {
	if i > 0 {
		e.buf = append(e.buf, ',')
	}
}

func (e *jsonWriter) value(v Value) error {
	kind, err := e.spend(v)
	switch kind {
	case Missing, Null:
		e.buf = append(e.buf, "null"...)
	case Bool:
		e.buf = strconv.AppendBool(e.buf, only(v.Bool()))
	case Int:
		e.buf = strconv.AppendInt(e.buf, only(v.Int()), 10)
	case Float:
		e.buf = text.AppendFloat(e.buf, only(v.Float()))
	case BigInt:
		err = e.bigInteger(v.bytes())
	case String:
		err = e.text(v.bytes())
	case Bytes:
		err = errBytes
	case Array:
		err = e.array(v)
	case List:
		err = e.list(v)
	case Object:
		err = e.object(v)
	}
	if err != nil {
		return err
	}
	return e.flushIfFull()
}

// noJSON is a value that JSON has no form for.
type noJSON struct{ path, what string }

var errBytes = noJSON{what: "bytes"}

func (n noJSON) Error() string {
	place := cmp.Or(strings.TrimPrefix(n.path, "."), "the value")
	return place + " holds " + n.what + ", which JSON cannot; read it in Python"
}

// within puts a step, such as ".name" or "[3]", before the path of a noJSON.
func within(step string, err error) error {
	if value, ok := errors.AsType[noJSON](err); ok {
		return noJSON{step + value.path, value.what}
	}
	return err
}
