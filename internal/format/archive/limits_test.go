package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"
)

// zstdFrame is a frame that declares a window of 1<<windowLog bytes and holds content uncompressed.
func zstdFrame(windowLog byte, content []byte) []byte {
	header := len(content)<<3 | 1
	return append([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3, byte(header), byte(header >> 8), byte(header >> 16)},
		content...)
}

func zstdZeros(mebibytes int) []byte {
	return bytes.Repeat(must(zstd.NewWriter(nil)).EncodeAll(make([]byte, 1<<20), nil), mebibytes)
}

// zerosTar is a compressed tar with one member of the given size.
func zerosTar(mebibytes int) []byte {
	var header bytes.Buffer
	check(tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "zeros", Size: int64(mebibytes) << 20}))
	return slices.Concat(zstdFrame(20, header.Bytes()), zstdZeros(mebibytes), zstdFrame(20, tarOf()))
}

func zipDeclaring(sizes ...uint64) []byte {
	return zipOf(func(w *zip.Writer) {
		for _, size := range sizes {
			must(w.CreateRaw(&zip.FileHeader{Name: "zeros", Method: zip.Deflate, UncompressedSize64: size}))
		}
	})
}

func TestLimits(t *testing.T) {
	hugeDictionary := slices.Clone(samples(t)["one.tar.xz"])
	block := hugeDictionary[12:][:(hugeDictionary[12]+1)*4]
	block[bytes.Index(block, []byte("\x21\x01"))+2] = 38
	le.PutUint32(block[len(block)-4:], crc32.ChecksumIEEE(block[:len(block)-4]))

	plain := zipOf(func(w *zip.Writer) { store(w, "a", make([]byte, 1000)) })
	directory, end := bytes.Index(plain, []byte(zipCentral)), bytes.Index(plain, []byte(zipEnd))
	repeatEntry := func(n int) []byte {
		trailer := slices.Clone(plain[end:])
		le.PutUint16(trailer[10:], uint16(n))
		le.PutUint32(trailer[12:], uint32(n*(end-directory)))
		return slices.Concat(plain[:directory], bytes.Repeat(plain[directory:end], n), trailer)
	}
	for _, test := range []struct {
		name string
		walk walker
		data []byte
		want Limit
	}{
		{"tar bomb", stream, zerosTar(20 << 10), ExpansionLimit},
		{"huge tar member", stream, zerosTar(65 << 10), MemberSizeLimit},
		{"endless padding", stream, zstdZeros(1 << 10), MetadataLimit},
		{"zstd window", stream, zstdFrame(31, tarOf()), WindowLimit},
		{"later zstd window", stream, append(zstdFrame(20, tarOf()), zstdFrame(31, nil)...), WindowLimit},
		{"xz dictionary", stream, hugeDictionary, WindowLimit},
		{"zip bomb", randomAccess, zipDeclaring(3<<30, 3<<30), ExpansionLimit},
		{"streamed zip bomb", stream, zipDeclaring(slices.Repeat([]uint64{1 << 30}, 4)...), ExpansionLimit},
		{"huge zip", randomAccess, zipDeclaring(slices.Repeat([]uint64{60 << 30}, 5)...), SizeLimit},
		{"overlap", randomAccess, repeatEntry(3), OverlapLimit},
		{"many members", randomAccess, repeatEntry(MaxMembers + 10_000), MembersLimit},
	} {
		var limit *LimitError
		err := test.walk(test.data, skipAll)
		if !errors.As(err, &limit) || limit.Limit != test.want || !strings.Contains(err.Error(), string(test.want)) {
			t.Errorf("%s: %v", test.name, err)
		}
	}
}

func TestTenGigabyteMemberIsWithinLimits(t *testing.T) {
	if err := randomAccess(zipDeclaring(10<<30, 1<<30), skipAll); err != nil {
		t.Error(err)
	}
	if err := stream(zerosTar(300), skipAll); err != nil {
		t.Errorf("high expansion under the floor: %v", err)
	}
}

func TestAStrictWalkStopsInsideAMember(t *testing.T) {
	var deflated bytes.Buffer
	w := must(flate.NewWriter(&deflated, flate.DefaultCompression))
	must(w.Write(make([]byte, 1<<20)))
	check(w.Flush())
	zipBomb := zipOf(func(w *zip.Writer) {
		stored := bytes.Repeat(deflated.Bytes(), 1<<10)
		header := &zip.FileHeader{Name: "zeros", Method: zip.Deflate, CompressedSize64: uint64(len(stored)), UncompressedSize64: 1 << 30}
		must(must(w.CreateRaw(header)).Write(stored))
	})
	for name, data := range map[string][]byte{"tar": zerosTar(1 << 10), "zip": zipBomb} {
		var read int64
		err := Walk(t.Context(), bytes.NewReader(data), Options{Strict: true}, func(_ Member, body io.Reader) (err error) {
			read, err = io.Copy(io.Discard, body)
			return err
		})
		if _, isLimit := errors.AsType[*LimitError](err); !isLimit || read > 2*FreeExpansion {
			t.Errorf("%s, after %d bytes: %v", name, read, err)
		}
	}
}

func TestBudgetMakesWalksWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := Options{Memory: NewBudget(20 << 20)}
		data := append(zstdFrame(24, tarOf(tar.Header{Name: "a", Size: 1000})), zstdFrame(24, nil)...)
		slow, feed := io.Pipe()
		first, next, cancelled := make(chan error, 1), make(chan error, 1), make(chan error, 1)
		go func() { first <- Walk(t.Context(), io.MultiReader(bytes.NewReader(data), slow), o, skipAll) }()
		synctest.Wait()
		ctx, cancel := context.WithCancel(t.Context())
		go func() { next <- Walk(t.Context(), bytes.NewReader(data), o, skipAll) }()
		go func() { cancelled <- Walk(ctx, bytes.NewReader(data), o, skipAll) }()
		time.Sleep(10 * idleTime)
		if cancel(); !errors.Is(<-cancelled, context.Canceled) || len(next) > 0 {
			t.Error("a walk did not wait for memory")
		}
		feed.Close()
		if err := errors.Join(<-first, <-next); err != nil {
			t.Error(err)
		}
	})
}

func TestBudgetAllowsNestedAndOversizedWalks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := Options{Memory: NewBudget(1 << 20)}
		// The padding is more than is decoded ahead, so an outer walk still holds its memory.
		data := append(zstdFrame(24, tarOf(tar.Header{Name: "a"})), zstdZeros(8)...)
		var nest func(depth int) error
		nest = func(depth int) error {
			if depth == 0 {
				return nil
			}
			return Walk(t.Context(), bytes.NewReader(data), o, func(Member, io.Reader) error { return nest(depth - 1) })
		}
		other := make(chan error)
		go func() { other <- nest(2) }()
		if err := errors.Join(nest(3), <-other); err != nil {
			t.Error(err)
		}
	})
}
