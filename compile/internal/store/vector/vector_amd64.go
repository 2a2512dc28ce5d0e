package vector

import (
	"golang.org/x/sys/cpu"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
)

// The assembly takes these from go_asm.h.
//
//nolint:unused // the linter does not read assembly
const (
	shortInt   = tape.ShortInt
	shortLimit = tape.ShortLimit
)

func isSupported() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT }

// parse reads the numbers that follow text[0], and stays within both slices.
//
//go:noescape
func parse(text, out []byte) (read, count int)

// summarize loads up to a block past the end of values.
//
//go:noescape
func summarize(values []byte) (low, high int64, ints, count int, tags uint32)

// encode loads up to a block past the end of values, and stores up to a block past its last number.
//
//go:noescape
func encode(values, out []byte, factors *Factors, width int) (count int)
