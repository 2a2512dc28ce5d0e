package verify

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/cocopack/cocopack/internal/text"
)

// checkChunks compares each chunk of a PNG with its checksum, as Ultralytics
// does. That is far quicker than decoding.
func checkChunks(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return text.Cause(err)
	}
	defer file.Close()

	const signatureSize = 8
	png := bufio.NewReaderSize(file, 64<<10)
	_, _ = png.Discard(signatureSize) // the next read fails too
	block := make([]byte, 32<<10)
	for {
		var chunk struct {
			Length uint32
			Type   [4]byte
		}
		if err := binary.Read(png, binary.BigEndian, &chunk); err != nil {
			return fmt.Errorf("its chunks are damaged: %w", text.Cause(err))
		}
		if string(chunk.Type[:]) == "IEND" {
			return nil
		}
		sum := crc32.NewIEEE()
		_, _ = sum.Write(chunk.Type[:])                                            // never fails
		_, _ = io.CopyBuffer(sum, io.LimitReader(png, int64(chunk.Length)), block) // the next read fails too
		var recorded uint32
		if binary.Read(png, binary.BigEndian, &recorded) != nil || recorded != sum.Sum32() {
			return fmt.Errorf("its chunk %s is damaged", text.Quote(string(chunk.Type[:])))
		}
	}
}
