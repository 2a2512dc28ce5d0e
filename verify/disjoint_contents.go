package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/cocopack/cocopack/internal/images"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
)

// imageFile is what is known of the file of an image's record.
type imageFile struct {
	name   string
	size   int64 // in bytes; 0 for a file that is not compared
	digest *[sha256.Size]byte
	err    error
}

// compareContents reads only the files whose size occurs on both sides.
func (c *checker) compareContents(ctx context.Context, ours, theirs imageSet) error {
	ourFiles, err := c.findFiles(ctx, ours, c.Images)
	if err != nil {
		return err
	}
	theirFiles, err := c.findFiles(ctx, theirs, c.DisjointImages)
	if err != nil {
		return err
	}
	if err := c.digest(ctx, ourFiles, c.Images, sizesOf(theirFiles)); err != nil {
		return err
	}
	if err := c.digest(ctx, theirFiles, c.DisjointImages, sizesOf(ourFiles)); err != nil {
		return err
	}

	theirRows := map[[sha256.Size]byte]int{}
	for row, file := range theirFiles {
		if file.err != nil {
			err := file.explain(fmt.Sprintf("images[%d] of the other dataset", row), c.DisjointImages)
			c.found.addGeneral(file.fault(), "%v", err)
			c.uncompared = cmp.Or(c.uncompared, err)
		} else if file.digest != nil {
			theirRows[*file.digest] = row
		}
	}
	for row, file := range ourFiles {
		if file.err != nil && !c.wants(file.fault()) { // or else the check of --images has it
			c.uncompared = cmp.Or(c.uncompared, file.explain(fmt.Sprintf("images[%d]", row), c.Images))
		}
		if file.digest == nil {
			continue
		}
		if other, isShared := theirRows[*file.digest]; isShared {
			c.found.add(sharedImage, ours.record(row), "%s has the bytes of %s, images[%d] of the other dataset",
				text.Quote(file.name), text.Quote(theirFiles[other].name), other)
		}
	}
	return nil
}

// fault returns the code for a file that has an error.
func (f imageFile) fault() code {
	if errors.Is(f.err, fs.ErrNotExist) {
		return missingImage
	}
	return unreadableImage
}

func (f imageFile) explain(record, dir string) error {
	return fmt.Errorf("%s cannot be compared: %s in %s: %w", record, text.Quote(f.name), dir, text.Cause(f.err))
}

func (c *checker) findFiles(ctx context.Context, set imageSet, dir string) ([]imageFile, error) {
	if err := requireFolder(dir); err != nil {
		return nil, err
	}
	names := images.Names[reader.Value](dir, set.kind == "voc")
	files := make([]imageFile, set.Len())
	return files, c.inspect(ctx, readsPerCore*c.Threads, set.Len(), filesAtOnce, func(_ *inspector, row int) {
		files[row] = findFile(dir, names(set.Row(row)))
	})
}

// findFile returns the first of an image's possible names that is in dir.
func findFile(dir string, names []string) imageFile {
	for _, name := range names {
		info, err := os.Stat(images.Join(dir, name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return imageFile{name: name, err: err}
		case !info.Mode().IsRegular():
			return imageFile{name: name, err: errors.New("it is not a file")}
		}
		return imageFile{name: name, size: info.Size()}
	}
	if names == nil {
		return imageFile{err: fs.ErrNotExist}
	}
	return imageFile{name: names[0], err: fs.ErrNotExist}
}

func sizesOf(files []imageFile) map[int64]bool {
	sizes := map[int64]bool{}
	for _, file := range files {
		sizes[file.size] = file.size > 0
	}
	return sizes
}

// digest reads the files that have one of some sizes.
func (c *checker) digest(ctx context.Context, files []imageFile, dir string, sizes map[int64]bool) error {
	return c.inspect(ctx, readsPerCore*c.Threads, len(files), filesAtOnce, func(_ *inspector, row int) {
		if file := &files[row]; sizes[file.size] {
			file.digest, file.err = digestOf(images.Join(dir, file.name))
		}
	})
}

func digestOf(path string) (*[sha256.Size]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil, err
	}
	return (*[sha256.Size]byte)(hash.Sum(nil)), nil
}
