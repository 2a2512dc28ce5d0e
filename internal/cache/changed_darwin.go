package cache

import (
	"os"
	"syscall"
	"time"
)

// changeTime returns when a file last changed, which no program can set back, and its number.
func changeTime(info os.FileInfo) (time.Time, uint64) {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctimespec.Unix()), stat.Ino
}
