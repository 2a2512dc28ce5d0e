package cache

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const (
	pollEvery = 25 * time.Millisecond
	// beatEvery is how often the holder of a lock renews its file's time.
	beatEvery = time.Second
)

// patience is how long a lock may hang, or its holder show no life.
var patience = 15 * time.Second

// lock waits until this process should do the work that path stands for, or
// until done reports that another has. The lock only saves work: where it fails,
// hangs or is held by a process that has stopped, the caller goes on without.
func lock(ctx context.Context, path string, done func() bool) (release func(), err error) {
	file := flock.New(path, flock.SetPermissions(0o666))
	var beat time.Time
	for lastLife := time.Now(); time.Since(lastLife) < patience && !done(); time.Sleep(pollEvery) {
		held, works := try(ctx, file)
		if held {
			return hold(file, done), nil
		} else if !works {
			break
		}
		if info, err := os.Stat(path); err == nil && !info.ModTime().Equal(beat) {
			beat, lastLife = info.ModTime(), time.Now() // its clock may not be ours
		}
	}
	return func() { removeIfDone(path, done) }, context.Cause(ctx)
}

func try(ctx context.Context, file *flock.Flock) (held, works bool) {
	type result struct{ held, works bool }
	tried := make(chan result, 1)
	go func() {
		held, err := file.TryLock()
		tried <- result{held, err == nil}
	}()
	select {
	case r := <-tried:
		return r.held, r.works && ctx.Err() == nil
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return false, false
}

// hold shows life until the lock is released.
func hold(file *flock.Flock, done func() bool) (release func()) {
	released := make(chan struct{})
	go func() {
		for beats := time.Tick(beatEvery); ; {
			select {
			case now := <-beats:
				_ = os.Chtimes(file.Path(), now, now)
			case <-released:
				return
			}
		}
	}()
	return func() {
		close(released)
		_ = file.Unlock()
		removeIfDone(file.Path(), done)
	}
}

// removeIfDone keeps the file while there is work left, or two who wait could
// each lock a file of that name.
func removeIfDone(path string, done func() bool) {
	if done() {
		_ = os.Remove(path)
	}
}
