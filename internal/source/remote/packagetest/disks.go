package packagetest

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io/fs"
	"path"
	"slices"

	"github.com/apptainer/sif/v2/pkg/sif"
	"github.com/pierrec/lz4/v4"
)

var le = binary.LittleEndian

// squashfsCompressors gives the number of each in a superblock.
var squashfsCompressors = map[string]uint16{".gz": 1, ".xz": 4, ".lz4": 5, ".zst": 6}

const (
	blockLog  = 17
	tableSize = 8 << 10
)

// squashfsWriter compresses only the content of files, and makes no fragments.
type squashfsWriter struct {
	tree                   fs.FS
	compressor             string
	data, inodes, listings []byte
	count                  uint32
}

// squashfs returns an image of a tree, under one of squashfsCompressors. It has no padding, so any cut damages it.
func squashfs(tree fs.FS, compressor string) []byte {
	const superblockSize, none = 96, ^uint64(0)
	w := squashfsWriter{tree: tree, compressor: compressor, data: make([]byte, superblockSize)}
	block, offset := tablePlace(w.add(".", fs.ModeDir).at)
	inodesAt := uint64(len(w.data))
	image := slices.Concat(w.data, table(w.inodes))
	listingsAt := uint64(len(image))
	image = append(image, table(w.listings)...)
	ownersAt := uint64(len(image))
	image = fields(append(image, table(make([]byte, 4))...), ownersAt)
	size := uint64(len(image))
	copy(image, fields([]byte("hsqs"), []uint32{w.count, 0, 1 << blockLog, 0}, []uint16{squashfsCompressors[compressor], blockLog, 0, 1, 4, 0},
		[]uint64{uint64(block)<<16 | uint64(offset), size, size - 8, none, inodesAt, listingsAt, ownersAt, none}))
	return image
}

type inode struct {
	kind   uint16
	number uint32
	at     int
}

func (w *squashfsWriter) add(name string, mode fs.FileMode) inode {
	const folder, file, link = 1, 2, 3
	var kind uint16
	var body []byte
	switch mode {
	case fs.ModeDir:
		kind, body = folder, w.addFolder(name)
	case fs.ModeSymlink:
		target := must(fs.ReadLink(w.tree, name))
		kind, body = link, fields(nil, []uint32{1, uint32(len(target))}, []byte(target))
	default:
		kind, body = file, w.addContent(must(fs.ReadFile(w.tree, name)))
	}
	w.count++
	added := inode{kind, w.count, len(w.inodes)}
	w.inodes = fields(w.inodes, []uint16{kind, 0o755, 0, 0}, []uint32{0, w.count}, body)
	return added
}

// addFolder gives each entry a run of its own.
func (w *squashfsWriter) addFolder(name string) (body []byte) {
	var listing []byte
	for _, child := range must(fs.ReadDir(w.tree, name)) {
		added := w.add(path.Join(name, child.Name()), child.Type())
		block, offset := tablePlace(added.at)
		listing = fields(listing, []uint32{0, block, added.number},
			[]uint16{offset, 0, added.kind, uint16(len(child.Name()) - 1)}, []byte(child.Name()))
	}
	block, offset := tablePlace(len(w.listings))
	w.listings = append(w.listings, listing...)
	const dots = 3
	return fields(nil, []uint32{block, 2}, []uint16{uint16(len(listing) + dots), offset}, uint32(0))
}

func (w *squashfsWriter) addContent(content []byte) (body []byte) {
	const noFragment, storedAsIs = 1<<32 - 1, 1 << 24
	body = fields(nil, []uint32{uint32(len(w.data)), noFragment, 0, uint32(len(content))})
	for block := range slices.Chunk(content, 1<<blockLog) {
		if packed := w.compress(block); len(packed) < len(block) {
			w.data, body = append(w.data, packed...), le.AppendUint32(body, uint32(len(packed)))
		} else {
			w.data, body = append(w.data, block...), le.AppendUint32(body, uint32(len(block))|storedAsIs)
		}
	}
	return body
}

func (w *squashfsWriter) compress(block []byte) []byte {
	switch w.compressor {
	case ".gz":
		var out bytes.Buffer
		stream := zlib.NewWriter(&out)
		must(stream.Write(block))
		finish(stream)
		return out.Bytes()
	case ".lz4":
		out := make([]byte, lz4.CompressBlockBound(len(block)))
		return out[:must(lz4.CompressBlock(block, out, nil))]
	}
	return Compress(block, w.compressor)
}

// table cuts metadata into blocks, each behind two bytes that give its size.
func table(content []byte) (out []byte) {
	const storedAsIs = 1 << 15
	for block := range slices.Chunk(content, tableSize) {
		out = fields(out, uint16(len(block))|storedAsIs, block)
	}
	return out
}

func tablePlace(at int) (block uint32, offset uint16) {
	return uint32(at / tableSize * (tableSize + 2)), uint16(at % tableSize)
}

func fields(out []byte, values ...any) []byte {
	for _, value := range values {
		out = must(binary.Append(out, le, value))
	}
	return out
}

// apptainerImage returns a SIF around a squashfs.
func apptainerImage(system []byte) []byte {
	var out sif.Buffer
	metadata := sif.OptPartitionMetadata(sif.FsSquash, sif.PartPrimSys, "amd64")
	partition := must(sif.NewDescriptorInput(sif.DataPartition, bytes.NewReader(system), metadata))
	must(sif.CreateContainer(&out, sif.OptCreateDeterministic(), sif.OptCreateWithDescriptors(partition)))
	return out.Bytes()
}
