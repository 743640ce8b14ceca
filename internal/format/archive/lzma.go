package archive

import (
	"context"
	"io"
	"math/bits"

	"github.com/ulikunitz/xz/lzma"
)

// isLzmaHeader recognises xz's forerunner, which has no magic: the usual properties, a dictionary of 2 or 3 times
// a power of two, a size that is unknown or sane, and the zero with which the coder starts.
func isLzmaHeader(head []byte) bool {
	if len(head) <= lzma.HeaderLen || head[0] != 0x5d || head[lzma.HeaderLen] != 0 {
		return false
	}
	dictionary, size := le.Uint32(head[1:]), int64(le.Uint64(head[5:]))
	odd := dictionary >> bits.TrailingZeros32(dictionary)
	return dictionary >= lzma.MinDictCap && odd <= 3 && (size == -1 || size > 0 && size <= MaxSize)
}

func newLzmaReader(ctx context.Context, in *input, memory *lease) (io.ReadCloser, error) {
	head, _ := in.Peek(lzma.HeaderLen) // Detect has seen it
	dictionary := int64(le.Uint32(head[1:]))
	if dictionary > MaxWindow {
		return nil, &LimitError{WindowLimit, MaxWindow}
	}
	if err := memory.reserve(ctx, dictionary); err != nil {
		return nil, err
	}
	in.meter.out.Add(FreeExpansion * 3 / 4) // this decoder is so slow on a bomb that it gets only a quarter
	r, err := lzma.ReaderConfig{DictCap: int(dictionary)}.NewReader(in.Reader)
	return io.NopCloser(r), err
}
