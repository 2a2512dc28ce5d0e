package cache

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func never() bool { return false }

func withPatience(t *testing.T, d time.Duration) {
	old := patience
	patience = d
	t.Cleanup(func() { patience = old })
}

func TestAHolderThatShowsNoLifeIsPassed(t *testing.T) {
	withPatience(t, 100*time.Millisecond)
	holder := flock.New(filepath.Join(t.TempDir(), "lock"))
	if err := holder.Lock(); err != nil {
		t.Fatal(err)
	}
	defer holder.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := lock(ctx, holder.Path(), never); err != nil {
		t.Fatal(err)
	}
}

func TestALiveHolderIsWaitedFor(t *testing.T) {
	withPatience(t, 3*beatEvery)
	path := filepath.Join(t.TempDir(), "lock")
	release, err := lock(t.Context(), path, never)
	if err != nil {
		t.Fatal(err)
	}
	var released atomic.Bool
	time.AfterFunc(patience+2*beatEvery, func() {
		released.Store(true)
		release()
	})
	again, err := lock(t.Context(), path, never)
	if err != nil || !released.Load() {
		t.Fatalf("got past a live holder: %v", err)
	}
	defer again()

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(pollEvery, cancel)
	if _, err := lock(ctx, path, never); !errors.Is(err, context.Canceled) {
		t.Fatalf("a wait that was ended gave %v", err)
	}
}
