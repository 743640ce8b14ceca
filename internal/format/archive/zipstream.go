package archive

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
)

var le = binary.LittleEndian

// zipStream reads a zip from its local headers, without the directory's help.
type zipStream struct {
	in      *input
	decoder zipDecoder
	raw     *bufio.Reader
	// seen counts local headers by a checksum of their name, for comparison with the directory.
	seen map[uint32]int32
}

func walkZipStream(ctx context.Context, in *input, o Options, visit Visit) error {
	z := &zipStream{in: in, decoder: zipDecoder{options: o}, raw: bufio.NewReaderSize(nil, 64<<10), seen: map[uint32]int32{}}
	for z.at(zipLocal) {
		if err := ctx.Err(); err != nil {
			return err
		}
		header, err := z.readLocalHeader()
		if err != nil {
			return err
		}
		if err := z.visitMember(ctx, header, visit); err != nil {
			return err
		}
	}
	return z.readDirectory()
}

func (z *zipStream) at(signature string) bool {
	next, _ := z.in.Peek(len(signature)) // the next read meets the same error
	return string(next) == signature
}

func (z *zipStream) skip(n int64) error {
	_, err := io.CopyN(io.Discard, z.in, n)
	return noEOF(err)
}

type localHeader struct {
	name          string
	flags, method uint16
	crc           uint32
	stored, size  uint64
}

// readLocalHeader reads this record:
//
//	0 signature, 6 flags, 8 method, 14 CRC, 18 stored size, 22 size, 26 name length, 28 extra length
func (z *zipStream) readLocalHeader() (localHeader, error) {
	fixed, err := z.in.take(30)
	if err != nil {
		return localHeader{}, err
	}
	nameLength := int(le.Uint16(fixed[26:]))
	rest, err := z.in.take(nameLength + int(le.Uint16(fixed[28:])))
	if err != nil {
		return localHeader{}, err
	}
	z.seen[crc32.ChecksumIEEE(rest[:nameLength])]++
	h := localHeader{
		name: string(rest[:nameLength]), flags: le.Uint16(fixed[6:]), method: le.Uint16(fixed[8:]),
		crc: le.Uint32(fixed[14:]), stored: uint64(le.Uint32(fixed[18:])), size: uint64(le.Uint32(fixed[22:])),
	}
	wide := zip64Field(rest[nameLength:])
	both := len(wide) >= 16
	for i, field := range []*uint64{&h.size, &h.stored} {
		switch {
		case *field != math.MaxUint32:
		case both:
			*field = le.Uint64(wide[8*i:])
		case len(wide) >= 8:
			*field = le.Uint64(wide)
		}
	}
	if h.flags&flagDescriptor != 0 && (h.method == methodDeflate || h.stored == math.MaxUint32) {
		h.stored, h.size = 0, 0 // not to be relied on, and not needed
	}
	return h, z.in.meter.member(nameLength, max(h.size, h.stored))
}

func zip64Field(extra []byte) []byte {
	for len(extra) >= 4 {
		end := min(4+int(le.Uint16(extra[2:])), len(extra))
		if le.Uint16(extra) == 1 {
			return extra[4:end]
		}
		extra = extra[end:]
	}
	return nil
}

func (z *zipStream) visitMember(ctx context.Context, h localHeader, visit Visit) error {
	name, isFolder := zipName(h.name)
	if isFolder {
		visit = func(Member, io.Reader) error { return nil }
	}
	if h.flags&flagDescriptor != 0 {
		return z.visitUnsized(ctx, name, h, visit)
	}
	end := z.in.offset() + int64(h.stored)
	z.raw.Reset(exactly(z.in, int64(h.stored)))
	content, err := z.decoder.open(ctx, h.method, h.flags, z.raw)
	if err != nil {
		content = io.NopCloser(failingReader(err))
	}
	body := &checkedBody{r: z.in.meter.counted(content), size: int64(h.size), crc: h.crc}
	err = z.decoder.visit(visit, Member{Name: name, Size: int64(h.size)}, h.method, body)
	content.Close()
	if err != nil {
		return err
	}
	if err := z.skip(end - z.in.offset()); err != nil {
		return err
	}
	return z.in.meter.produced(max(0, int64(h.size)-body.read))
}

// visitUnsized handles a member whose checksum and sizes follow it in a data descriptor.
func (z *zipStream) visitUnsized(ctx context.Context, name string, h localHeader, visit Visit) error {
	z.in.meter.unsizedMember()
	start, raw := z.in.offset(), z.in.Reader
	selfDelimiting := h.method == methodDeflate && h.flags&flagEncrypted == 0
	if !selfDelimiting {
		raw = z.raw
		raw.Reset(z.untilDescriptor(start, h.method == methodStore))
	}
	content, err := z.decoder.open(ctx, h.method, h.flags, raw)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer content.Close()
	body := &checkedBody{r: z.in.meter.counted(content), size: -1}
	body.finish = func() error {
		next, err := z.in.Peek(descriptorSpan)
		for _, layout := range descriptorLayouts {
			if d, ok := layout.parse(next, z.in.offset()-start); ok && d.size == uint64(body.read)&layout.mask() {
				body.size, body.crc = body.read, d.crc
				return z.skip(int64(layout.length()))
			}
		}
		if err != nil {
			return noEOF(err)
		}
		return ErrChecksum
	}
	if err := visit(Member{Name: name, Size: -1}, body); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, body); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// descriptorLayout is a form of data descriptor: a signature or none, the CRC, then the stored
// size and the size in 4 or 8 bytes each. Writers disagree on when to use which.
type descriptorLayout struct{ signature, width int }

var descriptorLayouts = [...]descriptorLayout{{4, 8}, {4, 4}, {0, 8}, {0, 4}}

// descriptorSpan covers the longest descriptor and the signature of the record after it.
const descriptorSpan = 24 + 4

type descriptor struct {
	crc  uint32
	size uint64
}

func (l descriptorLayout) length() int  { return l.signature + 4 + 2*l.width }
func (l descriptorLayout) mask() uint64 { return math.MaxUint64 >> (64 - 8*l.width) }

// parse accepts a descriptor of a member of the given stored size, if another record follows it.
func (l descriptorLayout) parse(data []byte, stored int64) (descriptor, bool) {
	if len(data) < l.length()+4 || string(data[:l.signature]) != zipDescriptor[:l.signature] {
		return descriptor{}, false
	}
	if next := string(data[l.length():][:4]); next != zipLocal && next != zipCentral {
		return descriptor{}, false
	}
	fields := data[l.signature:]
	d := descriptor{crc: le.Uint32(fields), size: le.Uint64(fields[4+l.width:]) & l.mask()}
	return d, (le.Uint64(fields[4:])^uint64(stored))&l.mask() == 0
}

// untilDescriptor reads up to the first descriptor that records its own distance from start.
func (z *zipStream) untilDescriptor(start int64, uncompressed bool) io.Reader {
	safe, found := 0, false // bytes known to be content, and whether the descriptor follows them
	return readerFunc(func(p []byte) (int, error) {
		if safe == 0 && !found {
			if _, err := z.in.Peek(2 * descriptorSpan); err != nil {
				return 0, noEOF(err) // a descriptor, a directory entry and an end record take more
			}
			window, _ := z.in.Peek(z.in.Buffered())
			safe, found = findDescriptor(window, z.in.offset()-start, uncompressed)
		}
		if safe == 0 {
			return 0, io.EOF
		}
		n, err := z.in.Read(p[:min(len(p), safe)])
		safe -= n
		return n, err
	})
}

func findDescriptor(window []byte, consumed int64, uncompressed bool) (content int, found bool) {
	for record := 0; ; record++ {
		next := bytes.Index(window[record:], []byte("PK"))
		if next < 0 {
			return len(window) - descriptorSpan, false
		}
		record += next
		for _, layout := range descriptorLayouts {
			at := record - layout.length()
			if at < 0 {
				continue
			}
			stored := consumed + int64(at)
			if d, ok := layout.parse(window[at:], stored); ok && (!uncompressed || d.size == uint64(stored)&layout.mask()) {
				return at, true
			}
		}
	}
}

// readDirectory checks that the closing records are whole and name only members that were seen.
func (z *zipStream) readDirectory() error {
	var entries uint16 // wraps, as the end record's count does in some writers
	for z.at(zipCentral) {
		fixed, err := z.in.take(46)
		if err != nil {
			return err
		}
		nameLength := int(le.Uint16(fixed[28:]))
		rest, err := z.in.take(nameLength + int(le.Uint16(fixed[30:])) + int(le.Uint16(fixed[32:])))
		if err != nil {
			return err
		}
		key := crc32.ChecksumIEEE(rest[:nameLength])
		z.seen[key]--
		if z.seen[key] < 0 {
			return fmt.Errorf("corrupt zip: its directory lists %q, which it does not hold", rest[:nameLength])
		}
		entries++
	}
	if z.at(zipEnd64) {
		fixed, err := z.in.take(12)
		if err != nil {
			return err
		}
		if err := z.skip(int64(min(le.Uint64(fixed[4:]), MaxMetadataSize))); err != nil {
			return err
		}
	}
	if z.at(zipLocator64) {
		if err := z.skip(20); err != nil {
			return err
		}
	}
	offset := z.in.offset()
	end, err := z.in.take(22)
	if err != nil {
		return err
	}
	if count := le.Uint16(end[10:]); string(end[:4]) != zipEnd || count != entries && count != math.MaxUint16 {
		return fmt.Errorf("corrupt zip record at offset %d", offset)
	}
	if err := z.skip(int64(le.Uint16(end[20:]))); err != nil {
		return err
	}
	if z.at(zipLocal) {
		return ErrAfterEndMarker
	}
	_, err = io.Copy(io.Discard, LimitMetadata(z.in))
	return err
}
