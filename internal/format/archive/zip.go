package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/zip"
	"golang.org/x/sync/errgroup"

	"github.com/archscan/archscan/internal/lists"
)

var errNoDirectory = fmt.Errorf("%w or corrupt: the zip directory is missing", ErrTruncated)

// WalkZip visits the members of a zip, largest first, from up to o.Workers goroutines at once. It
// reads only as much of a member as visit does. A member that cannot be read reaches visit with a
// body that returns the error.
func WalkZip(ctx context.Context, r io.ReaderAt, size int64, o Options, visit Visit) error {
	files, err := readZipDirectory(r, size)
	if err != nil {
		return err
	}
	extents := lists.Map(files, func(f *zip.File) Extent { return Extent{f.Name, f.CompressedSize64, f.UncompressedSize64} })
	if err := CheckDirectory(extents, size, o); err != nil {
		return err
	}
	slices.SortStableFunc(files, func(a, b *zip.File) int { return cmp.Compare(b.UncompressedSize64, a.UncompressedSize64) })

	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(o.workers(), len(files)) {
		group.Go(func() error {
			w := zipWorker{archive: r, decoder: zipDecoder{options: o}, raw: bufio.NewReaderSize(nil, inputBufferSize)}
			for ctx.Err() == nil {
				i := taken.Add(1) - 1
				if i >= int64(len(files)) {
					return nil
				}
				if err := w.visit(ctx, files[i], visit); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func readZipDirectory(r io.ReaderAt, size int64) ([]*zip.File, error) {
	source := &directorySource{r: r, size: size}
	directory, err := zip.NewReader(source, size)
	source.done, source.block = true, nil
	switch {
	case errors.Is(err, zip.ErrFormat), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errNoDirectory
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, err
	}
	// A zip that is cut just after a zip stored inside it ends in the inner one's directory.
	var first [30]byte
	if n, _ := r.ReadAt(first[:], 0); n == len(first) && string(first[:4]) == zipLocal {
		content := int64(len(first)) + int64(le.Uint16(first[26:])) + int64(le.Uint16(first[28:]))
		if !slices.ContainsFunc(directory.File, func(f *zip.File) bool {
			offset, err := f.DataOffset()
			return err == nil && offset == content
		}) {
			return nil, errNoDirectory
		}
	}
	return directory.File, nil
}

// directorySource turns the zip reader's small reads of the directory into large ones, and stops
// it before it has built an oversized directory in memory.
type directorySource struct {
	r    io.ReaderAt
	size int64
	done bool

	block          []byte
	start          int64
	bytes, entries int
}

func (s *directorySource) ReadAt(p []byte, offset int64) (int, error) {
	if s.done || offset < 0 || offset+int64(len(p)) > s.size {
		return s.r.ReadAt(p, offset)
	}
	if offset < s.start || offset+int64(len(p)) > s.start+int64(len(s.block)) {
		length := int(min(int64(max(len(p), inputBufferSize)), s.size-offset))
		s.block, s.start = slices.Grow(s.block[:0], length)[:length], offset
		if n, err := s.r.ReadAt(s.block, offset); n < length {
			s.block = nil
			return 0, err
		}
	}
	n := copy(p, s.block[offset-s.start:])
	s.bytes += n
	s.entries += bytes.Count(p, []byte(zipCentral))
	const readTwice = 2000 // the search for the end record sees the last entries too
	switch {
	case s.entries > MaxMembers+readTwice:
		return 0, &LimitError{MembersLimit, MaxMembers}
	case s.bytes > MaxMetadataSize:
		return 0, ErrMetadataLimit
	}
	return n, nil
}

type zipWorker struct {
	archive io.ReaderAt
	decoder zipDecoder
	raw     *bufio.Reader
}

// maxLinkSize is PATH_MAX on Linux.
const maxLinkSize = 4096

func (w *zipWorker) visit(ctx context.Context, f *zip.File, visit Visit) error {
	name, isFolder := zipName(f.Name)
	if isFolder || f.Mode().IsDir() && f.UncompressedSize64 == 0 {
		return nil
	}
	body := &zipBody{ctx: ctx, worker: w, file: f}
	defer body.close()
	member := Member{Name: name, Size: int64(f.UncompressedSize64)}
	switch {
	case f.Mode()&fs.ModeSymlink != 0 && member.Size <= maxLinkSize:
		target, err := io.ReadAll(body)
		if err != nil {
			return visit(member, failingReader(err))
		}
		member = Member{Name: name, Kind: Symlink, Link: string(target)}
	case !f.Mode().IsRegular() && member.Size == 0: // with content, it is a file that zip read from a pipe
		member.Kind = Other
	}
	return w.decoder.visit(visit, member, f.Method, body)
}

// zipBody does no work until it is read, and little while the reader looks only at the head.
type zipBody struct {
	ctx    context.Context
	worker *zipWorker
	file   *zip.File

	r       *checkedBody
	closers []io.Closer
	ahead   bool
}

const (
	firstReadSize = 4 << 10
	// A member is decoded ahead once aheadAfter bytes were read and aheadMinimum remain.
	aheadAfter   = 64 << 10
	aheadMinimum = 4 << 20
)

func (b *zipBody) Read(p []byte) (int, error) {
	if b.r == nil {
		b.r = &checkedBody{r: b.open(), size: int64(b.file.UncompressedSize64), crc: b.file.CRC32}
	}
	remaining := b.r.size - b.r.read
	if !b.ahead && b.r.read >= aheadAfter && remaining >= aheadMinimum && b.file.Method == methodDeflate {
		// Decoding the largest member sets the pace, so its checksum is left to this goroutine.
		ahead := ReadAhead(b.ctx, b.r.r)
		b.r.r, b.ahead, b.closers = ahead, true, append(b.closers, ahead)
	}
	return b.r.Read(p)
}

func (b *zipBody) open() io.Reader {
	f := b.file
	offset, err := f.DataOffset()
	if err != nil {
		return failingReader(fmt.Errorf("reading the zip member's header: %w", noEOF(err)))
	}
	stored := exactly(io.NewSectionReader(b.worker.archive, offset, int64(f.CompressedSize64)), int64(f.CompressedSize64))
	limit := firstReadSize
	b.worker.raw.Reset(readerFunc(func(p []byte) (int, error) {
		if err := b.ctx.Err(); err != nil {
			return 0, err
		}
		p = p[:min(len(p), limit)]
		limit = min(limit*8, inputBufferSize)
		return stored.Read(p)
	}))
	content, err := b.worker.decoder.open(b.ctx, f.Method, f.Flags, b.worker.raw)
	if err != nil {
		return failingReader(err)
	}
	b.closers = append(b.closers, content)
	return content
}

func (b *zipBody) close() {
	for _, closer := range slices.Backward(b.closers) {
		closer.Close()
	}
}
