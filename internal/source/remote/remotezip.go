package remote

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/format/sticky"
	"github.com/archscan/archscan/internal/source/fetch"
)

const (
	// maxDirectory is twenty times the directory of the largest real wheel.
	maxDirectory = 64 << 20
	// maxGap is the unwanted bytes worth reading to save a request.
	maxGap         = 1 << 10
	requestsAtOnce = 4
	localHeader    = 30
	// longestLink is PATH_MAX on Linux.
	longestLink = 4096
)

// errIrregular marks a zip that is left to the scanner, which reads it whole and says what is wrong with it.
var errIrregular = errors.New("not a plain wheel")

// member is a file in a remote zip. It lies between start and end, with its local header.
type member struct {
	*zip.FileHeader
	name       string
	start, end int64
}

// directoryReader serves archive/zip, which reads the end of a file 4 KB at a time. The directory runs
// to the end of the file, so one request gets all of it.
type directoryReader struct {
	ctx  context.Context
	file *fetch.File
	// tail is the file from start on.
	tail  []byte
	start int64
	err   error
	// Once the directory is read, a read only records its offset in asked.
	closed bool
	asked  int64
}

func (d *directoryReader) ReadAt(p []byte, offset int64) (int, error) {
	d.asked = offset
	if d.closed || offset < 0 || offset > d.file.Size || d.file.Size-offset > maxDirectory {
		return 0, errIrregular
	}
	if offset < d.start {
		section := d.file.Section(d.ctx, offset, d.start)
		defer section.Close()
		var more []byte
		more, d.err = io.ReadAll(section)
		if d.err != nil {
			return 0, d.err
		}
		d.tail, d.start = append(more, d.tail...), offset
	}
	n := copy(p, d.tail[offset-d.start:])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// readDirectory returns the files and the symbolic links of a remote zip, in file order.
func readDirectory(ctx context.Context, file *fetch.File) (files, links []member, _ error) {
	source := &directoryReader{ctx: ctx, file: file, start: file.Size}
	directory, err := zip.NewReader(source, file.Size)
	if err != nil {
		return nil, nil, cmp.Or(source.err, errIrregular)
	}
	source.closed = true
	var members []member
	var total uint64
	for _, f := range directory.File {
		// archive/zip gives a header's offset away only by reading there.
		_, _ = f.DataOffset()
		total += f.UncompressedSize64
		if source.asked < 0 || f.CompressedSize64 > uint64(file.Size) || f.UncompressedSize64 > archive.MaxMemberSize ||
			total > archive.SparseFloor || f.Method != zip.Store && f.Method != zip.Deflate {
			return nil, nil, errIrregular
		}
		name := strings.TrimPrefix(path.Clean(strings.ReplaceAll(f.Name, `\`, "/")), "/")
		members = append(members, member{FileHeader: &f.FileHeader, name: name, start: source.asked})
	}
	members = inFileOrder(members)
	end := file.Size
	if directory.Comment == "" {
		// archive/zip has read from the start of the directory, or the last kilobyte if that is more.
		end = min(end, source.start+1<<10)
	}
	for i := len(members) - 1; i >= 0; i-- {
		m := &members[i]
		if m.start > end-localHeader-int64(m.CompressedSize64) {
			return nil, nil, errIrregular
		}
		const longestExtra = 1 << 16
		m.end, end = min(end, m.start+localHeader+int64(len(m.Name))+longestExtra+int64(m.CompressedSize64)), m.start
	}
	for _, m := range members {
		switch mode := m.Mode(); {
		case mode&fs.ModeSymlink != 0 && m.UncompressedSize64 <= longestLink:
			links = append(links, m)
		case mode.IsRegular(), m.UncompressedSize64 > 0: // Installers unpack any content as a file.
			files = append(files, m)
		}
	}
	return files, links, nil
}

// gather streams members, which are in file order, with one request for each run of neighbours.
// It returns the findings that read keeps. read may be called from several goroutines.
func gather[T any](ctx context.Context, file *fetch.File, members []member,
	read func(m member, content io.Reader) (finding T, keep bool, err error),
) (findings []T, err error) {
	var mu sync.Mutex
	visit := func(m member, content io.Reader) error {
		finding, keep, err := read(m, content)
		mu.Lock()
		defer mu.Unlock()
		if keep {
			findings = append(findings, finding)
		}
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for len(members) > 0 {
		n := 1
		for n < len(members) && members[n].start-members[n-1].end <= maxGap {
			n++
		}
		run := members[:n]
		members = members[n:]
		group.Go(func() error { return visitRun(ctx, file, run, visit) })
	}
	err = group.Wait()
	return findings, err
}

func visitRun(ctx context.Context, file *fetch.File, run []member, visit func(member, io.Reader) error) error {
	position := run[0].start
	section := file.Section(ctx, position, run[len(run)-1].end)
	defer section.Close()
	source := sticky.NewReader(section)
	buffer := bufio.NewReaderSize(nil, 32<<10)
	inflater := flate.NewReader(buffer)
	for i, m := range run {
		_, _ = io.CopyN(io.Discard, source, m.start-position) // source remembers a failure.
		stored := io.LimitReader(source, m.end-m.start)
		buffer.Reset(stored)
		headerErr := skipLocalHeader(buffer)
		content := io.LimitReader(buffer, int64(m.CompressedSize64))
		if m.Method == zip.Deflate {
			_ = inflater.(flate.Resetter).Reset(buffer, nil) // It cannot fail.
			content = inflater
		}
		if err := visit(m, archive.Checked(content, int64(m.UncompressedSize64), m.CRC32, headerErr)); err != nil {
			return cmp.Or(source.Failure(), fmt.Errorf("%s: %w", m.name, err))
		}
		if i+1 < len(run) || m.end-m.start < 1<<20 {
			_, _ = io.Copy(io.Discard, stored) // At the end of a run, this keeps the connection for the next.
		}
		position = m.end
	}
	return source.Failure()
}

// skipLocalHeader passes a signature, 22 bytes that the directory repeats, two lengths, and the name and extra field.
func skipLocalHeader(r *bufio.Reader) error {
	header, err := r.Peek(localHeader)
	if err != nil || string(header[:4]) != "PK\x03\x04" {
		return errors.New("the zip's directory does not match its content")
	}
	name, extra := binary.LittleEndian.Uint16(header[26:]), binary.LittleEndian.Uint16(header[28:])
	if _, err := r.Discard(localHeader + int(name) + int(extra)); err != nil {
		return archive.ErrTruncated
	}
	return nil
}
