package diff

import (
	"cmp"
	"slices"

	"github.com/cocopack/cocopack/internal/coco"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/reader"
)

// side is one of the two datasets.
type side struct {
	pack          *reader.Pack
	images        []named // by name, and then by row
	categories    []named
	categoryNames map[packfile.MapKey]string
}

// named is a row of a table, and what it is matched by.
type named struct {
	name string
	row  int
}

func newSide(pack *reader.Pack) *side {
	s := &side{pack: pack, categoryNames: map[packfile.MapKey]string{}}
	s.images = sortedByName(s.table(packfile.ImagesTable), coco.ImageName)
	categories := s.table(packfile.CategoriesTable)
	s.categories = sortedByName(categories, categoryName)
	for row := range categories.Len() {
		category := categories.Row(row)
		if key, ok := packfile.MapKeyOf(category.Get("id")); ok {
			s.categoryNames[key] = categoryName(category)
		}
	}
	return s
}

// table returns one that a pack with images always has.
func (s *side) table(name string) reader.Table {
	table, _ := s.pack.Table(name)
	return table
}

func (s *side) sample(row int) reader.Sample {
	sample, _ := s.pack.Sample(row) // the index has been checked
	return sample
}

func sortedByName(table reader.Table, nameOf func(reader.Value) string) []named {
	rows := make([]named, table.Len())
	for row := range rows {
		rows[row] = named{nameOf(table.Row(row)), row}
	}
	slices.SortFunc(rows, func(a, b named) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.row, b.row))
	})
	return rows
}

// categoryName falls back on the id, for a category that has no name.
func categoryName(category reader.Value) string {
	if name, ok := category.Get("name").Text(); ok {
		return name
	}
	return category.Get("id").String()
}

// nameOfCategory returns the name for an id, or the id itself if no category has it.
func (s *side) nameOfCategory(id reader.Value) string {
	key, ok := packfile.MapKeyOf(id)
	if name, isKnown := s.categoryNames[key]; ok && isKnown {
		return name
	}
	if id.Kind() == reader.Missing {
		return ""
	}
	return id.String()
}

// imageWith returns the last image that has an id.
func (s *side) imageWith(id reader.Value) (reader.Sample, bool) {
	if _, isComparable := packfile.MapKeyOf(id); !isComparable {
		return reader.Sample{}, false
	}
	decoded, _ := id.Decode()
	sample, err := s.pack.SampleByID(decoded)
	return sample, err == nil
}

// strays returns the annotations that belong to no image.
func (s *side) strays() []reader.Value {
	annotations := s.table(packfile.AnnotationsTable)
	missing := annotations.Len()
	for row := range s.pack.Len() {
		sample := s.sample(row)
		// Images that share an id share their annotations too.
		if last, _ := s.imageWith(sample.Image().Get("id")); last.Image() == sample.Image() {
			missing -= sample.Len()
		}
	}
	var strays []reader.Value
	// From the end, where the compiler puts them.
	for row := annotations.Len() - 1; row >= 0 && len(strays) < missing; row-- {
		if _, hasImage := s.imageWith(annotations.Row(row).Get("image_id")); !hasImage {
			strays = append(strays, annotations.Row(row))
		}
	}
	slices.Reverse(strays)
	return strays
}

// group is the rows of each side that have one name. Most have one or none.
type group struct{ before, after []named }

func (g group) first() named {
	if len(g.before) > 0 {
		return g.before[0]
	}
	return g.after[0]
}

func (g group) name() string { return g.first().name }

// groups joins two lists that are sorted by name.
func groups(before, after []named) []group {
	var joined []group
	for len(before) > 0 || len(after) > 0 {
		name := group{before, after}.name()
		if len(after) > 0 {
			name = min(name, after[0].name)
		}
		var next group
		next.before, before = cutName(before, name)
		next.after, after = cutName(after, name)
		joined = append(joined, next)
	}
	return joined
}

func cutName(rows []named, name string) (with, rest []named) {
	count := 0
	for count < len(rows) && rows[count].name == name {
		count++
	}
	return rows[:count], rows[count:]
}
