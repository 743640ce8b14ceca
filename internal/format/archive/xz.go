package archive

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/mikelolasagasti/xz"
	"github.com/ulikunitz/xz/lzma"
)

const xzMagic = "\xfd7zXZ\x00"

// newXzReader reserves the dictionary of the first block. A later one may ask for as much, or for what `xz -9` does.
func newXzReader(ctx context.Context, in *input, memory *lease) (io.ReadCloser, error) {
	dictionary := firstXzDictionary(in)
	if dictionary > MaxWindow {
		return nil, &LimitError{WindowLimit, MaxWindow}
	}
	if err := memory.reserve(ctx, dictionary); err != nil {
		return nil, err
	}
	largest := max(dictionary, xz.DefaultDictMax)
	explain := func(err error) error {
		switch {
		case errors.Is(err, xz.ErrBuf):
			return ErrTruncated
		case errors.Is(err, xz.ErrMemlimit):
			return &LimitError{WindowLimit, largest}
		case errors.Is(err, xz.ErrOptions), errors.Is(err, xz.ErrUnsupportedCheck):
			return Unsupported("its filter or checksum is not supported; unpack it with xz first")
		}
		return err
	}
	stream, err := xz.NewReader(in.Reader, uint32(largest))
	return io.NopCloser(readerFunc(func(p []byte) (int, error) {
		n, err := stream.Read(p)
		return n, explain(err)
	})), explain(err)
}

// firstXzDictionary is zero if there is no sound block, which the decoder then reports.
//
//	stream header(12) | block header: its size in words, less one(1), flags, sizes, filters, zeros, CRC(4)
func firstXzDictionary(in *input) int64 {
	const streamHeader, longestBlockHeader = 12, 1024
	const lastFilter = "\x21\x01" // LZMA2's number, and the size of its one property
	head, _ := in.Peek(streamHeader + longestBlockHeader)
	if len(head) <= streamHeader {
		return 0
	}
	fields := head[streamHeader:min(len(head), streamHeader+4*int(head[streamHeader]))]
	at := bytes.LastIndex(fields, []byte(lastFilter))
	if at < 0 || at+len(lastFilter) == len(fields) {
		return 0
	}
	dictionary, _ := lzma.DecodeDictCap(fields[at+len(lastFilter)])
	return dictionary
}
