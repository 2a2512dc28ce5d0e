// Package rle reads the run lengths of COCO's masks.
package rle

// AppendRuns appends the runs in COCO's string form. A run is a signed number in
// groups of five bits, lowest first, one to a character from '0' on, with a
// sixth bit that says more follow. From the fourth on, a run is stored as its
// difference from the one two before.
func AppendRuns(runs []float64, text string) (result []float64, ok bool) {
	const more, bits, longest = 0x20, 5, 60
	var recent [2]int64
	var value int64
	count, shift := 0, 0
	for _, char := range []byte(text) {
		group := int64(char) - '0'
		if group < 0 || group >= 2*more || shift == longest {
			return runs, false
		}
		if value, shift = value|group%more<<shift, shift+bits; group >= more {
			continue
		}
		if value = value << (64 - shift) >> (64 - shift); count > 2 {
			value += recent[count%2]
		}
		if value < 0 {
			return runs, false
		}
		recent[count%2], runs = value, append(runs, float64(value))
		count, value, shift = count+1, 0, 0
	}
	return runs, shift == 0
}
