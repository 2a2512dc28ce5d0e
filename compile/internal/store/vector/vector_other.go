//go:build !amd64

package vector

func isSupported() bool { return false }

func parse(_, _ []byte) (read, count int)                              { return 0, 0 }
func summarize([]byte) (low, high int64, ints, count int, tags uint32) { return 0, 0, 0, 0, 0 }
func encode(_, _ []byte, _ *Factors, _ int) (count int)                { return 0 }
