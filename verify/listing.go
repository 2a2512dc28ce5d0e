package verify

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"slices"
	"sync"

	"github.com/cocopack/cocopack/internal/atomicfile"
	"github.com/cocopack/cocopack/internal/text"
)

// Listing is a report that can also give every example of its findings. They
// wait in the system's temporary directory until Close.
type Listing struct {
	*Report
	found *tally
	spool *spool
}

// List checks the pack at path as File does, and keeps every example.
func List(ctx context.Context, path string, options Options) (*Listing, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	kept, err := newSpool()
	if err != nil {
		return nil, err
	}
	c := &checker{Options: options}
	c.found.spool = kept
	for code := range codeCount {
		c.found.of[code].listsAll = c.wants(code)
	}
	err = c.runOnFile(ctx, path)
	if err == nil {
		err = kept.finish()
	}
	if err != nil {
		kept.file.Discard()
		return nil, err
	}
	return &Listing{Report: c.report(), found: &c.found, spool: kept}, nil
}

// Examples yields every example of one of the findings, in the order of the
// source. It ends after an error.
func (l *Listing) Examples(finding Finding) iter.Seq2[Example, error] {
	return func(yield func(Example, error) bool) {
		named, err := codesNamed([]string{finding.Code})
		if err != nil {
			yield(Example{}, err)
			return
		}
		spots := l.found.of[named[0]].all
		slices.SortStableFunc(spots, spot.compare)
		for _, at := range spots {
			example, err := l.spool.read(at.offset)
			if !yield(example, err) || err != nil {
				return
			}
		}
	}
}

// Close frees the examples.
func (l *Listing) Close() { l.spool.file.Discard() }

// spool holds examples in a scratch file, each as JSON after its length.
type spool struct {
	file *atomicfile.Scratch

	mutex  sync.Mutex    // guards the rest
	writer *bufio.Writer // which keeps its first error
	size   int64
}

// spooled is an Example whose texts need not be UTF-8.
type spooled struct{ Path, ID, Detail []byte }

const lengthSize = 4 // bytes

func newSpool() (*spool, error) {
	file, err := atomicfile.NewScratch(os.TempDir())
	if err != nil {
		return nil, errSpool(err)
	}
	return &spool{file: file, writer: bufio.NewWriterSize(file.File, 64<<10)}, nil
}

func errSpool(err error) error {
	return fmt.Errorf("cannot keep the findings in %s: %w", os.TempDir(), text.Cause(err))
}

// write returns where the example is.
func (s *spool) write(example Example) (offset int64) {
	encoded, _ := json.Marshal(spooled{[]byte(example.Path), example.ID, []byte(example.Detail)}) // bytes never fail
	s.mutex.Lock()
	defer s.mutex.Unlock()
	offset = s.size
	_ = binary.Write(s.writer, binary.LittleEndian, uint32(len(encoded)))
	_, _ = s.writer.Write(encoded)
	s.size += lengthSize + int64(len(encoded))
	return offset
}

// finish returns the first error of any write.
func (s *spool) finish() error {
	if err := s.writer.Flush(); err != nil {
		return errSpool(err)
	}
	return nil
}

func (s *spool) read(offset int64) (Example, error) {
	var length [lengthSize]byte
	if _, err := s.file.ReadAt(length[:], offset); err != nil {
		return Example{}, errSpool(err)
	}
	encoded := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if _, err := s.file.ReadAt(encoded, offset+lengthSize); err != nil {
		return Example{}, errSpool(err)
	}
	var kept spooled
	err := json.Unmarshal(encoded, &kept)
	return Example{Path: string(kept.Path), ID: kept.ID, Detail: string(kept.Detail)}, err
}
