package verify

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/reader"
)

func (d *dataset) category(row int) record {
	return record{packfile.CategoriesTable, row, d.categories.Row(row)}
}

func (d *dataset) checkCategories(in *inspector) {
	d.keypointCounts = map[packfile.MapKey]int{}
	firstWithID := map[packfile.MapKey]int{}
	for row := range d.categories.Len() {
		if !in.start(d.category(row)) {
			continue
		}
		if isPresent(in.Get("frequency")) && isPresent(in.Get("synset")) {
			d.isLVIS = true
		}
		id, ok := in.checkID()
		if !ok {
			continue
		}
		d.keypointCounts[id] = in.Get("keypoints").Len()
		if first, repeated := firstWithID[id]; repeated {
			in.flag(duplicateCategoryID, "categories[%d] has this id too", first)
		} else {
			firstWithID[id] = row
		}
	}
}

// checkCategoryNames flags all but one category of each name. That one is the first
// with annotations, so that dropping the others does not take a real class for its unused parent.
func (d *dataset) checkCategoryNames(found *tally) {
	originals := map[string]int{}
	for row := range d.categories.Len() {
		name := comparableName(d.categories.Row(row))
		original, isRepeat := originals[name]
		if !isRepeat || (!d.isUsed(original) && d.isUsed(row)) {
			originals[name] = row
		}
	}
	for row := range d.categories.Len() {
		category := d.category(row)
		name := comparableName(category.Value)
		original := d.category(originals[name])
		if name == "" || identify(category.Value) == identify(original.Value) { // itself, or a duplicate id
			continue
		}
		hint := ""
		if !d.isUsed(row) && d.isUsed(original.position) {
			hint = "; this one has no annotations, like the parent category that Roboflow adds"
		}
		found.add(repeatedCategoryName, category, "it is %s, and categories[%d] is %s%s",
			category.Get("name"), original.position, original.Get("name"), hint)
	}
}

// comparableName is the same for names that people take for one. It is "" if there is none.
func comparableName(category reader.Value) string {
	const longestSymbol = 2 // letters, whose case is the class in datasets of text or chess
	name, _ := category.Get("name").Text()
	name = norm.NFC.String(strings.TrimSpace(name))
	isSymbol := utf8.RuneCountInString(name) <= longestSymbol || strings.HasPrefix(name, `\`) // as in LaTeX
	if isSymbol {
		return name
	}
	return strings.ToLower(name)
}

// isUsed reports whether an annotation has the category of a row.
func (d *dataset) isUsed(row int) bool {
	id, hasID := packfile.MapKeyOf(d.categories.Row(row).Get("id"))
	start, stop := d.index.Categories.Find(id.ID())
	return hasID && start < stop
}
