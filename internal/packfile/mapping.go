package packfile

import (
	"errors"
	"os"

	"github.com/edsrzf/mmap-go"

	"github.com/cocopack/cocopack/internal/plain"
)

// Mapping is a whole file mapped read-only.
type Mapping struct{ Data []byte }

// Map maps the file at path. Its errors do not repeat the path.
func Map(path string) (*Mapping, error) {
	info, err := os.Stat(path) // before Open, which would wait on a pipe
	switch {
	case err != nil:
		return nil, plain.Cause(err)
	case info.IsDir():
		return nil, errors.New("is a directory")
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file, so it cannot be mapped")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, plain.Cause(err)
	}
	defer file.Close()
	return MapFile(file)
}

// MapFile maps an open file, which may be closed afterwards.
func MapFile(file *os.File) (*Mapping, error) {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 { // an empty mapping is an error to the system
		return &Mapping{}, plain.Cause(err)
	}
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	return &Mapping{data}, err
}

// Close unmaps the file. Slices of Data must not be touched afterwards.
func (m *Mapping) Close() error {
	data := mmap.MMap(m.Data)
	if m.Data = nil; data == nil {
		return nil
	}
	return data.Unmap()
}
