package images

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bep/imagemeta"
	"golang.org/x/image/bmp"

	"github.com/cocopack/cocopack/internal/text"
)

// Header is what an image's first bytes say.
type Header struct {
	// Width and Height are as stored. They are 0 for a variant of a known
	// format whose header cannot be read here.
	Width, Height int
	// Turned means that EXIF says to show the image turned by a quarter.
	Turned bool
	// Orientation is EXIF's, from 1 to 8, or 0 if there is none.
	Orientation int
	// Format goes by the content, such as "jpeg". It may be known where the rest is damaged.
	Format string
}

// Upright returns the size as the image is shown.
func (h Header) Upright() (width, height int) {
	if h.Turned {
		return h.Height, h.Width
	}
	return h.Width, h.Height
}

type signature struct {
	offset int
	magic  string
	format string
}

var signatures = []signature{
	{0, "\xff\xd8\xff", "jpeg"},
	{0, "\x89PNG\r\n\x1a\n", "png"},
	{0, "GIF8", "gif"},
	{0, "II*\x00", "tiff"}, {0, "MM\x00*", "tiff"},
	{8, "WEBP", "webp"},
	{0, "BM", "bmp"},
}

var decoders = map[string]imagemeta.ImageFormat{
	"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "gif": imagemeta.GIF, "tiff": imagemeta.TIFF, "webp": imagemeta.WebP,
}

// unmeasured are the formats whose size is not read here.
var unmeasured = []signature{
	{0, "II+\x00", "tiff"}, {0, "MM\x00+", "tiff"}, // BigTIFF
	{0, "\x00\x00\x00\x0cjP  ", "jpeg2000"}, {0, "\xff\x4f\xff\x51", "jpeg2000"},
	{0, "\x00\x00\x00\x0cJXL ", "jpegxl"}, {0, "\xff\x0a", "jpegxl"},
	{0, "P1", "netpbm"}, {0, "P2", "netpbm"}, {0, "P3", "netpbm"}, {0, "P4", "netpbm"},
	{0, "P5", "netpbm"}, {0, "P6", "netpbm"}, {0, "Pf", "netpbm"}, {0, "PF", "netpbm"},
	{0, "\x0a\x05\x01", "pcx"},
	{4, "ftyp", "heif"}, // AVIF too; loaders disagree on their rotation
}

// ReadHeader returns the header of the image at path. Its errors do not repeat the path.
func ReadHeader(path string) (Header, error) {
	file, err := openBlocks(path)
	if err != nil {
		return Header{}, err
	}
	defer file.close()

	head := make([]byte, 32)
	n, err := file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return Header{}, text.Cause(err)
	}
	head = head[:n]
	if format := formatOf(head, signatures); format != "" {
		header, err := measure(file, format)
		header.Format = format
		return header, cmp.Or(file.failure, err)
	}
	if format := formatOf(head, unmeasured); format != "" {
		return Header{Format: format}, nil
	}
	switch {
	case len(head) == 0:
		return Header{}, errors.New("it is empty")
	case strings.EqualFold(filepath.Ext(path), ".tga"): // which has no signature
		return Header{Format: "tga"}, nil
	case hasAt(head, 0, "version https://git-lfs"):
		return Header{}, errors.New("it is a Git LFS pointer; run `git lfs pull`")
	}
	return Header{}, fmt.Errorf("it is no image; it starts with %s", text.Quote(string(head[:min(n, 16)])))
}

// formatOf returns "" if a file starts with none of the signatures.
func formatOf(head []byte, among []signature) string {
	for _, s := range among {
		if hasAt(head, s.offset, s.magic) {
			return s.format
		}
	}
	return ""
}

func hasAt(head []byte, offset int, magic string) bool {
	return offset <= len(head) && bytes.HasPrefix(head[offset:], []byte(magic))
}

func measure(file *blocks, name string) (Header, error) {
	if name == "bmp" {
		return decodeBMP(file.fromStart())
	}
	format := decoders[name]
	if format == imagemeta.WebP {
		file.findSize()
	}
	var header Header
	mayHaveEXIF := true
	if format == imagemeta.JPEG {
		header, mayHaveEXIF = scanJPEG(file)
	} else {
		result, _ := imagemeta.Decode(imagemeta.Options{R: file.fromStart(), ImageFormat: format, Sources: imagemeta.CONFIG})
		header = Header{Width: result.ImageConfig.Width, Height: result.ImageConfig.Height}
	}
	if header.Width <= 0 || header.Height <= 0 {
		return Header{}, fmt.Errorf("its %v header is damaged or cut short", format)
	}
	if !mayHaveEXIF {
		return header, nil
	}
	metadata := file.fromStart()
	if format == imagemeta.PNG {
		metadata = beforePixels(metadata)
	}
	header.Orientation = readOrientation(metadata, format)
	header.Turned = header.Orientation >= firstQuarterTurn
	return header, nil
}

// The sizes of a PNG's parts, in bytes.
const (
	pngSignatureSize = 8
	pngChunkFrame    = 12 // length, type and checksum
)

// beforePixels returns the start of a PNG, where its EXIF belongs. A search of
// the rest would visit every few kilobytes of the file.
func beforePixels(png *io.SectionReader) *io.SectionReader {
	var start [8]byte // of a chunk: its length and type
	at := int64(pngSignatureSize)
	for {
		_, err := png.ReadAt(start[:], at)
		if err != nil || string(start[4:]) == "IDAT" {
			return io.NewSectionReader(png, 0, at)
		}
		at += pngChunkFrame + int64(binary.BigEndian.Uint32(start[:]))
	}
}

// firstQuarterTurn is the first of the orientations that swap an image's sides.
const firstQuarterTurn = 5

// readOrientation reads in a pass of its own and ignores errors, since
// loaders forgive broken EXIF.
func readOrientation(file io.ReadSeeker, format imagemeta.ImageFormat) (orientation int) {
	known := []string{"1", "2", "3", "4", "5", "6", "7", "8"} // as text, since writers store them in several types
	_, _ = imagemeta.Decode(imagemeta.Options{
		R:               file,
		ImageFormat:     format,
		Sources:         imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			orientation = 1 + slices.Index(known, fmt.Sprint(tag.Value))
			return imagemeta.ErrStopWalking
		},
	})
	return orientation
}

func decodeBMP(file io.Reader) (Header, error) {
	config, err := bmp.DecodeConfig(file)
	if err != nil && !errors.Is(err, bmp.ErrUnsupported) {
		return Header{}, errors.New("its BMP header is damaged or cut short")
	}
	return Header{Width: config.Width, Height: config.Height}, nil
}
