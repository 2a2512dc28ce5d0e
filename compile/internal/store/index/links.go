package index

import "github.com/cocopack/cocopack/compile/internal/store/tape"

// Links holds the ids in some rows of the images or the annotations.
type Links struct{ ID, Image, Category IDs }

// Reset empties the links and keeps their memory.
func (l *Links) Reset() {
	l.ID.Reset()
	l.Image.Reset()
	l.Category.Reset()
}

// Add appends the ids of a row.
func (l *Links) Add(row tape.Value) {
	var id, image, category tape.Value
	if row.Tag() == tape.Object {
		for members := row.Content(); len(members) > 0; {
			key, value := members.Member()
			switch string(key) {
			case "id":
				id = value
			case "image_id":
				image = value
			case "category_id":
				category = value
			}
			members = value.Next()
		}
	}
	l.ID.Add(id)
	l.Image.Add(image)
	l.Category.Add(category)
}
