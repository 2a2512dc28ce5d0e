package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/cocopack/cocopack/internal/plain"
)

// ReadFile reads one of a source's many small files into a buffer that is
// reused. Its errors do not repeat the path.
func ReadFile(path string, content *bytes.Buffer) error {
	const largest = 1 << 30
	content.Reset()
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a pipe would make it wait
	if err != nil {
		return plain.Cause(err)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a file")
	case info.Size() > largest:
		err = errors.New("it is over 1 GiB, which is the limit")
	default:
		content.Grow(int(info.Size()) + bytes.MinRead)
		_, err = content.ReadFrom(io.LimitReader(file, info.Size())) // which saves the call that finds the end
	}
	return plain.Cause(err)
}

// Faults collects what is wrong with many files, so that one run names them all.
type Faults struct {
	first []string
	count int
}

// Add adds an error that names its file. It ignores nil.
func (f *Faults) Add(err error) {
	const shown = 20
	if err == nil {
		return
	}
	if f.count++; f.count <= shown {
		f.first = append(f.first, strings.ReplaceAll(err.Error(), "\n", `\n`))
	}
}

// Err returns the faults as one error, or nil.
func (f *Faults) Err() error {
	if f.count == 0 {
		return nil
	}
	return f
}

func (f *Faults) Error() string {
	if f.count == 1 {
		return f.first[0]
	}
	text := fmt.Sprintf("%s:\n  %s", plain.Counted(f.count, "problem"), strings.Join(f.first, "\n  "))
	if more := f.count - len(f.first); more > 0 {
		text += fmt.Sprintf("\n  and %s more", plain.Count(more))
	}
	return text
}
