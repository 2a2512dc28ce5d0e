//go:build !linux

package rows

import "os"

// isCached is false where the system is not asked, which at worst costs a needless sort.
func isCached(*os.File) bool { return false }
