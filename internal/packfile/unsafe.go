package packfile

import "unsafe"

// View returns data as a slice of T without copying. The data must be aligned
// for T, as every buffer is, and the host little-endian, as Parse checks.
func View[T uint16 | uint32 | int64 | float64 | [4]float64](data []byte) []T {
	var element T
	if len(data) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), uintptr(len(data))/unsafe.Sizeof(element))
}

// Aligned returns data, or a copy of it if it does not start at a multiple of 8.
func Aligned(data []byte) []byte {
	if uintptr(unsafe.Pointer(unsafe.SliceData(data)))%8 == 0 || len(data) == 0 {
		return data
	}
	words := make([]uint64, (len(data)+7)/8)
	aligned := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), len(data))
	copy(aligned, data)
	return aligned
}
