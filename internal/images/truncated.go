package images

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/bep/imagemeta"

	"github.com/cocopack/cocopack/internal/text"
)

// walks go to the end of an image without decoding it. They return io.EOF or
// io.ErrUnexpectedEOF if the file ends first.
var walks = map[string]func(file *io.SectionReader) error{
	"jpeg": walkJPEG, "png": walkPNG, "webp": walkWebP, "bmp": walkBMP, "tiff": walkTIFF,
}

// IsTruncated reports whether a file ends before its image does, or false if its
// format cannot tell. Data after the image, as phones append, does not matter.
func IsTruncated(path, format string) (bool, error) {
	walk, canTell := walks[format]
	_, hasFixedEnding := endings[format]
	if !canTell || (hasFixedEnding && EndsWell(path, format)) {
		return false, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false, text.Cause(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false, text.Cause(err)
	}
	err = walk(io.NewSectionReader(file, 0, info.Size()))
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return true, nil
	}
	return false, text.Cause(err)
}

// walkJPEG steps over each segment, and so over any thumbnail's end marker.
// Among the pixels, a fill byte is followed by 0 or by a marker.
func walkJPEG(file *io.SectionReader) error {
	content := bufio.NewReaderSize(file, 32<<10)
	for {
		marker, err := nextMarker(content)
		if err != nil || marker == endOfImage {
			return err
		}
		if !hasSegment(marker) {
			continue
		}
		var length uint16 // with its own two bytes
		if err := binary.Read(content, binary.BigEndian, &length); err != nil {
			return err
		}
		if _, err := content.Discard(max(int(length)-2, 0)); err != nil {
			return err
		}
	}
}

// nextMarker returns the byte that follows the next run of fill bytes.
func nextMarker(content *bufio.Reader) (byte, error) {
	_, err := content.ReadSlice(fill)
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = content.ReadSlice(fill)
	}
	marker := byte(fill)
	for err == nil && marker == fill {
		marker, err = content.ReadByte()
	}
	return marker, err
}

func walkPNG(file *io.SectionReader) error {
	var start [8]byte // of a chunk: its length and type
	for at := int64(pngSignatureSize); ; {
		if _, err := file.ReadAt(start[:], at); err != nil {
			return err
		}
		at += pngChunkFrame + int64(binary.BigEndian.Uint32(start[:]))
		if string(start[4:]) == "IEND" {
			return requireSize(file, at)
		}
	}
}

func walkWebP(file *io.SectionReader) error {
	var start struct {
		Magic  [4]byte
		Length uint32 // of all that follows
	}
	if err := binary.Read(file, binary.LittleEndian, &start); err != nil {
		return err
	}
	return requireSize(file, int64(binary.Size(start))+int64(start.Length))
}

// walkBMP goes by the rows, since many writers state a wrong size of the file.
func walkBMP(file *io.SectionReader) error {
	const leastHeaderSize = 40 // of the kinds that have these fields
	const uncompressed, bitFields = 0, 3
	var start struct {
		_                    [10]byte
		PixelsAt, HeaderSize uint32
		Width, Height        int32
		_, BitsPerPixel      uint16
		Compression          uint32
	}
	if err := binary.Read(file, binary.LittleEndian, &start); err != nil {
		return nil // an old kind, with a shorter header
	}
	hasPlainRows := start.Compression == uncompressed || start.Compression == bitFields
	if start.HeaderSize < leastHeaderSize || !hasPlainRows {
		return nil
	}
	rowBits := int64(start.Width) * int64(start.BitsPerPixel)
	rowSize := (rowBits + 31) / 32 * 4
	rows := max(int64(start.Height), -int64(start.Height)) // negative if the top comes first
	padding := rowSize - (rowBits+7)/8                     // which the last row may lack
	return requireSize(file, int64(start.PixelsAt)+rows*rowSize-padding)
}

// walkTIFF looks for the end of each strip or tile of the first image.
func walkTIFF(file *io.SectionReader) error {
	const longestList = 1 << 22 // bytes
	var offsets, lengths []int64
	lists := map[string]*[]int64{
		"StripOffsets": &offsets, "StripByteCounts": &lengths,
		"TileOffsets": &offsets, "TileByteCounts": &lengths,
	}
	_, _ = imagemeta.Decode(imagemeta.Options{ // what it cannot read is not judged
		R:               file,
		ImageFormat:     imagemeta.TIFF,
		Sources:         imagemeta.EXIF,
		LimitTagSize:    longestList,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && lists[tag.Tag] != nil },
		HandleTag: func(tag imagemeta.TagInfo) error {
			*lists[tag.Tag] = integersOf(tag.Value)
			return nil
		},
	})
	var end int64
	for i := range min(len(offsets), len(lengths)) {
		end = max(end, offsets[i]+lengths[i])
	}
	return requireSize(file, end)
}

// integersOf goes by a tag's text, since imagemeta gives one number, a list or a string.
func integersOf(value any) (integers []int64) {
	for field := range strings.FieldsSeq(strings.Trim(fmt.Sprint(value), "[]")) {
		integer, _ := strconv.ParseInt(field, 10, 64)
		integers = append(integers, integer)
	}
	return integers
}

func requireSize(file *io.SectionReader, least int64) error {
	if file.Size() < least {
		return io.ErrUnexpectedEOF
	}
	return nil
}
