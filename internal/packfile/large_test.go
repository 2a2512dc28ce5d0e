package packfile_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/reader"
	"github.com/cocopack/cocopack/schema"
)

// The file is sparse: one string of 5 GB of zeros, then "end", then numbers.
func TestOffsetsPastFourGiB(t *testing.T) {
	const long = 5_000_000_000
	text := &packfile.Column{
		Kind: schema.ColumnKindString, Name: "text", Count: 2,
		Offsets: packfile.NewBuffer(packfile.PositionElement(long+3), 3), Values: packfile.NewBuffer(schema.ElementUint8, long+3),
	}
	number := &packfile.Column{Kind: schema.ColumnKindInteger, Name: "n", Count: 2, Values: packfile.NewBuffer(schema.ElementInt16, 2)}
	d := &packfile.Directory{
		Version:  packfile.Version,
		Document: &packfile.Column{Kind: schema.ColumnKindList, Count: 1, Children: []*packfile.Column{{}}},
		Tables: []packfile.Table{{Name: "records", Items: &packfile.Column{
			Kind: schema.ColumnKindRecord, Count: 2, Children: []*packfile.Column{text, number},
		}}},
	}
	d.Layout()
	text.Offsets.SetInts(func(i int) int64 { return []int64{0, long, long + 3}[i] })
	number.Values.SetInts(func(i int) int64 { return int64(-300 * i) })

	path, head := filepath.Join(t.TempDir(), "large.cpk"), d.Encode()
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for offset, data := range map[int64][]byte{
		0: head, text.Offsets.Offset: text.Offsets.Data, text.Values.Offset + long: []byte("end"), number.Values.Offset: number.Values.Data,
	} {
		if _, err := file.WriteAt(data, offset); err != nil {
			t.Fatal(err)
		}
	}

	pack, err := reader.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer pack.Close()
	if got := pack.Document().Index(1).String(); got != `{"text":"end","n":-300}` {
		t.Errorf("got %s", got)
	}
	// Only the first buffer is within reach of a FlatBuffers offset.
	var buffer schema.Buffer
	for i, want := range []bool{true, false, false} {
		schema.GetRootAsPack(head, 0).Buffers(&buffer, i)
		table := buffer.Table()
		if has := table.Offset(12) != 0; has != want {
			t.Errorf("buffer %d has data: %v", i, has)
		}
		if prefix := d.Buffers[i].Prefix(); (binary.LittleEndian.Uint32(prefix[:]) != 0) != want {
			t.Errorf("buffer %d has the prefix %v", i, prefix)
		}
	}
}
