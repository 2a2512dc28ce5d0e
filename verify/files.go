package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cocopack/cocopack/internal/imagesize"
	"github.com/cocopack/cocopack/internal/plain"
	"github.com/cocopack/cocopack/reader"
)

func (c *checker) checkImageFiles(ctx context.Context, d *dataset) error {
	if info, err := os.Stat(c.Images); err != nil {
		return fmt.Errorf("%s: %w", c.Images, plain.Cause(err))
	} else if !info.IsDir() {
		return fmt.Errorf("%s: is not a directory of images", c.Images)
	}
	names := fileNames
	if d.isVOC {
		names = vocPlaces(c.Images).fileNames
	}
	const readsPerCore, imagesAtOnce = 8, 16 // the reads mostly wait for a disk
	return c.inspect(ctx, readsPerCore*c.Threads, d.images.Len(), imagesAtOnce, func(in *inspector, row int) {
		if in.record = d.image(row); in.Kind() == reader.Object {
			in.checkImageFile(c.Images, names(in.Value), d.sizes[row])
		}
	})
}

// fileNames returns where trainers look for an image. LVIS has no file names,
// and means the end of the URL, such as train2017/1.jpg.
func fileNames(image reader.Value) []string {
	if name, _ := image.Get("file_name").Text(); name != "" {
		return []string{name}
	}
	url, _ := image.Get("coco_url").Text()
	if parts := strings.Split(url, "/"); len(parts) > 1 {
		return []string{strings.Join(parts[len(parts)-2:], "/"), parts[len(parts)-1]}
	}
	return nil
}

// places are the folders in which VOC's images may be, each empty or with a final slash.
type places []string

func vocPlaces(dir string) places {
	found := places{""}
	for _, pattern := range []string{"JPEGImages", "*/JPEGImages"} {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
		for _, match := range matches {
			found = append(found, match+"/")
		}
	}
	return found
}

// fileNames goes by the XML file's own name first, as trainers do, since
// <filename> is often left over from before a renaming.
func (p places) fileNames(image reader.Value) (names []string) {
	stem, _ := image.Get("stem").Text()
	written, _ := image.Get("file_name").Text()
	folder, _ := image.Get("folder").Text()
	written = strings.TrimSpace(written)
	extensions := []string{".jpg", ".png", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".JPG", ".PNG", ".JPEG"}
	if own := filepath.Ext(written); own != "" && !strings.EqualFold(own, ".xml") {
		extensions = append([]string{own}, extensions...)
	}
	if own := folder + "/JPEGImages/"; slices.Contains(p, own) { // as under a VOCdevkit
		p = append(places{own}, p...)
	}
	for _, base := range slices.Compact([]string{stem, path.Base(stem)}) {
		for _, extension := range extensions {
			for _, place := range p {
				names = append(names, place+base+extension)
			}
		}
	}
	for i := 0; i < len(p) && written != ""; i++ {
		names = append(names, p[i]+written)
	}
	return names
}

func (in *inspector) checkImageFile(dir string, names []string, recorded size) {
	if names == nil {
		in.flag(missingImage, "file_name is %s", in.Get("file_name"))
		return
	}
	for _, name := range names {
		path := name
		if !filepath.IsAbs(name) { // as os.path.join has it
			path = dir + string(filepath.Separator) + name
		}
		switch header, err := imagesize.Read(path); {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			in.flag(unreadableImage, "%s: %v", plain.Quote(name), err)
		default:
			in.checkImageSize(name, header, recorded)
		}
		return
	}
	if strings.Contains(names[0], `\`) && filepath.Separator != '\\' {
		in.flag(missingImage, "there is no %s; backslashes separate folders on Windows only", plain.Quote(names[0]))
	} else {
		in.flag(missingImage, "there is no %s in %s", plain.Quote(names[0]), dir)
	}
}

func (in *inspector) checkImageSize(name string, header imagesize.Header, recorded size) {
	stored := size{float64(header.Width), float64(header.Height)}
	if stored == (size{}) || recorded == (size{}) || stored == recorded {
		return
	}
	cause := ""
	if header.Turned && stored == (size{recorded.height, recorded.width}) {
		cause = "; its EXIF rotation explains that, which OpenCV applies and Pillow does not"
	}
	in.flag(wrongImageSize, "%s is %v x %v, but its record says %v x %v%s",
		plain.Quote(name), stored.width, stored.height, recorded.width, recorded.height, cause)
}
