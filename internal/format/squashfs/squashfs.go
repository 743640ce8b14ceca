// Package squashfs lists a squashfs 4.0 file system and reads its files at any offset, decompressing only the
// blocks that are asked for.
//
//	superblock | data blocks and fragments | inodes | directories | fragment table | other tables
//
// The format has no checksum of its own, so the reader holds each number against those that repeat it.
//
// It is written here because the Go libraries do not stand damage. go-diskfs can drop files in silence.
// CalebQ42/squashfs allocates whatever a header asks for, and reads a file only from its start.
package squashfs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/archscan/archscan/internal/format/archive"
)

// Magic starts a squashfs. Versions before 4.0 could also have it in the other byte order, as OldMagic.
const (
	Magic    = "hsqs"
	OldMagic = "sqsh"
)

// Limits on one image, beside archive.MaxMembers and archive.CheckExpansion.
const (
	// MaxNames bounds all paths and link targets together.
	MaxNames = 128 << 20
	// maxPath is where Linux gives up on a path.
	maxPath = 4096
)

var (
	// ErrTruncated means that the image is shorter than it says.
	ErrTruncated = errors.New("the squashfs is truncated")
	// ErrUnsupported is wrapped by the error for a sound image of a kind that is not read.
	ErrUnsupported = errors.New("which archscan does not read")
)

func corrupt(what string) error { return errors.New("corrupt squashfs: " + what) }

var order = binary.LittleEndian

type superblock struct {
	Magic                                 [4]byte
	Inodes, _, BlockSize, Fragments       uint32
	Compression, BlockLog, _, _, Major, _ uint16
	Root                                  uint64
	// Size is that of the image without its padding. The others are where tables start.
	Size, _, _, InodeTable, DirectoryTable, FragmentTable, _ int64
}

// Image is an open file system. It is safe for concurrent use.
type Image struct {
	file   io.ReaderAt
	super  superblock
	decode decoder
	blocks blockCache
	// decoded counts the bytes of blocks, and served those given to readers, since many files can share a block.
	// promised sums the sizes of the files that were read past their start.
	decoded, served, promised atomic.Int64
	failure                   atomic.Pointer[error]
}

// Open reads the superblock of an image, which may be followed by anything.
func Open(file *io.SectionReader) (*Image, error) {
	image := &Image{file: file}
	s := &image.super
	const smallestBlockLog, largestBlockLog = 12, 20
	switch err := binary.Read(io.NewSectionReader(file, 0, file.Size()), order, s); {
	case err != nil:
		return nil, noEOF(err)
	case string(s.Magic[:]) == OldMagic, string(s.Magic[:]) == Magic && s.Major != 4:
		return nil, fmt.Errorf("a squashfs of another version than 4, %w", ErrUnsupported)
	case string(s.Magic[:]) != Magic:
		return nil, corrupt("it does not start like one")
	case s.Size > file.Size():
		return nil, ErrTruncated
	case s.BlockLog < smallestBlockLog || s.BlockLog > largestBlockLog || s.BlockSize != 1<<s.BlockLog:
		return nil, corrupt("impossible block size")
	case s.InodeTable <= 0 || s.InodeTable >= s.DirectoryTable || s.DirectoryTable > s.Size:
		return nil, corrupt("its tables are out of place")
	case s.Inodes > archive.MaxMembers:
		return nil, errMembers
	}
	var err error
	if image.decode, err = decoderOf(s.Compression); err != nil {
		return nil, err
	}
	image.blocks.room = max(8<<20, 16*int(s.BlockSize))
	return image, nil
}

// Err returns the first failure to read any file, so that none is lost on a reader that takes it for the end.
func (i *Image) Err() error {
	if err := i.failure.Load(); err != nil {
		return *err
	}
	return nil
}

var (
	errMembers = &archive.LimitError{Limit: archive.MembersLimit, Max: archive.MaxMembers}
	errNames   = &archive.LimitError{Limit: archive.MetadataLimit, Max: MaxNames}
)

// spend adds to a count of work. What is never read costs nothing: real images have sparse logs of hundreds of gigabytes.
func (i *Image) spend(count *atomic.Int64, size int64) error {
	return archive.CheckExpansion(count.Add(size), i.super.Size)
}

func noEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	}
	return err
}
