// Package archive walks zip, tar and cpio archives, plain or compressed with gzip, zstd, xz, lzma, lz4 or bzip2. It
// writes nothing to disk, holds no member in memory, and refuses archives that are cut short or
// that pass its limits.
package archive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"
)

// Format is a kind of archive or of compression.
type Format int

// The formats that Detect tells apart.
const (
	None Format = iota
	Zip
	Tar
	Cpio
	Gzip
	Zstd
	Xz
	Bzip2
	Lzma
	Lz4
)

func (f Format) String() string {
	return [...]string{"none", "zip", "tar", "cpio", "gzip", "zstd", "xz", "bzip2", "lzma", "lz4"}[f]
}

// IsCompression reports whether the format holds one stream, and not members.
func (f Format) IsCompression() bool { return f >= Gzip }

// HeadSize is how much of a file Detect needs.
const HeadSize = 512

// Detect recognises a format from the first HeadSize bytes of a file, or from all of a shorter one.
func Detect(head []byte) Format {
	has := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case isTarHeader(head): // first, because a tar starts with a name, which may look like any magic
		return Tar
	case has(zipLocal), has(zipEnd):
		return Zip
	case has("\x1f\x8b\x08"):
		return Gzip
	case has("\x28\xb5\x2f\xfd"), isSkippableFrame(head):
		return Zstd
	case has(xzMagic):
		return Xz
	case isBzip2Header(head):
		return Bzip2
	case isCpioHeader(head):
		return Cpio
	case isLzmaHeader(head):
		return Lzma
	case has("\x04\x22\x4d\x18"):
		return Lz4
	}
	return None
}

// Kind is the type of a member.
type Kind int

// The kinds of member.
const (
	Regular Kind = iota
	Symlink
	Hardlink
	Other  // a device or a FIFO
	Folder // visited only if Options.Folders is set
)

// Member describes one entry of an archive.
type Member struct {
	// Name uses slashes and is cleaned, with no leading "./" or "/". It may start with "../".
	Name string
	// Size is -1 if the archive records it only after the content.
	Size int64
	Kind Kind
	// Link is the target of a Symlink as it was written, or the Name of the member that a Hardlink repeats.
	Link string
}

// Visit receives each member. It may read any part of body, but only until it returns. Read to its
// end, body reports truncation and checksum errors. An error from Visit ends the walk.
type Visit func(m Member, body io.Reader) error

// Options adjusts a walk. The zero value uses every core and any amount of memory.
type Options struct {
	// Workers is how many members or compressed blocks may be decoded at once.
	Workers int
	// Memory, if set, makes walks that need large decoder windows wait for each other.
	Memory *Budget
	// Folders makes the walk of a tar visit folders too.
	Folders bool
	// Verify makes the walk of a zip compare the checksum of a member that Visit only looked into, where that is
	// cheap: if it is stored uncompressed, or small. Damage to its first bytes could otherwise hide what it is.
	Verify bool
	// Strict denies a zip or a tarball its SparseFloor. It is for those that are part of another format.
	Strict bool
}

func (o Options) workers() int {
	if o.Workers > 0 {
		return o.Workers
	}
	return runtime.GOMAXPROCS(0)
}

var (
	// ErrNotArchive means that the input, once decompressed, is no zip, tar or cpio archive.
	ErrNotArchive = errors.New("not a zip or tar archive")
	// ErrChecksum means that content differs from the checksum or size that the archive records.
	ErrChecksum = errors.New("content is corrupt: wrong checksum or size")
	// ErrTruncated means that the input ends too early. It also matches io.ErrUnexpectedEOF.
	ErrTruncated error = truncatedError{}
	// ErrNoEndMarker is the ErrTruncated of a tar that stops between two members. A caller that has
	// verified a digest may accept it.
	ErrNoEndMarker = fmt.Errorf("%w: the tar end marker is missing", ErrTruncated)
	// ErrAfterEndMarker means that a tar goes on after its end marker, as it does when zeros have overwritten a header.
	// A caller that has verified a digest may accept it.
	ErrAfterEndMarker = errors.New("corrupt archive: there is data after its end marker, so members may be hidden")
)

type truncatedError struct{}

func (truncatedError) Error() string { return "archive is truncated" }
func (truncatedError) Unwrap() error { return io.ErrUnexpectedEOF }

// Unsupported is the error for sound input that uses a feature which is not read. It matches errors.ErrUnsupported.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }
func (Unsupported) Unwrap() error   { return errors.ErrUnsupported }

// isEnd reports a clean end of input.
func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // a failed connection may wrap io.EOF

// noEOF is for places where the input must go on.
func noEOF(err error) error {
	if isEnd(err) || err == io.ErrUnexpectedEOF { //nolint:errorlint // a wrapped one knows its cause
		return ErrTruncated
	}
	return err
}

// Walk visits the members of an archive of any Format in order, reading r once from start to end.
// A zip says only in its closing directory which members are symbolic links, so Walk shows those as
// small regular files.
func Walk(ctx context.Context, r io.Reader, o Options, visit Visit) error {
	in, err := openInput(ctx, r, o)
	if err != nil {
		return err
	}
	if in.format == Zip {
		return walkZipStream(ctx, in, o, visit)
	}
	content := in.decompress(ctx, o)
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, HeadSize))
	if err != nil {
		return err
	}
	whole := io.MultiReader(bytes.NewReader(head), content)
	if Detect(head) == Cpio {
		return walkCpio(whole, nil, in.meter, visit)
	}
	return walkTar(ctx, head, whole, o, in.meter, visit)
}

// input is a buffered stream whose format is known.
type input struct {
	*bufio.Reader
	format Format
	meter  *meter
}

const inputBufferSize = 256 << 10

func openInput(ctx context.Context, r io.Reader, o Options) (*input, error) {
	in := &input{meter: new(meter)}
	in.Reader = bufio.NewReaderSize(readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		n, err := r.Read(p)
		in.meter.in.Add(int64(n))
		return n, err
	}), inputBufferSize)
	head, err := in.Peek(HeadSize)
	if err != nil && !isEnd(err) {
		return nil, err
	}
	in.format = Detect(head)
	in.meter.isStrict.Store(o.Strict || in.format == Lzma || in.format == Lz4) // no layer or package comes under these
	return in, nil
}

// offset counts the bytes that have been consumed.
func (in *input) offset() int64 { return in.meter.in.Load() - int64(in.Buffered()) }

func (in *input) take(n int) ([]byte, error) {
	data := make([]byte, n)
	_, err := io.ReadFull(in, data)
	return data, noEOF(err)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func failingReader(err error) io.Reader {
	return readerFunc(func([]byte) (int, error) { return 0, err })
}

func cleanName(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }
