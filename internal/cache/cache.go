// Package cache keeps packs under names that stand for their content.
//
// A pack in it is never replaced: on NFS that would kill its readers on other
// machines. Any number of processes may ask for the same pack at once.
package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/plain"
)

// The variables that name the directory of compiled sources, and that of a node's copies.
const (
	Variable      = "COCOPACK_CACHE"
	LocalVariable = "COCOPACK_LOCAL"
)

// Each file is named by 32 hexadecimal digits and one of these, or packfile.Extension.
const (
	// usedSuffix holds where a pack came from, and its time is the pack's last
	// use. Touching the pack itself would make NFS clients drop its pages.
	usedSuffix = ".used"
	// seenSuffix holds the name that files with certain paths and times had.
	seenSuffix = ".seen"
	lockSuffix = ".lock"
)

// Dir is the absolute path of a directory of packs, which need not exist yet.
type Dir struct {
	Path, variable string
	mode           os.FileMode
}

// Default returns the directory for compiled sources.
func Default() (Dir, error) {
	if path := os.Getenv(Variable); path != "" {
		return at(path, Variable)
	}
	home, err := os.UserCacheDir()
	if err != nil {
		return Dir{}, fmt.Errorf("there is no cache directory, since %w; set %s", err, Variable)
	}
	dir, err := at(filepath.Join(home, "cocopack"), Variable)
	dir.mode = 0o700 // only one that was named may be meant for sharing
	return dir, err
}

func at(path, variable string) (Dir, error) {
	absolute, err := filepath.Abs(path)
	return Dir{absolute, variable, 0o777}, err
}

func (d Dir) file(name, suffix string) string { return filepath.Join(d.Path, name+suffix) }

// ensure returns the path of a pack. If it is missing, write must replace the
// empty file at output with it.
func (d Dir) ensure(ctx context.Context, name, origin string, write func(output string) error) (string, error) {
	pack := d.file(name, packfile.Extension)
	if !opens(pack) {
		if err := d.add(ctx, name, write); err != nil {
			return "", err
		}
	}
	d.note(name, usedSuffix, origin)
	return pack, nil
}

func (d Dir) add(ctx context.Context, name string, write func(output string) error) error {
	pack := d.file(name, packfile.Extension)
	if err := os.MkdirAll(d.Path, d.mode); err != nil {
		return d.unwritable(err)
	}
	release, err := lock(ctx, d.file(name, lockSuffix), func() bool { return opens(pack) })
	if err != nil {
		return err
	}
	defer release()
	if opens(pack) {
		return nil
	}
	output, err := atomicfile.Reserve(d.Path, 0o666)
	if err != nil {
		return d.unwritable(errors.Unwrap(err))
	}
	defer os.Remove(output)
	if err := write(output); err != nil {
		return err
	}
	// Unlike a rename, a link keeps what a process without the lock put there first.
	if os.Link(output, pack) == nil || opens(pack) {
		return nil
	}
	// The file system has no links, or what is there is of no use to any reader.
	if err := os.Rename(output, pack); err != nil {
		return d.unwritable(err)
	}
	return nil
}

func (d Dir) unwritable(err error) error {
	return fmt.Errorf("cannot write in %s: %w; set %s to another directory", d.Path, plain.Cause(err), d.variable)
}

// opens reports whether there is a pack that is not cut short at path.
func opens(path string) bool {
	mapping, err := packfile.Map(path)
	if err != nil {
		return false
	}
	defer mapping.Close()
	_, err = packfile.Parse(mapping.Data)
	return err == nil
}

// note writes a small file, or renews its time. A full or read-only directory
// must still serve the packs that it has, so failure is no error.
func (d Dir) note(name, suffix, text string) {
	const renewAfter = time.Hour
	if info, err := os.Stat(d.file(name, suffix)); err == nil && time.Since(info.ModTime()) < renewAfter {
		return
	}
	draft, err := atomicfile.Reserve(d.Path, 0o666)
	if err != nil {
		return
	}
	defer os.Remove(draft)
	if os.WriteFile(draft, []byte(text), 0o666) == nil {
		_ = os.Rename(draft, d.file(name, suffix))
	}
}
