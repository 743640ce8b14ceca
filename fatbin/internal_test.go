package fatbin

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

func TestTheSearchFindsTheFirstSignature(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var data []byte
		for range random.IntN([]int{10, 2000}[random.IntN(2)]) {
			start := signatures[random.IntN(len(signatures))].start
			data = append(append(data, start[:random.IntN(len(start))]...), make([]byte, random.IntN(9))...)
		}
		copy(data[random.IntN(len(data)+1):], signatures[random.IntN(len(signatures))].start)
		want := -1
		for _, signature := range signatures {
			if at := bytes.Index(data, []byte(signature.start)); at >= 0 && (want < 0 || at < want) {
				want = at
			}
		}
		if got, _ := indexSignature(data, len(data)); got != want {
			t.Fatalf("%d bytes: %d, want %d", len(data), got, want)
		}
		if fast, portable := signatureFilter.index(data), signatureFilter.indexPortable(data); fast != portable {
			t.Fatalf("%d bytes: the filters stop at %d and %d", len(data), fast, portable)
		}
	}
}

func FuzzLZ4Prefix(f *testing.F) {
	f.Add(bytes.Repeat([]byte(".visible .entry kernel() { ret; }\n"), 99), 777)
	f.Fuzz(func(t *testing.T, data []byte, size int) {
		size = int(uint(size) % uint(len(data)+1))
		_, _ = lz4Prefix(data, make([]byte, size)) // any bytes must be safe to decode
		block := make([]byte, lz4.CompressBlockBound(len(data)))
		n, err := lz4.CompressBlock(data, block, nil)
		if err != nil || n == 0 {
			return
		}
		if prefix, err := lz4Prefix(block[:n], make([]byte, size)); err != nil || !bytes.Equal(prefix, data[:size]) {
			t.Errorf("the first %d of %d bytes came out wrong: %v", size, len(data), err)
		}
	})
}

func TestAGlanceSeesAKernelButNotATable(t *testing.T) {
	for name, want := range map[string]bool{"large_zstd.fatbin": true, "large_table.fatbin": false} {
		data, err := os.ReadFile("../testdata/shapes/" + name)
		if err != nil {
			t.Fatal(err)
		}
		s := newScanner(Options{})
		s.cursor = streamCursor(bytes.NewReader(data), s.workspace.store[:])
		s.readModule(s.readContainer)
		cubin := s.payloads[slices.IndexFunc(s.payloads, func(p payload) bool { return p.Kind == KindCubin })]
		if got := s.glanceShowsKernel(cubin); got != want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func FuzzFirstLiterals(f *testing.F) {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		f.Fatal(err)
	}
	text, err := os.ReadFile("../testdata/fixtures/compute90a.ptx")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(encoder.EncodeAll(text, nil))
	f.Fuzz(func(t *testing.T, frame []byte) {
		if literals := new(inflater).firstLiterals(frame); len(literals) > 2*zstdBlockSize {
			t.Errorf("%d literals", len(literals))
		}
	})
}
