package index

import (
	"cmp"

	"github.com/cocopack/cocopack/compile/internal/store/spill"
)

// LinkLog collects the links of a whole table, in scratch files if they are many.
type LinkLog struct{ id, image, category idLog }

// NewLinkLog returns an empty log.
func NewLinkLog(space *spill.Space) *LinkLog {
	return &LinkLog{id: newIDLog(space), image: newIDLog(space), category: newIDLog(space)}
}

// Append adds the links of the next rows.
func (l *LinkLog) Append(batch *Links) error {
	return cmp.Or(l.id.append(&batch.ID), l.image.append(&batch.Image), l.category.append(&batch.Category))
}

// Links ends the log, and returns all that it holds, read-only.
func (l *LinkLog) Links() (*Links, error) {
	id, idErr := l.id.all()
	image, imageErr := l.image.all()
	category, categoryErr := l.category.all()
	return &Links{ID: id, Image: image, Category: category}, cmp.Or(idErr, imageErr, categoryErr)
}

// idLog is IDs while it is being written.
type idLog struct {
	classes *spill.List[class]
	values  *spill.List[int64]
	keys    *spill.List[byte]
}

func newIDLog(space *spill.Space) idLog {
	return idLog{
		classes: spill.NewList[class](space),
		values:  spill.NewList[int64](space),
		keys:    spill.NewList[byte](space),
	}
}

func (l idLog) append(batch *IDs) error {
	if len(batch.keys) == 0 {
		l.values.Extend(batch.values)
	} else {
		for row, value := range batch.values {
			if batch.classes[row] == keyed {
				value += int64(l.keys.Len())
			}
			l.values.Add(value)
		}
	}
	l.classes.Extend(batch.classes)
	l.keys.Extend(batch.keys)
	return cmp.Or(l.classes.Err(), l.values.Err(), l.keys.Err())
}

func (l idLog) all() (IDs, error) {
	classes, classesErr := l.classes.Slice()
	values, valuesErr := l.values.Slice()
	keys, keysErr := l.keys.Slice()
	return IDs{classes: classes, values: values, keys: keys}, cmp.Or(classesErr, valuesErr, keysErr)
}
