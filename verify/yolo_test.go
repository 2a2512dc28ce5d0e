package verify_test

import (
	"bytes"
	"errors"
	goimage "image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/compile"
	"github.com/cocopack/cocopack/internal/test/packtest"
	"github.com/cocopack/cocopack/verify"
)

// files holds contents by path.
type files map[string]string

func encoded(width, height int, encode func(io.Writer, goimage.Image) error) string {
	var file bytes.Buffer
	_ = encode(&file, goimage.NewGray(goimage.Rect(0, 0, width, height))) // a buffer never fails
	return file.String()
}

var (
	aPNG  = encoded(400, 300, png.Encode)
	aJPEG = encoded(400, 300, func(w io.Writer, m goimage.Image) error { return jpeg.Encode(w, m, nil) })
	aGIF  = encoded(400, 300, func(w io.Writer, m goimage.Image) error { return gif.Encode(w, m, nil) })
	// turnedJPEG has the EXIF orientation 6.
	turnedJPEG = aJPEG[:2] + "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01" +
		"\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00" + aJPEG[2:]
)

const (
	aBox       = "0 .5 .5 .2 .2\n"
	aPolygon   = "1 .1 .1 .4 .1 .3 .6\n"
	config     = "train: images\nnames: [ant, bee]\n"
	poseConfig = config + "kpt_shape: [1, 3]\n"
	listConfig = "train: list.txt\nnames: [ant, bee]\n"
)

var faultyYOLO = files{"data.yaml": "train: images\n", "labels/a.txt": aBox + aPolygon + "x\n0 2 2 2 2", "labels/b.txt": ""}

// yoloPack builds a sound dataset with some files added or replaced. The pack lies in its root.
func yoloPack(t testing.TB, changed files) string {
	t.Helper()
	all := files{"data.yaml": config, "images/a.png": aPNG, "labels/a.txt": aBox}
	maps.Copy(all, changed)
	root := t.TempDir()
	for name, content := range all {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	pack := filepath.Join(root, "out.cpk")
	if _, err := compile.Build(t.Context(), []string{filepath.Join(root, "data.yaml")}, pack, compile.Options{}); err != nil {
		t.Fatal(err)
	}
	return pack
}

func findings(t *testing.T, pack string, withImages bool) string {
	t.Helper()
	var options verify.Options
	if withImages {
		options.Images = filepath.Dir(pack)
	}
	report, err := verify.File(t.Context(), pack, options)
	if err != nil {
		t.Fatal(err)
	}
	return lines(report)
}

func label(content string) files { return files{"labels/a.txt": content} }

func TestSoundYOLO(t *testing.T) {
	for name, changed := range map[string]files{
		"boxes":             label("\ufeff1.0 .5 .5 1 1.0004\r\n\r\n" + aBox + "1 .5 .5 .2 .2"),
		"polygons":          label(aPolygon + "0 .1 .1 .2 .1 .2 .2 .1 .2"),
		"keypoints":         {"data.yaml": poseConfig, "labels/a.txt": "0 .5 .5 .2 .2 .5 .5 2\n1 .5 .5 .2 .2 0 0 0"},
		"backgrounds":       {"images/b.png": aPNG, "images/c.png": aPNG, "labels/c.txt": ""},
		"a turned image":    {"images/b.jpg": turnedJPEG, "labels/b.txt": aBox},
		"a JPEG's appendix": {"images/b.jpg": aJPEG + "more"},
		"a copy of a label": {"images/a.txt": aBox},
		"a list":            {"data.yaml": listConfig, "list.txt": "./images/a.png"},
	} {
		if got := findings(t, yoloPack(t, changed), true); got != "" {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

// Each fault is one finding, whether or not the images are checked too.
func TestEachFaultOfYOLO(t *testing.T) {
	const line = " annotations[0] 1: labels/a.txt, line 1: "
	const skips = "; Ultralytics skips the image"
	for _, c := range []struct {
		changed files
		want    string
	}{
		{label(aBox + "\n0 .5 .5 .2 x"), `error bad-line annotations[1] 2: labels/a.txt, line 3: "x" is not a number that a label can hold`},
		{label("\xc3\xa8\xc3 .5 .5 .2 .2"), "error bad-line" + line + `"è\xc3" is not a number that a label can hold`},
		{files{"images/a.jpg": aJPEG, "labels/a.txt": "x"}, "error bad-line" + line + `"x" is not a number that a label can hold`},
		{label("2 .5 .5 .2 .2"), "error undeclared-class" + line + "class 2 has no name, since the dataset's classes end at 1" + skips},
		{label("-1 .5 .5 .2 .2"), "error undeclared-class" + line + "its class is -1, and classes count from 0" + skips},
		{label("0 200 150 20 20"), "error out-of-range" + line + "its x is 200" + skips},
		{label("0 -.1 0 1 0 1 1"), "error out-of-range" + line + "its extent's width is 1.1" + skips},
		{files{"data.yaml": poseConfig, "labels/a.txt": "0 .5 .5 .2 .2 -1 -1 0"}, "error out-of-range" + line + "its keypoint 1 has -1" + skips},
		{label("0 .5 .5 .2 -.001"), "error negative-box" + line + "its height is -0.001" + skips},
		{files{"images/a.png": ""}, "error unreadable-image images[0] 1: images/a.png: it is empty" + skips},
		{files{"data.yaml": listConfig, "list.txt": "./images/a.png\n./images/b.png", "labels/b.txt": aBox},
			"error missing-image images[1] 2: images/b.png: it is listed, and there is no such file" + skips},

		{label("0 .5 .5 0 .5"), "warning empty-box" + line + "bbox is [200.0,75.0,0.0,150.0]"},
		{label("0 1 .5 .5 .5"), "warning box-outside-image" + line + "bbox is [300.0,75.0,200.0,150.0] in an image of 400 x 300"},
		{label("0 0 0 .5 0 1 0"), "warning bad-polygon" + line + "segmentation[0] is flat, with all its points on one line: [0.0,0.0,200.0,0.0,400.0,0.0]"},
		{files{"images/b.avif": "\x00\x00\x00\x1cftypavif", "labels/b.txt": aBox},
			`warning unknown-image-size images[1] 2: images/b.avif: the size of this kind of "heif" is not read, so its annotations have no pixels`},
		{files{"data.yaml": "train: images\nnc: 2", "labels/a.txt": "\n" + aBox + "0 .5 .5 .2 .3"},
			"warning unnamed-class categories[0] 0: labels/a.txt, line 2: this is the first line of class 0\n" +
				"warning unnamed-class categories[1] 1: no line has class 1"},
		{label(""), "warning no-annotations : there is no label with a line for its 1 image"},
		{label(aBox + "\n0.0 0.5 0.5 0.2 0.2"), "warning repeated-annotation annotations[1] 2: labels/a.txt, line 3: annotations[0] is the same object"},
		{label("0 .00125 .00125 .00125 .00125"),
			"warning normalized-boxes" + line + "its box is [0.25,0.1875,0.5,0.375] in pixels, so it seems to have been divided by the image's size twice"},
		{files{"data.yaml": "train: images\nnames: [ant, ant]"},
			`warning repeated-category-name categories[1] 1: it is "ant", and categories[0] is "ant"; this one has no annotations, like the parent category that Roboflow adds`},
		{files{"labels/b.txt": aBox}, "warning label-without-image : labels/b.txt"},
		{files{"images/b.png": aPNG, "images/b.txt": aBox},
			"warning misplaced-label images[1] 2: images/b.png: its label is images/b.txt, where Ultralytics does not look"},
		{label(aPolygon + aBox), "warning boxes-and-polygons images[0] 1: labels/a.txt: line 2 is a box, and line 1 a polygon" + skips},
		{files{"images/b.png": aPNG, "labels/b.txt": aPolygon},
			"warning boxes-and-polygons : labels/a.txt has boxes, and labels/b.txt polygons; Ultralytics then trains on boxes only"},
		{files{"images/a.png": encoded(9, 30, png.Encode)}, "warning skipped-image images[0] 1: images/a.png: it is 9 x 30, and each side needs 10 pixels"},
		{files{"images/a.png": aGIF}, `warning skipped-image images[0] 1: images/a.png: its real format is "gif"`},
		{files{"images/b.jfif": aJPEG}, "warning skipped-image images[1] 2: images/b.jfif: its extension is not one that Ultralytics looks for"},
		{label("0,.5,.5,.2,.2"), "warning skipped-image images[0] 1: labels/a.txt: it has commas between its values"},
		{files{"labels/a.txt": "\xff\xfe\n\x00", "images/b.png": aPNG, "labels/b.txt": aBox}, "warning skipped-image images[0] 1: labels/a.txt: it is not UTF-8"},
		{label(aBox + "0 .5 .5 .2 .3 93"), "warning skipped-image images[0] 1: labels/a.txt, line 2: a score follows the box"},
		{files{"data.yaml": poseConfig}, "warning skipped-image images[0] 1: labels/a.txt, line 1: it lacks the 7 numbers after the class that kpt_shape implies"},
		{files{"data.yaml": listConfig, "list.txt": "data/images/a.png"},
			"warning loose-path images[0] 1: images/a.png: line 1 of its list is neither its absolute path, nor ./ and its path from the list"},
		{files{"data.yaml": listConfig, "list.txt": "./images/a.png\n./images/a.png"},
			"warning image-listed-twice images[1] 2: images/a.png: it is in the dataset already"},
	} {
		pack := yoloPack(t, c.changed)
		for _, withImages := range []bool{false, true} {
			if got := findings(t, pack, withImages); got != c.want {
				t.Errorf("with images: %t\n got %s\nwant %s", withImages, got, c.want)
			}
		}
	}
}

func TestYOLOsImagesAreCheckedPastTheirHeaders(t *testing.T) {
	const lastChunk = 12 // bytes
	flipped := []byte(aPNG)
	flipped[len(flipped)-lastChunk-1] ^= 1
	const truncated = `warning truncated-image images[0] 1: "images/a.png" ends before its image does; Ultralytics skips the image`
	for content, want := range map[string]string{
		aPNG[:len(aPNG)-lastChunk]: truncated,
		aJPEG[:len(aJPEG)-100]:     truncated,
		string(flipped):            `error unreadable-image images[0] 1: "images/a.png": its chunk "IDAT" is damaged`,
	} {
		pack := yoloPack(t, files{"images/a.png": content})
		if got := findings(t, pack, true); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAYOLOImageThatChangedHasTheWrongSize(t *testing.T) {
	pack := yoloPack(t, files{"images/a.png": aJPEG})
	if err := os.Rename(packtest.Write(t, "turned", turnedJPEG), filepath.Join(filepath.Dir(pack), "images/a.png")); err != nil {
		t.Fatal(err)
	}
	if got := findings(t, pack, true); !strings.HasSuffix(got, "is 300 x 400, but its record says 400 x 300") {
		t.Errorf("got %s", got)
	}
}
