package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cocopack/cocopack/internal/images"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
)

const (
	readsPerCore = 8 // they mostly wait for a disk
	filesAtOnce  = 16
)

// The loaders that disagree about EXIF's orientation.
const (
	applyEXIF  = "loaders that apply it (OpenCV, detectron2, Ultralytics)"
	ignoreEXIF = "loaders that ignore it (Pillow, torchvision, RT-DETR)"
)

func requireFolder(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return fmt.Errorf("%s: %w", dir, text.Cause(err))
	}
	if !info.IsDir() {
		return fmt.Errorf("%s: is not a directory of images", dir)
	}
	return nil
}

func (c *checker) checkImageFiles(ctx context.Context, d *dataset) error {
	if err := requireFolder(c.Images); err != nil {
		return err
	}
	names := images.Names[reader.Value](c.Images, d.isVOC)
	return c.inspect(ctx, readsPerCore*c.Threads, d.images.Len(), filesAtOnce, func(in *inspector, row int) {
		in.record = d.image(row)
		isReported := d.isYOLO && (d.isUnreadable[row] || d.isListedAgain[row])
		if in.Kind() == reader.Object && !isReported {
			d.checkImageFile(in, c.Images, names(in.Value), d.sizes[row])
		}
	})
}

// checkImageFile checks the first of an image's possible names that is in dir.
func (d *dataset) checkImageFile(in *inspector, dir string, names []string, recorded size) {
	if names == nil {
		in.flag(missingImage, "file_name is %s", in.Get("file_name"))
		return
	}
	for _, name := range names {
		path := images.Join(dir, name)
		header, err := images.ReadHeader(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			d.checkHeader(in, name, header, recorded)
			err = d.checkPastHeader(in, name, path, header.Format)
		}
		if err != nil {
			in.flag(unreadableImage, "%s: %v", text.Quote(name), err)
		}
		return
	}
	if strings.Contains(names[0], `\`) && filepath.Separator != '\\' {
		in.flag(missingImage, "there is no %s; backslashes separate folders on Windows only", text.Quote(names[0]))
	} else {
		in.flag(missingImage, "there is no %s in %s", text.Quote(names[0]), dir)
	}
}

// checkPastHeader returns an error for a file that cannot be read.
func (d *dataset) checkPastHeader(in *inspector, name, path, format string) error {
	isTruncated, err := images.IsTruncated(path, format)
	if err == nil && d.isYOLO && format == "png" {
		err = checkChunks(path)
	}
	if !isTruncated {
		return err
	}
	// Of other formats, Ultralytics reads only the header before it trains.
	if d.isYOLO && (format == "jpeg" || format == "webp" || err != nil) {
		in.flag(truncatedImage, "%s ends before its image does"+skips, text.Quote(name))
	} else {
		in.flag(truncatedImage, "%s ends before its image does", text.Quote(name))
	}
	return nil
}

func (d *dataset) checkHeader(in *inspector, name string, header images.Header, recorded size) {
	stored := size{float64(header.Width), float64(header.Height)}
	width, height := header.Upright()
	upright := size{float64(width), float64(height)}
	if d.isYOLO {
		stored = upright // as its record and its labels are
	} else if header.Orientation > 1 {
		in.flag(exifOrientation, "%s has the orientation %d, and %s",
			text.Quote(name), header.Orientation, whoGoesWrong(header.Format, stored, upright, recorded))
	}
	if stored.isKnown() && recorded.isKnown() && recorded != stored && recorded != upright {
		in.flag(wrongImageSize, "%s is %v x %v, but its record says %v x %v",
			text.Quote(name), stored.width, stored.height, recorded.width, recorded.height)
	}
}

// whoGoesWrong takes a record's size for a sign of how its annotator saw the image.
func whoGoesWrong(format string, stored, upright, recorded size) string {
	switch {
	case format == "tiff":
		return "in a TIFF even Pillow applies it, so the boxes must be those of the upright image"
	case stored != upright && recorded == stored:
		return "its record has the stored size, so it is wrong for " + applyEXIF
	case stored != upright && recorded == upright:
		return "its record has the upright size, so it is wrong for " + ignoreEXIF
	}
	return "its record does not tell how it was seen: boxes of the stored image are wrong for " + applyEXIF +
		", and those of the upright one for " + ignoreEXIF
}
