// Package spill keeps the arrays that have an element for each row in scratch
// files, so that the system can take their memory back.
//
// An array is written from start to end, and then read through a mapping.
// Nothing is ever written through a mapping, where a full disk would be a
// memory fault and not an error.
package spill

import (
	"fmt"
	"path/filepath"
	"sync"

	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
)

// Space owns the files of some lists. It is safe for concurrent use.
type Space struct {
	dir         string
	bufferBytes int

	mutex sync.Mutex
	files []*file
}

// file is the part of a list that has left memory.
type file struct {
	scratch *atomicfile.Scratch
	size    int64
	mapping packfile.Mapping
}

// finish maps the file and closes it, since a process may have few files open.
func (f *file) finish() (err error) {
	f.mapping, err = Map(f.scratch, f.size)
	if err != nil {
		return err
	}
	if err := f.scratch.Close(); err != nil {
		return diskError(f.scratch, err)
	}
	return nil
}

// Map maps a scratch file to which at least size bytes have been written.
func Map(scratch *atomicfile.Scratch, size int64) (packfile.Mapping, error) {
	mapping, err := packfile.MapFile(scratch.File)
	if err != nil {
		return packfile.Mapping{}, diskError(scratch, fmt.Errorf("cannot map it: %w", err))
	}
	// A file server may report a full disk only after the write has returned.
	if mapped := int64(len(mapping.Data)); mapped < size {
		_ = mapping.Close()
		return packfile.Mapping{}, diskError(scratch, fmt.Errorf("only %d of %d bytes reached the disk; is it full?", mapped, size))
	}
	return *mapping, nil
}

// diskError keeps a failure from being blamed on the source.
func diskError(scratch *atomicfile.Scratch, err error) error {
	return &atomicfile.ScratchError{Dir: filepath.Dir(scratch.Name()), Err: text.Cause(err)}
}

// NewSpace returns a space whose lists each hold about bufferBytes in memory.
// Only a list that outgrows that gets a file, in dir.
func NewSpace(dir string, bufferBytes int) *Space {
	return &Space{dir: dir, bufferBytes: bufferBytes}
}

// BufferBytes returns how much each list holds in memory.
func (s *Space) BufferBytes() int { return s.bufferBytes }

func (s *Space) newFile() (*file, error) {
	scratch, err := atomicfile.NewScratch(s.dir)
	if err != nil {
		return nil, err
	}
	f := &file{scratch: scratch}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files = append(s.files, f)
	return f, nil
}

// Discard frees every file. No slice of a list may be touched afterwards.
func (s *Space) Discard() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, f := range s.files {
		_ = f.mapping.Close() // first, since Windows does not remove a mapped file
		f.scratch.Discard()
	}
	s.files = nil
}
