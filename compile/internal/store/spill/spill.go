// Package spill keeps the arrays that have an element for each row in scratch
// files, so that the system can take their memory back.
//
// An array is written from start to end, and then read through a mapping.
// Nothing is ever written through a mapping, where a full disk would be a
// memory fault and not an error.
package spill

import (
	"sync"

	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/packfile"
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
