package reader

import (
	"math"
	"slices"
	"unicode/utf16"

	"github.com/cocopack/cocopack/internal/packfile"
)

// isPlain tells the bytes that stand for themselves in a JSON string.
var isPlain = func() (plain [256]bool) {
	for b := ' '; b <= '~'; b++ {
		plain[b] = b != '"' && b != '\\'
	}
	return plain
}()

// plainPrefix returns the start of a string that needs no escapes.
func plainPrefix(text []byte) []byte {
	for i, b := range text {
		if !isPlain[b] {
			return text[:i]
		}
	}
	return text
}

// text writes a string in printable ASCII, a buffer at a time.
func (e *jsonWriter) text(text []byte) error {
	e.buf = append(e.buf, '"')
	for len(text) > 0 {
		if err := e.flushIfFull(); err != nil {
			return err
		}
		if plain := plainPrefix(text[:min(len(text), e.flushAt)]); len(plain) > 0 {
			e.buf = append(e.buf, plain...)
			text = text[len(plain):]
			continue
		}
		r, size := packfile.DecodeRune(text)
		if size == 0 {
			return packfile.Damaged("a string is not UTF-8")
		}
		e.buf = appendEscaped(e.buf, r)
		text = text[size:]
	}
	e.buf = append(e.buf, '"')
	return nil
}

func appendEscaped(out []byte, r rune) []byte {
	switch {
	case r == '"' || r == '\\':
		return append(out, '\\', byte(r))
	case r == '\n':
		return append(out, `\n`...)
	case r > math.MaxUint16:
		high, low := utf16.EncodeRune(r)
		return appendCodeUnit(appendCodeUnit(out, high), low)
	}
	return appendCodeUnit(out, r)
}

// appendCodeUnit escapes one unit of UTF-16.
func appendCodeUnit(out []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(out, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}

func (e *jsonWriter) bigInteger(digits []byte) error {
	if !packfile.IsBigInteger(digits) {
		return errBadInteger
	}
	for chunk := range slices.Chunk(digits, flushBytes) {
		e.buf = append(e.buf, chunk...)
		if err := e.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}
