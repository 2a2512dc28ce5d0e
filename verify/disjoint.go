package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/cocopack/cocopack/internal/coco"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
)

// imageSet is one side of a search for shared images.
type imageSet struct {
	reader.Table
	kind string // of the pack
}

func imagesOf(pack *reader.Pack) (imageSet, error) {
	table, err := pack.Table(packfile.ImagesTable)
	if err != nil {
		return imageSet{}, fmt.Errorf("a %s pack without images cannot share any", pack.Kind())
	}
	return imageSet{table, pack.Kind()}, nil
}

func (s imageSet) record(row int) record { return record{packfile.ImagesTable, row, s.Row(row)} }

func (c *checker) checkDisjoint(ctx context.Context) error {
	if c.Disjoint == "" {
		return nil
	}
	ours, err := imagesOf(c.pack)
	if err != nil {
		return err
	}
	return withOtherPack(ctx, c.Disjoint, func(other *reader.Pack) error {
		theirs, err := imagesOf(other)
		switch {
		case err != nil:
			return fmt.Errorf("--disjoint: %w", err)
		case c.DisjointImages != "":
			return c.compareContents(ctx, ours, theirs)
		}
		return c.compareNames(ours, theirs)
	})
}

func (c *checker) compareNames(ours, theirs imageSet) error {
	if ours.isNameless() || theirs.isNameless() {
		return errors.New("--disjoint compares file names, and the images of one dataset have neither a file_name nor a coco_url")
	}
	byName := map[string]int{}
	byAlias := map[string]int{}
	for row := theirs.Len() - 1; row >= 0; row-- { // so that the first stays
		name, alias := theirs.namesOf(row)
		if name != "" {
			byName[name] = row
			byAlias[alias] = row
		}
	}
	for row := range ours.Len() {
		name, alias := ours.namesOf(row)
		other, isShared := byName[name]
		if !isShared {
			other, isShared = byName[alias]
		}
		if !isShared {
			other, isShared = byAlias[name]
		}
		if isShared {
			c.found.add(sharedImage, ours.record(row), "%s is images[%d] of the other dataset, by its name", text.Quote(name), other)
		}
	}
	return nil
}

// isNameless reports whether there are images, and none has a name.
func (s imageSet) isNameless() bool {
	for row := range s.Len() {
		if name, _ := s.namesOf(row); name != "" {
			return false
		}
	}
	return s.Len() > 0
}

// layoutFolder matches the folders that put a YOLO image into a split, and so differ for a copy in another.
var layoutFolder = regexp.MustCompile(`(?i)^(images|JPEGImages|(obj_)?(train|val|valid|validation|test)(ing)?[-_]?(\d*|set|images|data))$`)

// namesOf returns an image's name, or "", and what another format might call it.
func (s imageSet) namesOf(row int) (name, alias string) {
	image := s.Row(row)
	written, _ := image.Get("file_name").Text()
	url, _ := image.Get("coco_url").Text()
	stem, _ := image.Get("stem").Text()
	switch {
	case s.kind == "voc" && stem != "": // <filename> is often left over from before a renaming
		name = cleanName(stem + cmp.Or(path.Ext(strings.TrimSpace(written)), ".jpg"))
		return name, path.Base(name)
	case s.kind == "yolo":
		alias = cleanName(written)
		folder, base := path.Split(alias)
		kept := slices.DeleteFunc(strings.Split(folder, "/"), layoutFolder.MatchString)
		return path.Join(append(kept, base)...), alias
	case written != "":
		name = cleanName(written)
		return name, name
	case url != "": // LVIS's train2017/1.jpg is COCO's 1.jpg
		name = coco.EndOfURL(url)
		return name, path.Base(name)
	}
	return "", ""
}

// cleanName undoes what Windows and macOS do to a name.
func cleanName(name string) string {
	return path.Clean(norm.NFC.String(strings.ReplaceAll(name, `\`, "/")))
}
