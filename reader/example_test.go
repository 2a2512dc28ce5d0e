package reader_test

import (
	"fmt"
	"log"

	"github.com/cocopack/cocopack/reader"
)

func Example() {
	pack, err := reader.Open("../testdata/shapes.v1.cpk")
	if err != nil {
		log.Fatal(err)
	}
	defer pack.Close()

	for i := range pack.Len() {
		sample, _ := pack.Sample(i)
		name, _ := sample.Image().Get("file_name").Text()
		boxes, _ := sample.Boxes() // these point into the file
		labels, _ := sample.CategoryIDs()
		fmt.Println(name, boxes, labels)
	}
	// Output:
	// kitchen.jpg [[10.5 20.25 30 40] [100 120 50.5 60.5]] [1 2]
	// street.jpg [[0 0 2 3]] [2]
	// empty.jpg [] []
}

func ExamplePack_SampleByID() {
	pack, err := reader.Open("../testdata/shapes.v1.cpk")
	if err != nil {
		log.Fatal(err)
	}
	defer pack.Close()

	sample, _ := pack.SampleByID(3)
	fmt.Println(sample.Annotation(0).Get("segmentation"))
	_, err = pack.SampleByID("3")
	fmt.Println(err)
	// Output:
	// {"counts":[1,4,7],"size":[3,4]}
	// image id "3": not found
}

func ExamplePack_Table() {
	pack, err := reader.Open("../testdata/shapes.v1.cpk")
	if err != nil {
		log.Fatal(err)
	}
	defer pack.Close()

	categories, _ := pack.Table("categories")
	first, _ := categories.Row(0).Decode()
	images, _ := pack.Table("images")
	widths, _ := images.Ints("width")
	fmt.Println(first, widths, pack.Document().Get("info").Get("year"))
	// Output: map[id:1 name:cup] [640 4 500] 2026
}
