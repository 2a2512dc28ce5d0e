package json

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/compile/internal/store/vector"
)

// outcome is all that comes of parsing a value.
type outcome struct {
	end     int
	tape    []byte
	problem problem
}

// parseWithRoom parses onto a tape that has some bytes to spare, and must not write beyond them.
func parseWithRoom(t *testing.T, text string, room int) outcome {
	const untouched = "untouched"
	memory := append(make([]byte, room), untouched...)
	p := parser{buf: append([]byte(text), make([]byte, padding)...), out: &tape.Writer{Tape: memory[:0:room]}}
	end := p.value(0, 0)
	if !bytes.HasSuffix(memory, []byte(untouched)) {
		t.Fatalf("%q: wrote past %d bytes", text, room)
	}
	if end == failed {
		return outcome{end: end, problem: p.problem}
	}
	return outcome{end: end, tape: p.out.Tape}
}

// randomList returns a list of numbers, most of them short, and sometimes with one wrong byte.
func randomList(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	digits := func(count int) (text string) {
		for range count {
			text += pick("0", "0", "1", "3", "8", "9")
		}
		return text
	}
	separator := pick(",", ",", ", ", " ,", ",\r\n\t", ",\n"+strings.Repeat(" ", random.IntN(70)))
	numbers := make([]string, 1+random.IntN(30))
	for i := range numbers {
		whole := pick("0", "7", "1"+digits(random.IntN(3)), "9"+digits(random.IntN(3)))
		numbers[i] = whole + pick("", "."+digits(1+random.IntN(3)))
		if random.IntN(12) == 0 {
			numbers[i] = pick("8388607", "8388608", "9999999", "12345678", "1.23456", "0.00000", "1.234567", "-1.5", "1e2", "2.5E1", "null", "[1]")
		}
	}
	text := []byte("[" + strings.Join(numbers, separator) + pick("]", "]", " ]", ",]", ""))
	if random.IntN(3) == 0 {
		text[1+random.IntN(len(text)-1)] = pick("0", ".", ",", " ", "]", "}", "e", "/", ":", "\x00", "\x0b", "\xb0", "\xa0")[0]
	}
	return string(text) + strings.Repeat(pick(" ", ",1"), random.IntN(100))
}

func TestVectorsParseAsThePlainLoopDoes(t *testing.T) {
	if !vector.Enabled {
		t.Skip("this processor has no AVX2")
	}
	t.Cleanup(func() { vector.Enabled = true })
	random := rand.New(rand.NewPCG(5, 6))
	for range 100_000 {
		text := randomList(random)
		room := random.IntN(300)
		vector.Enabled = false
		want := parseWithRoom(t, text, room)
		vector.Enabled = true
		if got := parseWithRoom(t, text, room); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %v, want %v", text, got, want)
		}
	}
}
