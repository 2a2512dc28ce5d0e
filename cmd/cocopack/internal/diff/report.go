package diff

// examplesKept is how many examples each count has.
const examplesKept = 5

// Report is what it takes to turn the first dataset into the second.
type Report struct {
	Images      Changes `json:"images"`
	Annotations Changes `json:"annotations"`
	Categories  Changes `json:"categories"`
	Other       Changes `json:"other"` // top-level values, such as info
}

// Changes counts those of one kind of record.
type Changes struct {
	Added    int       `json:"added"`
	Removed  int       `json:"removed"`
	Changed  int       `json:"changed"`
	Examples []Example `json:"examples"`
}

// Example is one change.
type Example struct {
	Change   string   `json:"change"`             // "added", "removed" or "changed"
	Name     string   `json:"name"`               // for an annotation its image's, or "" if it has none
	Category string   `json:"category,omitempty"` // of an annotation
	Box      string   `json:"bbox,omitempty"`     // of an annotation, as text
	Keys     []string `json:"keys,omitempty"`     // whose values have changed
}

// The values of Example.Change.
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
)

// Part is one of a report's Changes, with its name.
type Part struct {
	Name string
	*Changes
}

// Parts lists all of the report.
func (r *Report) Parts() []Part {
	return []Part{{"images", &r.Images}, {"annotations", &r.Annotations}, {"categories", &r.Categories}, {"other values", &r.Other}}
}

// IsEmpty reports whether the datasets are the same.
func (r *Report) IsEmpty() bool {
	for _, part := range r.Parts() {
		if len(part.Examples) > 0 {
			return false
		}
	}
	return true
}

func (c *Changes) counter(change string) *int {
	switch change {
	case Added:
		return &c.Added
	case Removed:
		return &c.Removed
	}
	return &c.Changed
}

// note counts a change. It calls describe only while examples are wanted.
func (c *Changes) note(change string, describe func() Example) {
	count := c.counter(change)
	*count++
	if *count <= examplesKept {
		example := describe()
		example.Change = change
		c.Examples = append(c.Examples, example)
	}
}
