//go:build unix

package cache

import (
	"context"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestALockThatHangsIsPassed(t *testing.T) {
	withPatience(t, 100*time.Millisecond)
	path := filepath.Join(t.TempDir(), "lock")
	if err := syscall.Mkfifo(path, 0o600); err != nil { // opening it waits for a writer
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := lock(ctx, path, never); err != nil {
		t.Fatal(err)
	}
}
