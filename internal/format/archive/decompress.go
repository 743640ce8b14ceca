package archive

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Decompress returns the content of a compressed stream, and anything else unchanged.
// It reads ahead of the caller until it is closed. Closing does not close r.
func Decompress(ctx context.Context, r io.Reader, o Options) (io.ReadCloser, error) {
	in, err := openInput(ctx, r, o)
	if err != nil {
		return nil, err
	}
	return in.decompress(ctx, o), nil
}

func (in *input) decompress(ctx context.Context, o Options) io.ReadCloser {
	if !in.format.IsCompression() {
		return io.NopCloser(in.Reader)
	}
	return readAhead(ctx, o.Memory, func(ctx context.Context, memory *lease) (io.ReadCloser, error) {
		decoder, err := in.decoder(ctx, o, memory)
		if err != nil {
			return nil, in.explain(noEOF(err))
		}
		content := in.meter.counted(decoder)
		return readCloser{readerFunc(func(p []byte) (int, error) {
			n, err := content.Read(p)
			return n, in.explain(err)
		}), decoder}, nil
	})
}

type readCloser struct {
	io.Reader
	io.Closer
}

func (in *input) decoder(ctx context.Context, o Options, memory *lease) (io.ReadCloser, error) {
	switch in.format {
	case Gzip:
		return io.NopCloser(&gzipReader{in: in}), nil
	case Zstd:
		return newZstdReader(ctx, in, memory)
	case Xz:
		return newXzReader(ctx, in, memory)
	case Lzma:
		return newLzmaReader(ctx, in, memory)
	case Lz4:
		return io.NopCloser(lz4.NewReader(in.Reader)), nil
	default:
		return newBzip2Reader(ctx, in, o, memory)
	}
}

// explain turns a decoder's error into one of this package's.
func (in *input) explain(err error) error {
	var limit *LimitError
	switch {
	case err == nil, isEnd(err), errors.As(err, &limit):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return noEOF(err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return &LimitError{WindowLimit, MaxWindow}
	}
	return fmt.Errorf("reading %s data: %w", in.format, err)
}

// atEnd skips the zeros that tape-style writers put after a compressed stream, and returns io.EOF
// if nothing follows them.
func (in *input) atEnd() error {
	for {
		b, err := in.ReadByte()
		if err != nil {
			return err
		}
		if b != 0 {
			return in.UnreadByte()
		}
	}
}

// gzipReader reads one gzip member after another. The library's own way to do so refuses trailing zeros.
type gzipReader struct {
	in       *input
	member   gzip.Reader
	inMember bool
}

func (g *gzipReader) Read(p []byte) (int, error) {
	if !g.inMember {
		if err := g.in.atEnd(); err != nil {
			return 0, err
		}
		if err := g.member.Reset(g.in.Reader); err != nil {
			return 0, noEOF(err)
		}
		g.member.Multistream(false)
		g.inMember = true
	}
	n, err := g.member.Read(p)
	switch {
	case isEnd(err):
		g.inMember = false
		return n, nil
	case errors.Is(err, gzip.ErrChecksum):
		return n, ErrChecksum
	}
	return n, err
}

// isSkippableFrame recognises the metadata frame with which pzstd starts a file.
func isSkippableFrame(head []byte) bool {
	return len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
}

func newZstdReader(ctx context.Context, in *input, memory *lease) (io.ReadCloser, error) {
	var header zstd.Header
	for {
		head, readErr := in.Peek(zstd.HeaderMaxSize)
		if readErr != nil && !isEnd(readErr) {
			return nil, readErr
		}
		if err := header.Decode(head); err != nil {
			return nil, err
		}
		if !header.Skippable {
			break
		}
		if _, err := io.CopyN(io.Discard, in, int64(header.HeaderSize)+int64(header.SkippableSize)); err != nil {
			return nil, err
		}
	}
	window := header.WindowSize
	if header.SingleSegment {
		window = header.FrameContentSize
	}
	if window > MaxWindow {
		return nil, &LimitError{WindowLimit, MaxWindow}
	}
	if err := memory.reserve(ctx, int64(window)); err != nil {
		return nil, err
	}
	// In a stream, the memory limit bounds the window of frames that declare none.
	z, err := zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false),
		zstd.WithDecoderMaxWindow(MaxWindow), zstd.WithDecoderMaxMemory(MaxWindow))
	if err != nil {
		return nil, err
	}
	return z.IOReadCloser(), nil
}
