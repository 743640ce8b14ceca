// Package pyinstaller reads the archive that PyInstaller puts into a program. The layout is that of its CArchiveWriter,
// with big-endian numbers of 4 bytes and offsets from the start of the archive:
//
//	members  each plain or under zlib
//	table    for each: size of the entry, offset, stored size, size, a byte that says "compressed", a letter for the type, name
//	cookie   magic (8), size of the archive, offset and size of the table, Python's version, its library (64)
package pyinstaller

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"

	"github.com/klauspost/compress/zlib"
	"golang.org/x/sync/errgroup"

	"github.com/archscan/archscan/internal/format/archive"
)

const (
	cookieSize = 88
	entrySize  = 18
	// Reach is how far from the end of a file the cookie may lie. A section table or a signature follows it.
	Reach = 64 << 10
)

var (
	be = binary.BigEndian
	// magic is put together here so that no program built with this package has it.
	magic      = append(bytes.ToUpper([]byte("mei")), "\014\013\012\013\016"...)
	errCorrupt = errors.New("corrupt PyInstaller bundle")
)

// Starts reports whether data could be the first member, which is compressed or is the archive of Python modules.
func Starts(data []byte) bool {
	// A Windows signature starts with its size, whose upper half is zero.
	isZlib := len(data) >= 4 && data[0] == 0x78 && be.Uint16(data)%31 == 0 && be.Uint16(data[2:]) != 0
	return isZlib || bytes.HasPrefix(data, []byte("PYZ\x00"))
}

// Bundle is the archive in one program.
type Bundle struct {
	// Start and End are its place in the file.
	Start, End         int64
	tableAt, tableSize int64
}

// Find looks for a bundle in the last Reach bytes of a file of this size.
func Find(tail []byte, size int64) (_ Bundle, found bool) {
	at := bytes.LastIndex(tail, magic)
	if at < 0 || len(tail)-at < cookieSize {
		return Bundle{}, false
	}
	field := func(n int) int64 { return int64(be.Uint32(tail[at+len(magic)+4*n:])) }
	end := size - int64(len(tail)-at) + cookieSize
	// Tools that unpack bundles have the magic too, but not a size of the archive after it that fits either way.
	found = field(0) <= end || field(1)+field(2)+cookieSize == field(0)
	return Bundle{Start: end - field(0), End: end, tableAt: field(1), tableSize: field(2)}, found
}

type entry struct {
	archive.Extent
	offset     int64
	compressed bool
	kind       byte
}

// Walk visits the files that the program unpacks, from up to o.Workers goroutines at once. It has the limits of a zip.
func (b Bundle) Walk(ctx context.Context, file io.ReaderAt, o archive.Options, visit archive.Visit) error {
	entries, err := b.readTable(file)
	if err != nil {
		return err
	}
	group, walking := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(o.Workers, runtime.GOMAXPROCS(0)))
	for _, e := range entries {
		if walking.Err() == nil {
			group.Go(func() error { return e.visit(io.NewSectionReader(file, b.Start+e.offset, int64(e.Stored)), visit) })
		}
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (b Bundle) readTable(file io.ReaderAt) (entries []entry, err error) {
	switch {
	case b.Start < 0 || b.tableAt+b.tableSize+cookieSize != b.End-b.Start:
		return nil, errCorrupt
	case b.tableSize > archive.MaxHeadersSize:
		return nil, archive.ErrHeadersLimit
	}
	table := make([]byte, b.tableSize)
	if n, err := file.ReadAt(table, b.Start+b.tableAt); n < len(table) {
		return nil, err
	}
	var extents []archive.Extent
	for len(table) >= entrySize {
		field := func(n int) int64 { return int64(be.Uint32(table[4*n:])) }
		if field(0) < entrySize || field(0) > int64(len(table)) || field(1)+field(2) > b.tableAt {
			return nil, errCorrupt
		}
		name, _, _ := strings.Cut(string(table[entrySize:field(0)]), "\x00")
		extent := archive.Extent{Name: path.Clean(strings.ReplaceAll(name, `\`, "/")), Stored: uint64(field(2)), Size: uint64(field(3))}
		// These are options, the names of other bundles, and Python's bytecode.
		if kind := table[17]; !strings.ContainsRune("odsmMz", rune(kind)) {
			entries, extents = append(entries, entry{extent, field(1), table[16] != 0, kind}), append(extents, extent)
		}
		table = table[field(0):]
	}
	if len(table) > 0 {
		return nil, errCorrupt
	}
	return entries, archive.CheckDirectory(extents, b.End-b.Start, archive.Options{Strict: true})
}

func (e entry) visit(body io.Reader, visit archive.Visit) error {
	if e.compressed {
		var err error
		if body, err = zlib.NewReader(bufio.NewReaderSize(body, 32<<10)); err != nil {
			return fmt.Errorf("%s: %w", e.Name, err)
		}
	}
	body = archive.Sized(body, int64(e.Size))
	const link, longestLink = 'n', 4096
	if e.kind != link || e.Size > longestLink {
		return visit(archive.Member{Name: e.Name, Size: int64(e.Size)}, body)
	}
	target, err := io.ReadAll(body)
	if err != nil {
		return fmt.Errorf("%s: %w", e.Name, err)
	}
	return visit(archive.Member{Name: e.Name, Kind: archive.Symlink, Link: strings.TrimRight(string(target), "\x00")}, body)
}
