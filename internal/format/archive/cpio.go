package archive

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
)

// CpioFile is what a cpio header says of a member.
type CpioFile struct {
	Name string
	// Mode is as in stat(2).
	Mode uint32
	Size int64
	// Inode is the same for the names of one file, of which there are Links.
	Inode uint64
	Links int
}

// cpioHeader is a header of any layout. A name of nameSize bytes follows it. Names and content end at multiples of align.
type cpioHeader struct {
	CpioFile
	length, nameSize, align int64
}

const (
	cpioTrailer = "TRAILER!!!"
	// cpioStripped starts RPM's own header, in which only the member's number follows, as 8 hex digits.
	cpioStripped      = "07070X"
	longestCpioHeader = 110
	typeMask          = 0o170000
)

// parseCpioHeader knows the three layouts of cpio(5). Their fields, after the magic, are:
//
//	070701, 070702  13 of 8 hex digits: inode, mode, uid, gid, links, time, size, device (2), rdev (2), name size, sum
//	070707          in octal: device, inode, mode, uid, gid, links, rdev (6 digits each), time (11), name size (6), size (11)
//	0x71c7          16-bit words: device, inode, mode, uid, gid, links, rdev, time (2), name size, size (2)
func parseCpioHeader(data []byte) (h cpioHeader, ok bool) {
	ok = true
	digits := func(base, from, count int) int64 {
		number, err := strconv.ParseUint(string(data[from:from+count]), base, 63)
		ok = ok && err == nil
		return int64(number)
	}
	switch {
	case len(data) >= 110 && (string(data[:6]) == "070701" || string(data[:6]) == "070702"):
		field := func(n int) int64 { return digits(16, 6+8*n, 8) }
		h.length, h.align, h.nameSize = 110, 4, field(11)
		h.Mode, h.Size, h.Links = uint32(field(1)), field(6), int(field(4))
		h.Inode = uint64(field(7)<<52 ^ field(8)<<32 ^ field(0))
	case len(data) >= 76 && string(data[:6]) == "070707":
		h.length, h.align, h.nameSize = 76, 1, digits(8, 59, 6)
		h.Mode, h.Size = uint32(digits(8, 18, 6)), digits(8, 65, 11)
	case len(data) >= 26 && string(data[:2]) == "\xc7\x71":
		word := func(n int) int64 { return int64(binary.LittleEndian.Uint16(data[2*n:])) }
		h.length, h.align, h.nameSize = 26, 2, word(10)
		h.Mode, h.Size = uint32(word(3)), word(11)<<16|word(12)
	}
	return h, ok && h.nameSize > 1 && h.nameSize <= maxLinkSize
}

// isCpioHeader also looks at the name, since the oldest layout has only two bytes of magic.
func isCpioHeader(head []byte) bool {
	h, ok := parseCpioHeader(head)
	return ok && (h.length > 26 || int64(bytes.IndexByte(head[h.length:], 0)) == h.nameSize-1)
}

// WalkCpio is Walk for the payload of an RPM package, whose headers may only point into a list of files.
func WalkCpio(ctx context.Context, r io.Reader, files []CpioFile, o Options, visit Visit) error {
	in, err := openInput(ctx, r, o)
	if err != nil {
		return err
	}
	content := in.decompress(ctx, o)
	defer content.Close()
	return walkCpio(content, files, in.meter, visit)
}

type cpioReader struct {
	source *tarSource
	buffer *bufio.Reader
	limits *meter
	visit  Visit
	// waiting has the names of each file whose content is yet to come. It is stored with the last of them.
	waiting map[uint64][]string
}

func walkCpio(r io.Reader, files []CpioFile, limits *meter, visit Visit) error {
	c := cpioReader{buffer: bufio.NewReader(r), limits: limits, visit: visit, waiting: map[uint64][]string{}}
	c.source = &tarSource{r: c.buffer}
	limits.isStrict.Store(true)
	for {
		h, err := c.readHeader(files)
		if err != nil {
			return err
		}
		if h.Name == cpioTrailer {
			return c.finish()
		}
		if err := limits.member(len(h.Name), uint64(h.Size)); err != nil {
			return err
		}
		end := c.source.offset + h.Size
		if err := c.visitMember(h.CpioFile, exactly(c.source, h.Size)); err != nil {
			return err
		}
		if err := c.skipTo(end, h.align); err != nil {
			return err
		}
	}
}

func (c *cpioReader) skipTo(offset, align int64) error {
	_, err := io.CopyN(io.Discard, c.source, offset+(-offset&(align-1))-c.source.offset)
	return noEOF(err)
}

func (c *cpioReader) readHeader(files []CpioFile) (cpioHeader, error) {
	start := c.source.offset
	data, readErr := c.buffer.Peek(longestCpioHeader)
	if number, stripped := bytes.CutPrefix(data, []byte(cpioStripped)); stripped && len(number) >= 8 {
		if index, err := strconv.ParseUint(string(number[:8]), 16, 31); err == nil && int(index) < len(files) {
			h := cpioHeader{CpioFile: files[index], align: 4}
			if h.Links > len(c.waiting[h.Inode])+1 {
				h.Size = 0
			}
			return h, c.skipTo(start+int64(len(cpioStripped))+8, h.align)
		}
	}
	h, ok := parseCpioHeader(data)
	switch {
	case !ok && readErr != nil:
		return h, noEOF(readErr)
	case !ok:
		return h, fmt.Errorf("corrupt cpio header at offset %d", start)
	}
	whole := make([]byte, h.length+h.nameSize)
	if _, err := io.ReadFull(c.source, whole); err != nil {
		return h, noEOF(err)
	}
	h.Name = string(bytes.TrimRight(whole[h.length:], "\x00"))
	return h, c.skipTo(c.source.offset, h.align)
}

func (c *cpioReader) visitMember(file CpioFile, body io.Reader) error {
	name := cleanName(file.Name)
	switch kind := file.Mode & typeMask; {
	case kind == 0o040000:
		return nil
	case kind == 0o120000 && file.Size <= maxLinkSize:
		target, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		return c.visit(Member{Name: name, Kind: Symlink, Link: string(target)}, body)
	case kind != 0o100000 && file.Size == 0:
		return c.visit(Member{Name: name, Kind: Other}, body)
	case file.Links > 1 && file.Size == 0:
		c.waiting[file.Inode] = append(c.waiting[file.Inode], name)
		return nil
	}
	if err := c.visit(Member{Name: name, Size: file.Size}, body); err != nil || file.Links < 2 {
		return err
	}
	for _, other := range c.waiting[file.Inode] {
		if err := c.visit(Member{Name: other, Kind: Hardlink, Link: name}, bytes.NewReader(nil)); err != nil {
			return err
		}
	}
	delete(c.waiting, file.Inode)
	return nil
}

// finish visits the files that turned out to be empty, and reads what follows the trailer.
func (c *cpioReader) finish() error {
	for _, inode := range slices.Sorted(maps.Keys(c.waiting)) {
		for _, name := range c.waiting[inode] {
			if err := c.visit(Member{Name: name}, bytes.NewReader(nil)); err != nil {
				return err
			}
		}
	}
	return readPadding(c.source)
}
