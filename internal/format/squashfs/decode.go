package squashfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/pierrec/lz4/v4"
)

// decoder decompresses one block, and fails if it does not fit in out.
type decoder func(packed, out []byte) (size int, err error)

var errOverfull = errors.New("it is too long")

func decoderOf(compression uint16) (decoder, error) {
	switch compression {
	case 1:
		return zlibDecoder(), nil
	case 2:
		return nil, fmt.Errorf("a squashfs compressed with lzma, %w", ErrUnsupported)
	case 3:
		return nil, fmt.Errorf("a squashfs compressed with lzo, %w", ErrUnsupported)
	case 4:
		return xzDecoder(), nil
	case 5:
		return lz4.UncompressBlock, nil
	case 6:
		return zstdDecoder()
	}
	return nil, corrupt("unknown compression")
}

func zlibDecoder() decoder {
	var idle sync.Pool
	return func(packed, out []byte) (_ int, err error) {
		stream, isUsed := idle.Get().(io.Reader)
		if isUsed {
			err = stream.(zlib.Resetter).Reset(bytes.NewReader(packed), nil)
		} else {
			stream, err = zlib.NewReader(bytes.NewReader(packed))
		}
		if err != nil {
			return 0, err
		}
		defer idle.Put(stream)
		return readWhole(stream, out)
	}
}

func xzDecoder() decoder {
	const largestDictionary = 1 << 20 // none is larger than a block
	var idle sync.Pool
	return func(packed, out []byte) (_ int, err error) {
		stream, isUsed := idle.Get().(*xz.Reader)
		if isUsed {
			err = stream.Reset(bytes.NewReader(packed))
		} else {
			stream, err = xz.NewReader(bytes.NewReader(packed), largestDictionary)
		}
		if err != nil {
			return 0, err
		}
		defer idle.Put(stream)
		return readWhole(stream, out)
	}
}

func zstdDecoder() (decoder, error) {
	frames, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	return func(packed, out []byte) (int, error) {
		data, err := frames.DecodeAll(packed, out[:0:len(out)])
		if len(data) > len(out) {
			return 0, errOverfull
		}
		return copy(out, data), err
	}, err
}

// readWhole reads up to the end of a stream, where its checksum is compared.
func readWhole(stream io.Reader, out []byte) (size int, err error) {
	for n := 0; err == nil; size += n {
		if size < len(out) {
			n, err = stream.Read(out[size:])
		} else if n, err = stream.Read(make([]byte, 1)); n > 0 {
			return 0, errOverfull
		}
	}
	if errors.Is(err, io.EOF) {
		return size, nil
	}
	return 0, err
}
