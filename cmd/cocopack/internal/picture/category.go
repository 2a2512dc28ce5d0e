package picture

import (
	"image/color"

	"github.com/cocopack/cocopack/cmd/cocopack/internal/overview"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/reader"
)

// category is how the objects of one category are drawn.
type category struct {
	isListed bool
	name     string
	paint    color.NRGBA
	skeleton [][2]float64 // distinct pairs of joints, counted from 1
}

// catalog serves one picture. It reads a category once, however many objects have it.
type catalog struct {
	table  reader.Table
	rows   map[packfile.MapKey]int // by id
	read   map[class]category
	paints paints
}

// class is a category_id. All that can be no id are one class.
type class struct {
	id   packfile.MapKey
	isID bool
}

func newCatalog(table reader.Table) *catalog {
	c := &catalog{table: table, rows: map[packfile.MapKey]int{}, read: map[class]category{}}
	for row := range table.Len() {
		if id, ok := packfile.MapKeyOf(table.Row(row).Get("id")); ok {
			c.rows[id] = row
		}
	}
	return c
}

func (c *catalog) find(id reader.Value) category {
	var key class
	key.id, key.isID = packfile.MapKeyOf(id)
	if _, isRead := c.read[key]; !isRead {
		c.read[key] = c.describe(key)
	}
	return c.read[key]
}

func (c *catalog) describe(key class) category {
	row, isListed := c.rows[key.id]
	if !key.isID || !isListed {
		return category{paint: c.paints.take(unlistedPaint)}
	}
	record := c.table.Row(row)
	return category{
		isListed: true,
		name:     shorten(overview.Name(record)),
		paint:    c.paints.take(palette[row%len(palette)]),
		skeleton: distinctPairs(record.Get("skeleton")),
	}
}

func distinctPairs(list reader.Value) (pairs [][2]float64) {
	seen := map[[2]float64]bool{}
	for i := range list.Len() {
		ends := numbers(list.Index(i))
		if len(ends) != 2 {
			continue
		}
		if pair := [2]float64(ends); !seen[pair] {
			seen[pair] = true
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// shorten returns as much of a text as a label shows.
func shorten(text string) string {
	const longest = 40 // characters
	count := 0
	for at := range text {
		if count == longest {
			return text[:at]
		}
		count++
	}
	return text
}
