package reader_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cocopack/cocopack/compile"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/test/allocated"
	"github.com/cocopack/cocopack/internal/test/packtest"
	"github.com/cocopack/cocopack/reader"
)

// joined returns count texts, with commas between and a bracket on each side.
func joined(brackets string, count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return brackets[:1] + strings.Join(items, ",") + brackets[1:]
}

// author makes random sources that are spelled as an export is, so that each is its own answer.
type author struct{ *rand.Rand }

func (a author) oneOf(texts ...string) string { return texts[a.IntN(len(texts))] }

// length is mostly small, and now and then far larger than its neighbours'.
func (a author) length() int {
	if a.IntN(40) == 0 {
		return a.IntN(400)
	}
	return a.IntN(5)
}

func (a author) decimal(below int) string {
	return fmt.Sprintf("%d.%s", a.IntN(below), a.oneOf("0", "5", "25", "07", "99"))
}

func (a author) scalar() string {
	return a.oneOf("null", "true", "false", "NaN", "-0.0", "1e-07", "0.30000000000000004", "-123456789012345678901234567890",
		fmt.Sprint(a.Int64()), fmt.Sprint(-a.IntN(100)), a.decimal(20_000),
		`"`+strings.Repeat(a.oneOf("plain ", `\"`, `\\`, `\n`, `\u0009`, `\u00e9`, `\ud83d\ude00`, `\udc80`), a.length())+`"`)
}

func (a author) value(depth int) string {
	switch kind := a.IntN(4); {
	case depth > 0 && kind == 0:
		return joined("[]", a.length(), func(int) string { return a.value(depth - 1) })
	case depth > 0 && kind == 1:
		return joined("{}", a.length(), func(i int) string { return fmt.Sprintf(`"k%d":%s`, i, a.value(depth-1)) })
	}
	return a.scalar()
}

// coco has annotations in no order, some of no image, with fields that are rare, common and everywhere.
func (a author) coco(otherKeys int) string {
	below := []int{600, 70_000}[a.IntN(2)] // for 16 and 32 bits
	polygon := func(int) string { return joined("[]", a.length(), func(int) string { return a.decimal(below) }) }
	annotations := joined("[]", 600, func(i int) string {
		box := joined("[]", 4, func(int) string { return a.oneOf(a.decimal(600), fmt.Sprint(a.IntN(600))) })
		record := fmt.Sprintf(`{"image_id":%d,"bbox":%s`, a.IntN(45), box)
		if i == 0 || a.IntN(10) > 0 { // the first has every key, which fixes their order
			mask := joined("[]", a.IntN(3), polygon)
			record += `,"segmentation":` + a.oneOf(mask, mask, mask, mask, `{"counts":[1,70000]}`)
		}
		if i == 0 || a.IntN(10) == 0 {
			record += `,"r\u00e4re":` + a.value(2)
		}
		return record + "}"
	})
	images := joined("[]", 40, func(i int) string { return fmt.Sprintf(`{"id":%d}`, i) })
	return joined("{}", otherKeys+1, func(i int) string {
		if i == otherKeys/2 {
			return `"annotations":` + annotations + `,"images":` + images
		}
		return fmt.Sprintf(`"key%d":%s`, i, a.value(1))
	})
}

// checkExport compares the writer with want, by itself and with batches of many sizes.
func checkExport(t *testing.T, pack *reader.Pack, want string) {
	t.Helper()
	var alone strings.Builder
	if err := pack.Document().WriteJSON(&alone); err != nil || alone.String() != want {
		t.Fatalf("WriteJSON differs, with the error %v", err)
	}
	var exports sync.WaitGroup
	for _, size := range []int{1, 16, 300, 5000} {
		exports.Go(func() {
			var got strings.Builder
			if err := pack.ExportInBatches(&got, 3, size); err != nil || got.String() != want+"\n" {
				t.Errorf("the export in batches of %d bytes differs, with the error %v", size, err)
			}
		})
	}
	exports.Wait()
}

func TestAnExportIsItsSource(t *testing.T) {
	for seed := range uint64(6) {
		a := author{rand.New(rand.NewPCG(seed, 0))}
		for name, source := range map[string]string{
			"coco":           a.coco(2),
			"coco in a map":  a.coco(600),
			"list":           joined("[]", 500, func(int) string { return a.value(2) }),
			"one big record": `[{"a":` + joined("[]", 2000, func(int) string { return a.decimal(600) }) + "}]",
		} {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) { checkExport(t, compiled(t, source), source) })
		}
	}
}

// pickledArray returns the pickle of a numpy array of int32 that stores 0, 1, 2 and so on.
func pickledArray(isFortran bool, rows, columns int) []byte {
	le := binary.LittleEndian
	file := []byte("\x80\x03cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85C\x01b\x87R(K\x01")
	file = le.AppendUint32(append(file, 'J'), uint32(rows))
	file = le.AppendUint32(append(file, 'J'), uint32(columns))
	file = append(file, "\x86cnumpy\ndtype\nX\x02\x00\x00\x00i4\x89\x88\x87R"...)
	file = append(file, "(K\x03X\x01\x00\x00\x00<NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb"...)
	file = append(file, map[bool]byte{true: 0x88, false: 0x89}[isFortran])
	file = le.AppendUint32(append(file, 'B'), uint32(4*rows*columns))
	for i := range rows * columns {
		file = le.AppendUint32(file, uint32(i))
	}
	return append(file, "tb."...)
}

func compiledPickle(t *testing.T, content []byte) *reader.Pack {
	t.Helper()
	path := packtest.Write(t, "source.pkl", content)
	if _, err := compile.Build(t.Context(), []string{path}, path+".cpk", compile.Options{}); err != nil {
		t.Fatal(err)
	}
	return open(t, path+".cpk")
}

func TestArraysAreExportedInCOrder(t *testing.T) {
	const rows, columns = 50, 70
	for isFortran, steps := range map[bool][2]int{false: {columns, 1}, true: {1, rows}} {
		want := joined("[]", rows, func(row int) string {
			return joined("[]", columns, func(column int) string { return fmt.Sprint(row*steps[0] + column*steps[1]) })
		})
		checkExport(t, compiledPickle(t, pickledArray(isFortran, rows, columns)), want)
	}
}

func TestTheFirstValueWithoutJSONIsNamed(t *testing.T) {
	// A pickled dict of 200 integer keys, with other members before two of them.
	pickled := func(at100, at150 string) []byte {
		file := []byte("\x80\x03}(")
		for i := range 200 {
			file = append(file, map[int]string{100: at100, 150: at150}[i]...)
			file = append(file, 'K', byte(i), 'N')
		}
		return append(file, "u."...)
	}
	const clash, withBytes = "X\x01\x00\x00\x007N", "X\x01\x00\x00\x00bC\x01x" // "7": None and "b": b"x"
	for want, file := range map[string][]byte{
		`the value holds two keys that are both written "7"`: pickled(clash, withBytes),
		"b holds bytes": pickled(withBytes, clash),
	} {
		for _, threads := range []int{1, 3} {
			err := compiledPickle(t, file).ExportInBatches(io.Discard, threads, 30)
			if !strings.HasPrefix(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

// failing is a writer that takes a number of writes.
type failing struct{ left int }

var errFull = errors.New("full")

func (f *failing) Write(data []byte) (int, error) {
	f.left--
	if f.left < 0 {
		return 0, errFull
	}
	return len(data), nil
}

func TestAnExportEndsAtTheFirstFailedWrite(t *testing.T) {
	pack := compiled(t, author{rand.New(rand.NewPCG(1, 0))}.coco(2))
	for writes := range 20 {
		out := failing{left: writes}
		if err := pack.ExportInBatches(&out, 3, 300); !errors.Is(err, errFull) || out.left != -1 {
			t.Errorf("after %d writes: got %v, and %d calls that failed", writes, err, -out.left)
		}
	}
}

func TestBatchesMakeTheSameOfDamage(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	sound := packtest.Bytes(t, author{random}.coco(2))
	failures := 0
	for range 200 {
		data := slices.Clone(sound)
		dir, _ := packfile.Parse(data)
		if buffer := dir.Buffers[random.IntN(len(dir.Buffers))].Data; len(buffer) > 0 {
			buffer[random.IntN(len(buffer))] = byte(random.Uint32())
		}
		pack, err := reader.OpenBytes(data)
		if err != nil {
			continue
		}
		var want, got bytes.Buffer
		wantErr := pack.Export(&want, 1)
		gotErr := pack.ExportInBatches(&got, 3, 300)
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || (wantErr == nil && got.String() != want.String()) {
			t.Fatalf("got %d bytes and %v, want %d and %v", got.Len(), gotErr, want.Len(), wantErr)
		}
		if errors.Is(wantErr, reader.ErrDamaged) {
			failures++
		}
	}
	if failures == 0 {
		t.Error("no damage was met")
	}
}

func TestAnExportTakesLittleMemoryWhateverItsShape(t *testing.T) {
	const count = 200_000
	repeated := func(item string) string { return joined("[]", count, func(int) string { return item }) }
	members := func(first string) string {
		return "{" + first + joined("{}", count, func(i int) string { return fmt.Sprintf(`"k%d":1`, i) })[1:]
	}
	long := strings.Repeat(`abcdef\u00e9`, count)
	for name, pack := range map[string]*reader.Pack{
		"a huge string":    compiled(t, `["`+long+`"]`),
		"a huge key":       compiled(t, members(`"`+long+`":1,`)),
		"a huge integer":   compiled(t, "["+strings.Repeat("123456789", count)+"]"),
		"an odd key":       compiled(t, members(`"\udc80":1,`)),
		"nulls":            compiled(t, `{"a":{"b":`+repeated("null")+"}}"),
		"one huge record":  compiled(t, strings.TrimSuffix(repeated("[1.5]"), "]")+","+repeated("123.25")+",[],[]]"),
		"a big flat array": compiledPickle(t, pickledArray(false, 1, count)),
	} {
		var err error
		used := allocated.By(func() { err = pack.ExportInBatches(io.Discard, 2, 4096) })
		if err != nil || used > 900_000 {
			t.Errorf("%s took %d bytes, with the error %v", name, used, err)
		}
	}
}
