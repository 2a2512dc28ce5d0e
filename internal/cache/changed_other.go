//go:build !linux && !darwin

package cache

import (
	"os"
	"time"
)

// changeTime makes do with the modification time, which is all that Windows lists.
func changeTime(info os.FileInfo) (time.Time, uint64) { return info.ModTime(), 0 }
