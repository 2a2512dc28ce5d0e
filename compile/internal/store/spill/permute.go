package spill

const (
	// windowBuffers is the least size of Permute's window, in buffers of a list.
	windowBuffers = 32
	// maxWindows bounds the passes over the values, and so keeps the time linear.
	maxWindows = 16
)

// Permute returns values with each values[i] moved to places[i]. It fills one
// window of the result at a time in memory, and passes over all values for each.
func Permute[T any](space *Space, values []T, places []int32) ([]T, error) {
	moved := NewList[T](space)
	size := max(windowBuffers*moved.limit, len(values)/maxWindows+1)
	size = min(size, len(values))
	// The extra element takes the values of other windows, which is quicker than a branch.
	window := make([]T, size+1)
	for start := 0; start < len(values); start += size {
		for i, place := range places {
			window[min(uint(int(place)-start), uint(size))] = values[i]
		}
		if size == len(values) {
			return window[:size], nil
		}
		moved.Extend(window[:min(size, len(values)-start)])
	}
	return moved.Slice()
}
