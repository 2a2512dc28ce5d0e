package spill

import "unsafe"

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}

// asBytes returns the memory of values.
func asBytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*sizeOf[T]())
}

// fromBytes undoes asBytes. The data must be aligned for T, as a mapping is.
func fromBytes[T any](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/sizeOf[T]())
}
