package json

import (
	"bytes"
	"fmt"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/compile/internal/store/vector"
	"github.com/cocopack/cocopack/internal/packfile"
)

// failed is the position that a parser method returns after an error.
const failed = -1

// parser turns JSON into tape. Its methods take the position of a token in
// buf and return the position after it, or failed.
type parser struct {
	// buf is the text and then padding zero bytes. No token holds a zero, so
	// they end every loop, and that many bytes can be loaded anywhere in the text.
	buf []byte
	out *tape.Writer

	known   [knownDepths]knownKeys // by the depth of an object
	problem problem
}

const padding = 24

var isSpace = [256]bool{' ': true, '\t': true, '\n': true, '\r': true}

func skipSpace(buf []byte, i int) int {
	for isSpace[buf[i]] {
		i++
	}
	return i
}

// value parses a value that lies within depth lists and objects.
func (p *parser) value(i, depth int) int {
	c := p.buf[i]
	switch {
	case isDigit(c):
		next, count := p.shortNumbers(i, false)
		if count > 0 {
			return next
		}
		return p.number(i)
	case c == '"':
		return p.text(i)
	case (c == '[' || c == '{') && depth == packfile.MaxNesting:
		return p.fail(i, fmt.Sprintf("lists and objects nest more than %d deep, which is the limit", depth))
	case c == '[':
		return p.list(i, depth+1)
	case c == '{':
		return p.object(i, depth+1)
	case c == '-' && p.buf[i+1] != 'I':
		return p.number(i)
	}
	return p.word(i)
}

func (p *parser) word(i int) int {
	for _, word := range words {
		if bytes.HasPrefix(p.buf[i:], word.text) {
			if word.tag == tape.Float {
				p.out.Float(word.value)
			} else {
				p.out.Constant(word.tag)
			}
			return i + len(word.text)
		}
	}
	return p.expect(i, aValue)
}

func (p *parser) list(i, depth int) int {
	mark := p.out.Begin(tape.List)
	count := 0
	i, closed := p.open(i, ']')
	wasShort := true // long numbers come together, and each would waste a try with vectors
	for !closed {
		run := 0 // the values that this turn reads
		startsWithDigit := isDigit(p.buf[i])
		if startsWithDigit && wasShort {
			p.out.Tape, i, run = vector.Parse(p.out.Tape, p.buf, i)
		}
		if startsWithDigit && run == 0 {
			i, run = p.shortNumbers(i, true)
		}
		wasShort = run > 0
		if run == 0 {
			if startsWithDigit {
				i = p.number(i)
			} else {
				i = p.value(i, depth)
			}
			if i == failed {
				return failed
			}
			run = 1
		}
		count += run
		i, closed = p.separator(i, ']')
		if i == failed {
			return failed
		}
	}
	p.out.EndList(mark, count)
	return i
}

func (p *parser) object(i, depth int) int {
	mark := p.out.Begin(tape.Object)
	count := 0
	i, closed := p.open(i, '}')
	allKnown := depth < knownDepths // the keys so far are the first of p.known[depth]
	for ; !closed; count++ {
		switch {
		case !allKnown:
			i = p.key(i)
		case count < len(p.known[depth]) && p.known[depth][count].isAt(p.buf, i):
			key := &p.known[depth][count]
			p.out.Tape = key.appendTo(p.out.Tape)
			i = skipSpace(p.buf, i+key.textSize)
		default:
			i, allKnown = p.learnKey(i, &p.known[depth], count)
		}
		if i == failed {
			return failed
		}
		i = p.value(i, depth)
		if i == failed {
			return failed
		}
		i, closed = p.separator(i, '}')
		if i == failed {
			return failed
		}
	}
	if allKnown {
		p.out.EndList(mark, count) // no key is repeated
	} else {
		p.out.EndObject(mark, count)
	}
	return i
}

// key parses a key and its colon, and returns where the value starts.
func (p *parser) key(i int) int {
	if p.buf[i] != '"' {
		return p.expect(i, aKey)
	}
	i = p.text(i)
	if i == failed {
		return failed
	}
	i = skipSpace(p.buf, i)
	if p.buf[i] != ':' {
		return p.expect(i, "':' after the key")
	}
	return skipSpace(p.buf, i+1)
}

// open passes an opening bracket. It returns where the first member starts,
// or the position after the closing bracket if there is none.
func (p *parser) open(i int, closer byte) (next int, closed bool) {
	i = skipSpace(p.buf, i+1)
	if p.buf[i] == closer {
		return i + 1, true
	}
	return i, false
}

// separator passes what follows a member. It returns where the next starts,
// or the position after the closing bracket.
func (p *parser) separator(i int, closer byte) (next int, closed bool) {
	buf := p.buf
	i = skipSpace(buf, i)
	switch buf[i] {
	case closer:
		return i + 1, true
	case ',':
		next = skipSpace(buf, i+1)
		if buf[next] != closer {
			return next, false
		}
		return p.fail(i, fmt.Sprintf("trailing comma before '%c', which JSON does not allow; remove it", closer)), false
	}
	if closer == ']' {
		return p.expect(i, "',' or ']'"), false
	}
	return p.expect(i, "',' or '}'"), false
}
