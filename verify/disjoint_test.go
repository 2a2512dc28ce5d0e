package verify_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cocopack/cocopack/compile"
	"github.com/cocopack/cocopack/internal/test/packtest"
	"github.com/cocopack/cocopack/verify"
)

// bytesRead returns what this process has read from files so far.
func bytesRead(t *testing.T) (count int) {
	t.Helper()
	counters, err := os.ReadFile("/proc/self/io")
	if err == nil {
		_, err = fmt.Sscanf(string(counters), "rchar: %d", &count)
	}
	if err != nil {
		t.Skipf("this system does not count them: %v", err)
	}
	return count
}

func TestOnlyFilesOfEqualSizeAreCompared(t *testing.T) {
	const size = 1 << 20
	pack := packtest.Build(t, coco{}.String(), compile.Options{})
	folderWith := func(size int) string {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "a.jpg"), append([]byte("P6"), make([]byte, size)...), 0o666); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	for otherSize, want := range map[int]string{
		size:     `warning shared-image images[0] 7: "a.jpg" has the bytes of "a.jpg", images[0] of the other dataset`,
		size + 1: "",
	} {
		options := verify.Options{Images: folderWith(size), Disjoint: pack, DisjointImages: folderWith(otherSize)}
		before := bytesRead(t)
		report, err := verify.File(t.Context(), pack, options)
		if err != nil {
			t.Fatal(err)
		}
		read := bytesRead(t) - before
		if got := lines(report); got != want || (read > size) != (otherSize == size) {
			t.Errorf("beside %d bytes it read %d, and found %q", otherSize, read, got)
		}
	}
}
