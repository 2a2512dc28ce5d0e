package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cocopack/cocopack/compile/internal/tape"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/plain"
	"github.com/cocopack/cocopack/schema"
)

// Summary describes a pack that was built.
type Summary struct {
	Kind   string // "coco" or "records"
	Bytes  int64
	Tables []TableSummary // in source order
	// Unlisted counts the annotations that belong to no image. They are in the
	// pack, but in no sample.
	Unlisted int
	// Notes say, in words, where the source may not be what its author meant.
	Notes []string
}

// TableSummary is the name and the length of a table.
type TableSummary struct {
	Name string
	Rows int
}

func (b *build) summary() *Summary {
	d := &b.directory
	s := &Summary{Kind: d.KindName(), Bytes: d.FileLength, Notes: b.notes}
	for _, table := range d.Tables {
		s.Tables = append(s.Tables, TableSummary{table.Name, table.Items.Count})
	}
	if d.Index != nil {
		s.Unlisted = d.RowCount(packfile.AnnotationsTable) - d.Index.Listed
	}
	return s
}

var cocoTables = []string{packfile.ImagesTable, packfile.AnnotationsTable, packfile.CategoriesTable}

// explainKind says why a source that nearly is COCO was not read as one in full.
func (b *build) explainKind() (notes []string) {
	document := tape.Value(b.store.Document.Tape)
	if document.Tag() != tape.Object || b.Format == formatRecords {
		return nil
	}
	isCoco := b.directory.Kind == schema.PackKindCoco
	for _, table := range cocoTables {
		if b.store.Table(table) != nil {
			continue
		}
		reason := b.whyMissing(document, table)
		switch {
		case isCoco && reason != "":
			notes = append(notes, fmt.Sprintf("the pack has no %s: %s", table, reason))
		case table == packfile.ImagesTable && reason != "":
			return []string{"packed as plain records, not COCO: " + reason}
		case table == packfile.ImagesTable:
			return nil
		}
	}
	return notes
}

// whyMissing looks for a key that was probably meant to be the table.
func (b *build) whyMissing(document tape.Value, table string) string {
	for members := document.Content(); len(members) > 0; members = members.Next().Next() {
		key, value := members.Member()
		loose := strings.ToLower(strings.TrimSpace(string(key)))
		switch {
		case string(key) == table:
			return fmt.Sprintf("%q is not a list", table)
		case value.Tag() == tape.List && slices.Contains([]string{table, singulars[table]}, loose):
			return fmt.Sprintf("its key %s must be spelled %q", plain.Quote(string(key)), table)
		case table == packfile.ImagesTable && value.Tag() == tape.Object && hasList(value, table):
			return fmt.Sprintf("%q lies inside %s, and must be at the top level", table, plain.Quote(string(key)))
		}
	}
	if table == packfile.ImagesTable && b.store.Table(packfile.AnnotationsTable) != nil {
		return `it has "annotations" but no "images" list`
	}
	return ""
}

var singulars = map[string]string{
	packfile.ImagesTable: "image", packfile.AnnotationsTable: "annotation", packfile.CategoriesTable: "category",
}

func hasList(object tape.Value, name string) bool {
	for members := object.Content(); len(members) > 0; members = members.Next().Next() {
		if key, value := members.Member(); string(key) == name {
			return value.Tag() == tape.List
		}
	}
	return false
}
