package reader

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cocopack/cocopack/internal/packfile"
)

// WriteJSON writes the value as JSON that Python's json module reads back to
// an equal value. Like that module it writes only ASCII, and NaN, Infinity and
// -Infinity as they are. Missing is written as null.
func (v Value) WriteJSON(w io.Writer) error {
	e := jsonWriter{budget: v.budget(), out: w, flushAt: 1 << 16}
	if err := e.value(v); err != nil {
		return err
	}
	return e.flush()
}

// String returns the value as JSON for a message, cut short if it is long.
func (v Value) String() string {
	const limit = 80
	if v.Kind() == Missing {
		return "missing"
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

type jsonWriter struct {
	budget
	out     io.Writer // nil to stop when buf is full
	buf     []byte
	flushAt int
}

func (e *jsonWriter) flush() error {
	if e.out == nil {
		return io.ErrShortWrite
	}
	_, err := e.out.Write(e.buf)
	e.buf = e.buf[:0]
	return err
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
		e.buf = appendFloat(e.buf, only(v.Float()))
	case BigInt:
		if !packfile.IsBigInteger(v.bytes()) {
			return packfile.Damaged("an integer is not made of digits")
		}
		e.buf = append(e.buf, v.bytes()...)
	case String:
		err = e.text(v.bytes())
	case List:
		err = e.list(v)
	case Object:
		err = e.object(v)
	}
	if err == nil && len(e.buf) >= e.flushAt {
		return e.flush()
	}
	return err
}

func (e *jsonWriter) list(v Value) error {
	e.buf = append(e.buf, '[')
	for i := range v.Len() {
		if i > 0 {
			e.buf = append(e.buf, ',')
		}
		if err := e.value(v.Index(i)); err != nil {
			return err
		}
	}
	e.buf = append(e.buf, ']')
	return nil
}

func (e *jsonWriter) object(v Value) error {
	e.buf = append(e.buf, '{')
	separator := ""
	for key, value := range v.Members() {
		e.spendKey(v, key)
		e.buf, separator = append(e.buf, separator...), ","
		if err := e.text([]byte(key)); err != nil {
			return err
		}
		e.buf = append(e.buf, ':')
		if err := e.value(value); err != nil {
			return err
		}
	}
	e.buf = append(e.buf, '}')
	return nil
}

func (e *jsonWriter) text(text []byte) error {
	out := append(e.buf, '"')
	for len(text) > 0 {
		r, size := packfile.DecodeRune(text)
		switch {
		case size == 0:
			return packfile.Damaged("a string is not UTF-8")
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case ' ' <= r && r < utf8.RuneSelf-1:
			out = append(out, byte(r))
		case r > math.MaxUint16:
			high, low := utf16.EncodeRune(r)
			out = appendCodeUnit(appendCodeUnit(out, high), low)
		default:
			out = appendCodeUnit(out, r)
		}
		text = text[size:]
	}
	e.buf = append(out, '"')
	return nil
}

func appendCodeUnit(out []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(out, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}

// appendFloat writes the shortest digits that give the float back, in a form
// that does not read as an integer.
func appendFloat(out []byte, value float64) []byte {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return append(out, "NaN"...)
	case math.IsInf(value, 1):
		return append(out, "Infinity"...)
	case math.IsInf(value, -1):
		return append(out, "-Infinity"...)
	case size != 0 && size < 1e-4 || size >= 1e16:
		return strconv.AppendFloat(out, value, 'e', -1, 64)
	}
	start := len(out)
	if out = strconv.AppendFloat(out, value, 'f', -1, 64); bytes.IndexByte(out[start:], '.') < 0 {
		out = append(out, ".0"...)
	}
	return out
}
