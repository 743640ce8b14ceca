package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
)

const realTools = "../../../testdata/containers/"

var madeByRealTools = []string{"newc.cpio.gz", "odc.cpio.gz", "bin.cpio.gz", "k.tar.lzma", "k.tar.lz4", "bcj.tar.xz"}

func TestCpioLzmaAndLz4AreReadAndNoCutOfThemIs(t *testing.T) {
	for _, name := range madeByRealTools {
		data, sizes := must(os.ReadFile(realTools+name)), map[string]int64{}
		err := stream(data, func(m Member, body io.Reader) (err error) {
			sizes[m.Name], err = io.Copy(io.Discard, body)
			return err
		})
		if err != nil || len(sizes) != 3 || max(sizes["usr/lib/libk.so.1.0"], sizes["usr/lib/libk_hard.so"]) != 22864 {
			t.Errorf("%s: %v, %v", name, sizes, err)
		}
		for size := len(data) - 20; size > 0; size -= 499 {
			if stream(data[:size], skipAll) == nil {
				t.Errorf("%s: %d of %d bytes pass", name, size, len(data))
			}
		}
	}
}

func TestBombsOfCpioAndOfOneFile(t *testing.T) {
	header := fmt.Appendf(nil, "070707%012o%06o%035o%06o%011o%s", 0, 0o100644, 0, 2, 8<<30-1, "a\x00")
	member := slices.Concat(zstdFrame(20, header), zstdZeros(300))
	if limit, _ := errors.AsType[*LimitError](stream(member, skipAll)); limit == nil || limit.Limit != ExpansionLimit {
		t.Errorf("one large member: %v", limit)
	}
	plain := must(Decompress(t.Context(), bytes.NewReader(zstdZeros(40<<10)), Options{Strict: true}))
	defer plain.Close()
	n, err := io.Copy(io.Discard, plain)
	if _, isLimit := errors.AsType[*LimitError](err); !isLimit || n > 2*FreeExpansion {
		t.Errorf("after %d bytes: %v", n, err)
	}
}

func FuzzCpioLzmaAndLz4(f *testing.F) {
	for _, name := range madeByRealTools {
		data := must(os.ReadFile(realTools + name))
		plain := must(Decompress(f.Context(), bytes.NewReader(data), Options{}))
		f.Add(data)
		f.Add(must(io.ReadAll(plain)))
		check(plain.Close())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = stream(data, func(m Member, body io.Reader) error {
			n, err := io.Copy(io.Discard, body)
			if err == nil && m.Size >= 0 && n != m.Size {
				t.Errorf("%+v has %d bytes", m, n)
			}
			return err
		})
	})
}
