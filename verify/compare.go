package verify

import (
	"context"
	"fmt"
	"strings"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/packfile/damage"
	"github.com/cocopack/cocopack/reader"
)

func (c *checker) checkAgainst(ctx context.Context) error {
	if c.Against == "" {
		return nil
	}
	ours, err := c.pack.Table(packfile.CategoriesTable)
	if err != nil {
		return fmt.Errorf("a %s pack without categories cannot be compared with another", c.pack.Kind())
	}
	return withOtherPack(ctx, c.Against, func(other *reader.Pack) error {
		theirs, err := other.Table(packfile.CategoriesTable)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Against, err)
		}
		c.compareCategories(ours, theirs)
		return nil
	})
}

// withOtherPack calls use with a second pack, unless that is damaged.
func withOtherPack(ctx context.Context, path string, use func(*reader.Pack) error) error {
	mapping, err := packfile.Map(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer mapping.Close()
	if err := damage.Check(ctx, mapping.Data); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	other, err := reader.OpenBytes(mapping.Data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return use(other)
}

// identity tells a category from others. Ones without an id have the zero value.
type identity struct {
	key   packfile.MapKey
	hasID bool
}

func identify(category reader.Value) identity {
	key, hasID := packfile.MapKeyOf(category.Get("id"))
	return identity{key, hasID}
}

// categoryList is one side of a comparison.
type categoryList struct {
	reader.Table
	rows  map[identity]int // the last that has each
	names []int            // a number for each row, which is equal for equal names
}

// newCategoryList reads a table. nameNumbers, which both sides share, holds the
// numbers given so far, by the names' JSON. Numbers keep a long name from being
// compared again for each category that has its id.
func newCategoryList(table reader.Table, nameNumbers map[string]int) categoryList {
	list := categoryList{Table: table, rows: map[identity]int{}, names: make([]int, table.Len())}
	for row := range table.Len() {
		list.rows[list.id(row)] = row

		var written strings.Builder
		err := list.name(row).WriteJSON(&written)
		name := written.String()
		if err != nil {
			name = fmt.Sprint("unequal to any other ", len(nameNumbers))
		}
		if _, isKnown := nameNumbers[name]; !isKnown {
			nameNumbers[name] = len(nameNumbers)
		}
		list.names[row] = nameNumbers[name]
	}
	return list
}

func (l categoryList) id(row int) identity { return identify(l.Row(row)) }

func (l categoryList) name(row int) reader.Value { return l.Row(row).Get("name") }

func (l categoryList) record(row int) record {
	return record{packfile.CategoriesTable, row, l.Row(row)}
}

func (c *checker) compareCategories(ourTable, theirTable reader.Table) {
	nameNumbers := map[string]int{}
	ours := newCategoryList(ourTable, nameNumbers)
	theirs := newCategoryList(theirTable, nameNumbers)

	var moved []int
	for row := range ours.Len() {
		if row < theirs.Len() && ours.id(row) == theirs.id(row) && ours.names[row] == theirs.names[row] {
			continue
		}
		other, shared := theirs.rows[ours.id(row)]
		switch {
		case !shared:
			c.found.add(categoriesDiffer, ours.record(row), "the other pack lacks this id, which is %s here", ours.name(row))
		case ours.names[row] != theirs.names[other]:
			c.found.add(categoriesDiffer, ours.record(row), "it is %s here, and %s in the other pack", ours.name(row), theirs.name(other))
		default:
			moved = append(moved, row)
		}
	}
	for row := range theirs.Len() {
		if _, shared := ours.rows[theirs.id(row)]; !shared {
			c.found.addGeneral(categoriesDiffer, "only the other pack has the id %s, which is %s", theirs.Row(row).Get("id"), theirs.name(row))
		}
	}
	// One category more or less moves all after it, which would bury the cause.
	if c.found.of[categoriesDiffer].count > 0 {
		return
	}
	for _, row := range moved {
		c.found.add(categoriesDiffer, ours.record(row), "the order differs: %s is categories[%d] in the other pack",
			ours.name(row), theirs.rows[ours.id(row)])
	}
	if len(moved) == 0 && ours.Len() != theirs.Len() {
		c.found.addGeneral(categoriesDiffer, "there are %d categories here, and %d in the other pack", ours.Len(), theirs.Len())
	}
}
