// Package imagepath finds an image's file as trainers do.
package imagepath

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cocopack/cocopack/reader"
)

// Names returns a function that lists the names in dir under which an image may be, or nil.
func Names(dir string, isVOC bool) func(image reader.Value) []string {
	if isVOC {
		return vocPlaces(dir).fileNames
	}
	return fileNames
}

// Join is Python's os.path.join.
func Join(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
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
