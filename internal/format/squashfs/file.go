package squashfs

import (
	"cmp"
	"fmt"
	"io"
	"sync"

	"github.com/archscan/archscan/internal/format/archive"
)

// Content returns a reader of a regular file. It is safe for concurrent use.
func (i *Image) Content(m *Member) *io.SectionReader {
	return io.NewSectionReader(&file{image: i, Member: m, sizes: i.tableAt(m.inode.list), end: m.inode.start}, 0, m.Size)
}

// maxBlocks bounds the memory for one file. With the usual block size, archive.MaxMemberSize is half of it.
const maxBlocks = 1 << 20

// startSize is as much as a reader may need to tell what a file is.
const startSize = 128 << 10

type file struct {
	image *Image
	*Member

	mutex sync.Mutex
	// starts and words describe the blocks as far as they have been needed. The next lies at end, and sizes has its word.
	starts []int64
	words  []uint32
	end    int64
	sizes  *table
}

// ReadAt is only asked for bytes that the file has.
func (f *file) ReadAt(out []byte, offset int64) (done int, err error) {
	blockSize := int64(f.image.super.BlockSize)
	for done < len(out) {
		index, skip := (offset+int64(done))/blockSize, (offset+int64(done))%blockSize
		size := min(blockSize, f.Size-index*blockSize)
		part := out[done:min(len(out), done+int(size-skip))]
		data, err := f.piece(index, size)
		if err = cmp.Or(err, f.image.spend(&f.image.served, int64(len(part)))); err != nil {
			named := fmt.Errorf("%s: %w", f.Name, err)
			f.image.failure.CompareAndSwap(nil, &named)
			return done, err
		}
		if data == nil {
			clear(part)
		} else {
			copy(part, data[skip:])
		}
		done += len(part)
	}
	return done, nil
}

// piece returns the size bytes that one block gives to the file, or nil for a hole.
func (f *file) piece(index, size int64) ([]byte, error) {
	if size < int64(f.image.super.BlockSize) && f.inode.fragment != noFragment {
		return f.tail(size)
	}
	b, err := f.block(index)
	if err != nil || b.size == 0 {
		return nil, err
	}
	b.room = int(size)
	data, err := f.image.content(b)
	if err == nil && int64(len(data)) != size {
		return nil, corrupt("a block does not match the size of its file")
	}
	return data, err
}

func (f *file) block(index int64) (block, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if start := max(1, startSize/int64(f.image.super.BlockSize)); index >= start && int64(len(f.words)) <= start {
		// Its reader wants more than a look at its start, so a bomb can be refused by its size.
		if largest := maxBlocks * int64(f.image.super.BlockSize); f.Size > largest {
			return block{}, &archive.LimitError{Limit: archive.MemberSizeLimit, Max: largest}
		}
		if err := f.image.spend(&f.image.promised, f.Size); err != nil {
			return block{}, err
		}
	}
	for int64(len(f.words)) <= index {
		word := f.sizes.uint32()
		f.starts, f.words = append(f.starts, f.end), append(f.words, word)
		f.end += int64(f.image.dataBlock(0, word).size)
	}
	return f.image.dataBlock(f.starts[index], f.words[index]), f.sizes.err
}

// tail finds the end of the file in its block of fragments. The fragment table starts with the places of its own blocks.
func (f *file) tail(size int64) ([]byte, error) {
	const entrySize, perBlock = 16, tableBlockSize / 16
	image, number, offset := f.image, f.inode.fragment, int64(f.inode.fragmentOffset)
	if number >= image.super.Fragments {
		return nil, corrupt("a file ends in a fragment that does not exist")
	}
	place, err := image.number(image.super.FragmentTable+8*int64(number/perBlock), 8)
	if err != nil {
		return nil, err
	}
	entry := image.tableAt(position{int64(order.Uint64(place)), int(number%perBlock) * entrySize})
	b := image.dataBlock(entry.int64(), entry.uint32())
	if entry.err != nil {
		return nil, entry.err
	}
	data, err := image.content(b)
	if err != nil {
		return nil, err
	}
	if offset+size > int64(len(data)) {
		return nil, corrupt("a file ends outside its fragment")
	}
	return data[offset : offset+size], nil
}
