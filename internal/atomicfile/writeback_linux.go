package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback does not wait, and so leaves any error for Sync to report.
func startWriteback(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
