package reader

import "github.com/cocopack/cocopack/internal/packfile"

// jumps is how often a guess at a row's place is corrected.
const jumps = 4

// locate returns where a child of a record or union stores the value of one of
// its parent's rows, if it has one.
//
// Row numbers rise by at least one, so a number that is off by n is at most n
// places away. Where few rows lack a value, as with polygons beside crowds, a
// jump or two from a guess finds it, and saves a search's cache misses.
func locate(child *packfile.Column, row, parentCount int) (int, bool) {
	if child.Rows == nil {
		return row, true
	}
	at := likelyPlace(child, row, parentCount)
	for range jumps {
		if at < 0 || at >= child.Count {
			break
		}
		off := row - child.Rows.Position(at)
		if off == 0 {
			return at, true
		}
		at += off
	}
	return child.Locate(row, parentCount)
}

// likelyPlace returns where a row would be if the child's rows were spread evenly.
func likelyPlace(child *packfile.Column, row, parentCount int) int {
	return int(float64(row) * float64(child.Count) / float64(parentCount))
}
