package packfile

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/zeebo/xxh3"

	"github.com/cocopack/cocopack/schema"
)

// dataSlot is the vtable slot of Buffer.data, the fifth field.
const dataSlot = 4 + 2*4

// Layout lists the buffers of the columns and the index, gives each its
// offset, and sets the length of the file.
func (d *Directory) Layout() {
	values := 0
	for column := range d.Columns() {
		d.Buffers = append(d.Buffers, column.Buffers()...)
		values += column.Count
	}
	if d.Index != nil {
		d.Buffers = append(d.Buffers, d.Index.Buffers()...)
	}
	if d.Keys != nil {
		d.Buffers = append(d.Buffers, d.Keys.Buffers()...)
	}
	d.Buffers = slices.DeleteFunc(d.Buffers, func(b *Buffer) bool { return b == nil })

	// The directory's size depends on which buffers have a data field, and on
	// nothing else that is still unknown.
	room, end := 0, int64(0)
	for size := len(d.build()); size > room; size = len(d.build()) {
		room, end = size, int64(size+CRCSize)
		for _, buffer := range d.Buffers {
			buffer.Offset = align(end + PrefixSize)
			end = buffer.Offset + buffer.Length
		}
	}
	d.FileLength = max(end, int64(values+valuesPerByte-1)/valuesPerByte)
}

func align(offset int64) int64 { return (offset + Alignment - 1) / Alignment * Alignment }

// Prefix returns the bytes that stand right before the buffer in the file.
func (b *Buffer) Prefix() (prefix [PrefixSize]byte) {
	if b.reachable() {
		binary.LittleEndian.PutUint32(prefix[:], uint32(b.Length))
	}
	return prefix
}

// reachable reports whether a FlatBuffers offset can refer to the buffer.
func (b *Buffer) reachable() bool { return b.Offset+b.Length <= flatBufferLimit }

// Encode returns the start of the file: the directory and its CRC-32. Call it
// after Layout, once the buffers have their checksums.
func (d *Directory) Encode() []byte {
	encoded := d.build()
	root := schema.GetRootAsPack(encoded, 0)
	root.MutateDirectoryLength(uint32(len(encoded)))

	// Turn each data field from its empty stand-in to the streamed bytes.
	var stored schema.Buffer
	for i, buffer := range d.Buffers {
		if root.Buffers(&stored, i); buffer.reachable() {
			table := stored.Table()
			field := table.Pos + flatbuffers.UOffsetT(table.Offset(dataSlot))
			table.MutateUint32(field, uint32(buffer.Offset-PrefixSize)-uint32(field))
		}
	}
	d.Length, d.ContentID = len(encoded), xxh3.Hash128(encoded).Bytes()
	copy(root.ContentIdBytes(), d.ContentID[:])
	return binary.LittleEndian.AppendUint32(encoded, crc32.ChecksumIEEE(encoded))
}

type encoder struct {
	*flatbuffers.Builder
	columns map[*Column]uint32
	buffers map[*Buffer]int32
}

func (d *Directory) build() []byte {
	e := encoder{flatbuffers.NewBuilder(4096), map[*Column]uint32{}, map[*Buffer]int32{nil: -1}}
	columns := slices.Collect(d.Columns())
	named := map[*Column]bool{}
	for i, column := range columns {
		e.columns[column] = uint32(i)
		for _, child := range column.Children {
			named[child] = column.Kind == schema.ColumnKindRecord
		}
	}
	for i, buffer := range d.Buffers {
		e.buffers[buffer] = int32(i)
	}

	bufferVector := tables(e, d.Buffers, e.buffer)
	var keys, options flatbuffers.UOffsetT
	if len(d.Options) > 0 {
		options = tables(e, d.Options, e.option)
	}
	if d.Keys != nil {
		keys = e.lookup(*d.Keys)
	}
	index := e.index(d.Index)
	tableVector := tables(e, d.Tables, e.table)
	columnVector := tables(e, columns, func(c *Column) flatbuffers.UOffsetT { return e.column(c, named[c]) })
	contentID := e.CreateByteVector(make([]byte, len(d.ContentID)))
	sourceDigest := e.CreateByteVector(d.SourceDigest[:])

	b := e.Builder
	schema.PackStart(b)
	schema.PackAddFileLength(b, 1) // 1 holds a place that 0 would not get
	schema.PackAddOptions(b, options)
	schema.PackAddKeys(b, keys)
	schema.PackAddBuffers(b, bufferVector)
	schema.PackAddIndex(b, index)
	schema.PackAddTables(b, tableVector)
	schema.PackAddColumns(b, columnVector)
	schema.PackAddContentId(b, contentID)
	schema.PackAddSourceDigest(b, sourceDigest)
	schema.PackAddDirectoryLength(b, 1)
	schema.PackAddVersion(b, d.Version)
	schema.PackAddKind(b, d.Kind)
	schema.FinishPackBuffer(b, schema.PackEnd(b))
	encoded := b.FinishedBytes()
	schema.GetRootAsPack(encoded, 0).MutateFileLength(uint64(d.FileLength))
	return encoded
}

// tables writes a vector of tables. The builder works back to front.
func tables[T any](e encoder, items []T, write func(T) flatbuffers.UOffsetT) flatbuffers.UOffsetT {
	offsets := make([]flatbuffers.UOffsetT, len(items))
	for i, item := range slices.Backward(items) {
		offsets[i] = write(item)
	}
	return e.CreateVectorOfTables(offsets)
}

func (e encoder) buffer(buffer *Buffer) flatbuffers.UOffsetT {
	b := e.Builder
	var data flatbuffers.UOffsetT
	if buffer.reachable() {
		data = b.CreateByteVector(nil)
	}
	schema.BufferStart(b)
	// The Add functions would leave out zeros, and so vary the size.
	for slot, value := range []uint64{uint64(buffer.Offset), uint64(buffer.Length), buffer.Checksum} {
		b.PrependUint64(value)
		b.Slot(1 + slot)
	}
	schema.BufferAddData(b, data)
	b.PrependByte(byte(buffer.Element))
	b.Slot(0)
	return schema.BufferEnd(b)
}

func (e encoder) column(c *Column, named bool) flatbuffers.UOffsetT {
	b := e.Builder
	var name, children flatbuffers.UOffsetT
	if named {
		name = b.CreateString(c.Name)
	}
	if len(c.Children) > 0 {
		schema.ColumnStartChildrenVector(b, len(c.Children))
		for _, child := range slices.Backward(c.Children) {
			b.PrependUint32(e.columns[child])
		}
		children = b.EndVector(len(c.Children))
	}
	schema.ColumnStart(b)
	schema.ColumnAddWidth(b, uint64(c.Width))
	schema.ColumnAddCount(b, uint64(c.Count))
	schema.ColumnAddChildren(b, children)
	schema.ColumnAddIntegers(b, e.buffers[c.Integers])
	schema.ColumnAddValues(b, e.buffers[c.Values])
	schema.ColumnAddOffsets(b, e.buffers[c.Offsets])
	schema.ColumnAddRows(b, e.buffers[c.Rows])
	schema.ColumnAddName(b, name)
	schema.ColumnAddDecimals(b, c.Decimals)
	schema.ColumnAddKind(b, c.Kind)
	return schema.ColumnEnd(b)
}

func (e encoder) table(table Table) flatbuffers.UOffsetT {
	name := e.CreateString(table.Name)
	schema.TableStart(e.Builder)
	schema.TableAddColumn(e.Builder, e.columns[table.Items])
	schema.TableAddName(e.Builder, name)
	schema.TableAddSide(e.Builder, table.Side)
	return schema.TableEnd(e.Builder)
}

func (e encoder) option(option Option) flatbuffers.UOffsetT {
	value, name := e.CreateString(option.Value), e.CreateString(option.Name)
	schema.OptionStart(e.Builder)
	schema.OptionAddValue(e.Builder, value)
	schema.OptionAddName(e.Builder, name)
	return schema.OptionEnd(e.Builder)
}

func (e encoder) index(x *Index) flatbuffers.UOffsetT {
	if x == nil {
		return 0
	}
	unlisted, categories := e.lookup(x.Unlisted), e.lookup(x.Categories)
	annotations, images := e.lookup(x.Annotations), e.lookup(x.Images)
	b := e.Builder
	schema.IndexStart(b)
	schema.IndexAddListed(b, uint64(x.Listed))
	schema.IndexAddUnlisted(b, unlisted)
	schema.IndexAddCategories(b, categories)
	schema.IndexAddAnnotations(b, annotations)
	schema.IndexAddImages(b, images)
	schema.IndexAddSourceOrder(b, e.buffers[x.SourceOrder])
	schema.IndexAddStops(b, e.buffers[x.Stops])
	schema.IndexAddStarts(b, e.buffers[x.Starts])
	return schema.IndexEnd(b)
}

func (e encoder) lookup(l Lookup) flatbuffers.UOffsetT {
	b := e.Builder
	schema.LookupStart(b)
	schema.LookupAddRows(b, e.buffers[l.Rows])
	schema.LookupAddKeys(b, e.buffers[l.Keys])
	schema.LookupAddKeyOffsets(b, e.buffers[l.KeyOffsets])
	schema.LookupAddIntegers(b, e.buffers[l.Integers])
	return schema.LookupEnd(b)
}
