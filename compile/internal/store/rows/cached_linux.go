package rows

import (
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cocopack/cocopack/internal/packfile"
)

// isCached reports whether the page cache holds all of a file.
func isCached(file *os.File) bool {
	mapping, err := packfile.MapFile(file)
	if err != nil {
		return false
	}
	defer mapping.Close()
	pageSize := os.Getpagesize()
	states := make([]byte, 1<<16) // one for each page, whose lowest bit is set if it is in memory
	for part := range slices.Chunk(mapping.Data, len(states)*pageSize) {
		_, _, errno := unix.Syscall(unix.SYS_MINCORE,
			uintptr(unsafe.Pointer(&part[0])), uintptr(len(part)), uintptr(unsafe.Pointer(&states[0])))
		pages := (len(part) + pageSize - 1) / pageSize
		if errno != 0 || slices.ContainsFunc(states[:pages], func(state byte) bool { return state&1 == 0 }) {
			return false
		}
	}
	return true
}
