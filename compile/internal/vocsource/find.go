package vocsource

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cocopack/cocopack/internal/plain"
)

// folder is a set of XML files that are named relative to one directory.
type folder struct {
	base  string // where ImageSets would be
	files []file // sorted by path
}

type file struct {
	path string
	stem string // the path below the folder, with slashes and without .xml
}

const annotationsName = "annotations" // in any letter case

// findFolders returns the folders in a source, in the order of their paths.
func findFolders(source string, note func(string)) ([]folder, error) {
	info, err := os.Stat(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, plain.Cause(err))
	}
	if !info.IsDir() {
		return []folder{{filepath.Dir(source), []file{{source, withoutExtension(filepath.Base(source))}}}}, nil
	}
	w := walker{loose: folder{base: source}, note: note}
	if absolute, _ := filepath.Abs(source); strings.EqualFold(filepath.Base(absolute), annotationsName) {
		w.loose.base = source + string(filepath.Separator) + ".."
		err = w.walk(source, "", &w.loose, nil)
	} else {
		err = w.walk(source, "", nil, nil)
	}
	if len(w.loose.files) > 0 {
		w.folders = append(w.folders, w.loose)
	}
	if err == nil && len(w.folders) == 0 {
		err = fmt.Errorf("%s: it is a directory without VOC's XML files; to build JSON or a pickle, name the file", source)
	}
	for _, f := range w.folders {
		slices.SortFunc(f.files, func(a, b file) int { return strings.Compare(a.path, b.path) })
	}
	return w.folders, err
}

// Files calls add for each XML file and split list that Read would open, with
// what the pack takes from the file's path. splitPath is that for a split that is a path.
func Files(sources []string, split, splitPath string, add func(role, path string)) error {
	isName := false
	for _, source := range sources {
		folders, err := findFolders(source, func(string) {})
		if err != nil {
			return err
		}
		for _, f := range folders {
			for i, file := range f.files {
				add(fmt.Sprint("xml ", i, " ", file.stem), file.path)
			}
			if list := splitFile(f, split); list != "" && split != "" {
				isName = true
				add("split named "+split, list)
			}
		}
	}
	if split != "" && !isName {
		add("split at "+splitPath, split)
	}
	return nil
}

func withoutExtension(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

type walker struct {
	note    func(string)
	folders []folder
	loose   folder // the files that lie in no Annotations directory
}

// walk adds the files under dir to a folder, or if that is nil, finds one for them.
func (w *walker) walk(dir, prefix string, into *folder, above []os.FileInfo) error {
	info, err := os.Stat(dir)
	if err == nil && slices.ContainsFunc(above, func(a os.FileInfo) bool { return os.SameFile(a, info) }) {
		return nil // a link back up
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("%s: %w", dir, plain.Cause(err))
	}
	above = append(above, info)
	// Editors, notebooks and macOS leave XML files and copies in these.
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] == '.' || e.Name() == "__MACOSX" })

	for _, entry := range entries {
		if into == nil && strings.EqualFold(entry.Name(), annotationsName) && isDir(dir, entry) {
			found := folder{base: dir}
			if err := w.walk(join(dir, entry.Name()), "", &found, above); err != nil || len(found.files) > 0 {
				w.folders = append(w.folders, found)
				w.notePassedOver(dir, entries, entry.Name())
				return err // the rest is images and lists
			}
		}
	}
	for _, entry := range entries {
		name, target := entry.Name(), into
		if target == nil {
			target = &w.loose
		}
		if strings.EqualFold(filepath.Ext(name), ".xml") && !entry.IsDir() {
			target.files = append(target.files, file{join(dir, name), prefix + withoutExtension(name)})
		} else if isDir(dir, entry) {
			err = errors.Join(err, w.walk(join(dir, name), prefix+name+"/", into, above))
		}
	}
	return err
}

// notePassedOver names one thing beside an annotations folder that looks like more annotations.
func (w *walker) notePassedOver(dir string, entries []fs.DirEntry, read string) {
	for _, entry := range entries {
		path := join(dir, entry.Name())
		nested := isDir(dir, entry) && slices.ContainsFunc([]string{"Annotations", annotationsName}, func(name string) bool {
			_, err := os.Stat(join(path, name))
			return err == nil
		})
		if entry.Name() != read && (nested || strings.EqualFold(filepath.Ext(path), ".xml")) {
			w.note(fmt.Sprintf("%s was not read, since it lies beside %s; name it as a source to add it", path, read))
			return
		}
	}
}

// join does not clean, which would misread ".." after a symbolic link.
func join(dir, name string) string {
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + name
}

func isDir(dir string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(join(dir, entry.Name()))
	return err == nil && info.IsDir()
}
