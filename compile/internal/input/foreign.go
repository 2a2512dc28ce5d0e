package input

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/cocopack/cocopack/internal/packfile"
)

// signatures name the binary files that people pass in place of annotations.
var signatures = []struct {
	offset      int
	magic, what string
}{
	{0, "PK\x03\x04", "a zip archive; unzip it and name the JSON file in it"},
	{0, "PK\x05\x06", "an empty zip archive"},
	{257, "ustar\x00", "a tar archive; unpack it and name the JSON file in it"},
	{257, "ustar  \x00", "a tar archive; unpack it and name the JSON file in it"},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it and name the JSON file in it"},
	{0, "Rar!\x1a\x07", "a RAR archive; unpack it and name the JSON file in it"},
	{0, "BZh", "compressed with bzip2; decompress it, or pipe it in as -"},
	{0, "\xfd7zXZ\x00", "compressed with xz; decompress it, or pipe it in as -"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd; decompress it, or pipe it in as -"},
	{0, "\x89PNG", "a PNG image, not annotations"},
	{0, "\xff\xd8\xff", "a JPEG image, not annotations"},
	{0, "\x80\x02", pickle}, {0, "\x80\x03", pickle}, {0, "\x80\x04", pickle}, {0, "\x80\x05", pickle},
}

const pickle = "a pickle; this version reads JSON only"

func refuseForeign(head []byte) error {
	if packfile.IsPack(head) {
		return errors.New("it is a pack already; `cocopack export` turns it back into JSON")
	}
	for _, s := range signatures {
		if bytes.HasPrefix(head[min(s.offset, len(head)):], []byte(s.magic)) {
			return fmt.Errorf("it is %s", s.what)
		}
	}
	return nil
}

// refuseForeignText names the text files that are certainly not JSON.
func refuseForeignText(head []byte, size int64) error {
	text := bytes.ToLower(bytes.TrimLeft(head, " \t\r\n"))
	switch {
	case len(text) == 0 && int64(len(head)) == size:
		return errors.New("it is empty; if a download or an export made it, run that again")
	case bytes.HasPrefix(text, []byte("version https://git-lfs")):
		return errors.New("it is a Git LFS pointer, not the data; run `git lfs pull`")
	case !bytes.HasPrefix(text, []byte("<")):
		return nil
	}
	for _, tag := range []string{"<!doctype html", "<html", "<head", "<body", "<title", "<h1"} {
		if bytes.Contains(text, []byte(tag)) {
			return errors.New("it is an HTML page, probably an error or login page saved by a download; fetch it again")
		}
	}
	return errors.New("it is XML; this version reads JSON only")
}
