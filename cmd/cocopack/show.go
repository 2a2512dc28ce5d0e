package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/big"
	"os"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/cocopack/cocopack/internal/imagepath"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/picture"
	"github.com/cocopack/cocopack/internal/plain"
	"github.com/cocopack/cocopack/reader"
)

func showCommand() *cli.Command {
	return &cli.Command{
		Name:      "show",
		Usage:     "print one image with its annotations, or draw them",
		ArgsUsage: "PACK|SOURCE ID",
		Description: "ID is an image's id or file name. Where there are no images, it is a record's position or a scene's id.\n\n" +
			"Example: cocopack show val.cpk 139 --images val2017 --png 139.png",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "png", Usage: "draw the boxes, labels, masks and keypoints into `FILE`"},
			&cli.StringFlag{Name: "images", Usage: "with --png, draw over the image's file in `DIR`", DefaultText: "a blank canvas"},
		}, sourceFlags()...),
		Action: show,
	}
}

func show(c *cli.Context) error {
	path, id := c.Args().Get(0), c.Args().Get(1)
	if c.NArg() != 2 {
		return usageError("show takes a pack and an id")
	} else if c.IsSet("images") && !c.IsSet("png") {
		return usageError("--images goes with --png")
	} else if err := cmp.Or(refuseInputAsOutput(c, path, c.String("png")), refuseOtherData(c.String("png"), ".png")); err != nil {
		return err
	}
	return withPack(c, path, func(_ string, data []byte) error {
		pack, err := reader.OpenBytes(data)
		switch {
		case err != nil:
		case pack.Kind() == "coco" || pack.Kind() == "voc":
			err = showSample(c, pack, id)
		case c.IsSet("png"):
			err = fmt.Errorf("only COCO and VOC can be drawn, not %s", pack.Kind())
		default:
			err = showRecord(pack, data, id)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
}

func showRecord(pack *reader.Pack, data []byte, id string) error {
	directory, _ := packfile.Parse(data) // it has just opened
	name := packfile.RecordsTable
	if directory.Table(packfile.ScenesTable) != nil {
		name = packfile.ScenesTable
	} else if len(directory.Tables) == 1 {
		name = directory.Tables[0].Name
	}
	table, err := pack.Table(name)
	if err != nil {
		return fmt.Errorf("it has %s, and no one list of records; try `cocopack export`", plain.Counted(len(directory.Tables), "list"))
	}
	row, err := strconv.Atoi(id)
	if err != nil {
		row = findRow(table, id, "sample_idx")
	}
	if row < 0 || row >= table.Len() {
		return fmt.Errorf("there is no record %s; positions count from 0, and it has %s", plain.Quote(id), plain.Count(table.Len()))
	}
	if err = table.Row(row).WriteJSON(os.Stdout); err == nil {
		_, err = fmt.Println()
	}
	return err
}

// findRow returns the first row that has a text under one of some keys, or -1.
func findRow(table reader.Table, text string, keys ...string) int {
	for _, key := range keys {
		for row := range table.Len() {
			if found, ok := table.Row(row).Get(key).Text(); ok && found == text {
				return row
			}
		}
	}
	return -1
}

// findSample takes an id for a number first, then for text, then for a name.
func findSample(pack *reader.Pack, id string) (reader.Sample, error) {
	ids := []any{id}
	if integer, ok := new(big.Int).SetString(id, 10); ok && integer.String() == id {
		ids = []any{integer, id}
	} else if number, err := strconv.ParseFloat(id, 64); err == nil && !ok {
		ids = []any{id, number}
	}
	for _, candidate := range ids {
		if sample, err := pack.SampleByID(candidate); !errors.Is(err, reader.ErrNotFound) {
			return sample, err
		}
	}
	images, _ := pack.Table(packfile.ImagesTable) // such a pack always has it
	if row := findRow(images, id, "file_name", "stem"); row >= 0 {
		return pack.Sample(row)
	}
	if images.Len() == 0 {
		return reader.Sample{}, errors.New("it has no images")
	}
	return reader.Sample{}, fmt.Errorf("no image has the id or the name %s; the first has the id %s", plain.Quote(id), images.Row(0).Get("id"))
}

// showSample prints JSON that has one record to a line.
func showSample(c *cli.Context, pack *reader.Pack, id string) error {
	sample, err := findSample(pack, id)
	if err == nil && c.IsSet("png") {
		err = drawSample(c, pack, sample)
	}
	if err != nil || c.String("png") == "-" {
		return err
	}
	text, separator := bytes.NewBufferString(`{"image": `), "\n  "
	err = sample.Image().WriteJSON(text)
	text.WriteString(",\n \"annotations\": [")
	for i := range sample.Len() {
		text.WriteString(separator)
		err, separator = errors.Join(err, sample.Annotation(i).WriteJSON(text)), ",\n  "
	}
	if err == nil {
		_, err = fmt.Printf("%s\n]}\n", text)
	}
	return err
}

func drawSample(c *cli.Context, pack *reader.Pack, sample reader.Sample) (err error) {
	var photo image.Image
	if dir := c.String("images"); dir != "" {
		names := imagepath.Names(dir, pack.Kind() == "voc")(sample.Image())
		for _, name := range names {
			if err := refuseInputAsOutput(c, imagepath.Join(dir, name), c.String("png")); err != nil {
				return err
			}
		}
		if photo, err = picture.Photo(dir, names); err != nil {
			return err
		}
		width, height := picture.RecordedSize(sample.Image())
		if size := photo.Bounds().Size(); width > 0 && (width != float64(size.X) || height != float64(size.Y)) {
			say("note: the file is %d x %d, but its record says %v x %v", size.X, size.Y, width, height)
		}
	}
	categories, _ := pack.Table(packfile.CategoriesTable) // empty if missing
	drawn, err := picture.Draw(sample, categories, photo)
	if err != nil {
		return err
	}
	return writeTo(c.Context, c.String("png"), func(w io.Writer) error { return png.Encode(w, drawn) })
}
