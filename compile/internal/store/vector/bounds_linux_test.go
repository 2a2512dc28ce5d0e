package vector_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/compile/internal/store/tape/tapetest"
	"github.com/cocopack/cocopack/compile/internal/store/vector"
)

// fenced returns a function that gives memory of a size, just after which any access is a fault.
func fenced(t *testing.T) func(size int) []byte {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[page:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return func(size int) []byte { return memory[page-size : page : page] }
}

func TestParseStaysWithinItsSlices(t *testing.T) {
	source, target := fenced(t), fenced(t)
	for _, item := range []string{"1,", "1234.56,", "1," + strings.Repeat(" ", 60), "1," + strings.Repeat(" ", 70)} {
		list := "[" + strings.Repeat(item, 100)
		for size := 2; size < 200; size++ {
			text := source(size)
			copy(text, list)
			for room := range 80 {
				out, next, count := vector.Parse(target(room)[:0], text, 1)
				if next > size || len(out) != count*tape.ShortSize {
					t.Fatalf("%q: %d numbers up to %d took %d bytes", text, count, next, len(out))
				}
			}
		}
	}
}

func TestSummarizeAndEncodeStayWithinTheirSlices(t *testing.T) {
	source, target := fenced(t), fenced(t)
	factors := vector.NewFactors([]int64{tape.ShortInt: 1})
	sevens := bytes.Repeat(tapetest.Of(7), 100)
	for count := range 40 {
		for spare := range 40 {
			// More numbers lie past the end, and must not be counted.
			values := source(count*tape.ShortSize + spare)
			copy(values, sevens)
			values = values[:count*tape.ShortSize]
			if _, got := vector.Summarize(values); got != 0 && got != count {
				t.Fatalf("summed up %d of %d numbers", got, count)
			}
			for _, width := range []int{1, 2, 4} {
				for room := range 200 {
					if _, got := vector.Encode(target(room)[:0], values, factors, width); got != 0 && got != count {
						t.Fatalf("encoded %d of %d numbers", got, count)
					}
				}
			}
		}
	}
}
