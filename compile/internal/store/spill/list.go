package spill

// List is an array that is being written, by one goroutine at a time.
// T must hold no pointer.
type List[T any] struct {
	space   *Space
	pending []T // the elements after those in file
	limit   int // of pending
	file    *file
	spilled int   // the number of elements before pending
	err     error // the first, after which nothing is written
}

// NewList returns an empty list.
func NewList[T any](space *Space) *List[T] {
	return &List[T]{space: space, limit: max(1, space.bufferBytes/sizeOf[T]())}
}

// Len returns the number of elements.
func (l *List[T]) Len() int { return l.spilled + len(l.pending) }

// Err returns the first failure of the disk, which Slice returns too.
func (l *List[T]) Err() error { return l.err }

// Add appends one element.
func (l *List[T]) Add(value T) {
	if len(l.pending) == l.limit {
		l.flush()
	}
	l.pending = append(l.pending, value)
}

// Extend appends a copy of some elements.
func (l *List[T]) Extend(values []T) {
	if len(l.pending)+len(values) > l.limit {
		l.flush()
	}
	if len(values) > l.limit {
		l.write(values)
	} else {
		l.pending = append(l.pending, values...)
	}
}

func (l *List[T]) flush() {
	l.write(l.pending)
	l.pending = l.pending[:0]
}

func (l *List[T]) write(values []T) {
	l.spilled += len(values)
	if l.file == nil && l.err == nil {
		l.file, l.err = l.space.newFile()
	}
	if l.err != nil {
		return
	}
	data := asBytes(values)
	_, l.err = l.file.scratch.WriteAt(data, l.file.size)
	l.file.size += int64(len(data))
}

// Slice ends the writing, and returns the elements. They are read-only, and
// last until the space is discarded.
func (l *List[T]) Slice() ([]T, error) {
	if l.spilled == 0 {
		return l.pending, nil
	}
	if l.err == nil && l.file.mapping.Data == nil {
		l.flush()
		l.pending = nil
		if l.err == nil {
			l.err = l.file.finish()
		}
	}
	if l.err != nil {
		return nil, l.err
	}
	return fromBytes[T](l.file.mapping.Data), nil
}
