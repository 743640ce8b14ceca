package pe

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/archscan/archscan/internal/format/excerpt"
	"github.com/archscan/archscan/internal/format/gpucode"
	"github.com/archscan/archscan/inventory"
)

// Format is that of Windows' programs, DLLs and objects.
var Format = gpucode.Format{Is: is, Read: scan, Extent: extent, OS: system, Linkable: true}

const system = "windows"

func scan(content io.Reader, options gpucode.Options) (*gpucode.Binary, error) {
	h, start, err := readStart(content)
	if err != nil {
		return nil, err
	}
	if file, seekable := content.(*io.SectionReader); seekable {
		host, err := h.describe(file, file.Size(), options)
		if err != nil {
			return nil, err
		}
		return gpucode.SearchFile(file, host, options)
	}
	tables := excerpt.New(options.Readers.Landmarks...)
	if at, _ := h.placeOf(h.imports); at >= 0 {
		tables.Keep(at-importReach, 2*importReach)
	}
	if at, room := h.placeOf(h.exports); at >= 0 && options.DLL != nil {
		tables.Keep(at, min(h.exportsSize, room))
	}
	kept := map[string]bool{}
	for _, s := range h.Sections {
		if !kept[s.Name] && options.Readers.Want(&h.Host, s) {
			kept[s.Name] = true
			tables.Keep(s.Offset, gpucode.SectionHeadSize)
		}
	}
	describe := func(size int64) (*gpucode.Host, error) { return h.describe(tables, size, options) }
	return gpucode.SearchStream(io.MultiReader(bytes.NewReader(start), content), tables, describe, options)
}

func extent(head []byte) gpucode.Extent {
	h, _, err := readStart(bytes.NewReader(head))
	if err != nil || h.Type == inventory.Object {
		return gpucode.Extent{}
	}
	return gpucode.Extent{Loaded: h.end, End: h.end, Runs: h.Type == inventory.Executable}
}

// readStart reads the headers, and returns the bytes that it took from r.
func readStart(r io.Reader) (*headers, []byte, error) {
	var start bytes.Buffer
	h, err := readHeaders(func(n int64) ([]byte, error) {
		if n > maxHeaders {
			return nil, errCorruptHeader
		}
		if _, err := io.CopyN(&start, r, max(0, n-int64(start.Len()))); errors.Is(err, io.EOF) {
			return nil, errors.New("truncated: the PE headers are incomplete")
		} else if err != nil {
			return nil, err
		}
		return start.Bytes()[:n], nil
	})
	return h, start.Bytes(), err
}

// describe adds what lies beyond the headers.
func (h *headers) describe(r io.ReaderAt, size int64, options gpucode.Options) (*gpucode.Host, error) {
	if h.end > size {
		return nil, fmt.Errorf("truncated or corrupt: the file has %d bytes, but its last section ends at byte %d", size, h.end)
	}
	h.Read = func(offset, size int64) []byte {
		data := make([]byte, size)
		n, _ := r.ReadAt(data, offset) // a short read is expected at the end of the file
		return data[:n]
	}
	h.readImports()
	if options.DLL != nil && h.Type == inventory.Library && h.word > 0 {
		options.DLL(h.readLinks())
	}
	return &h.Host, nil
}

const (
	// importReach is how far from the import table its names are looked for.
	importReach    = 1 << 20
	descriptorSize = 20
	maxImports     = 1024
)

// readImports lists the imported DLLs. Damage here hides no GPU code, so it is no error.
func (h *headers) readImports() {
	const maxName = 256
	at, _ := h.placeOf(h.imports)
	if h.Type == inventory.Object || at < 0 {
		return
	}
	for table := h.Read(at, descriptorSize*maxImports); len(table) >= descriptorSize; table = table[descriptorSize:] {
		address := le.Uint32(table[12:])
		if address == 0 {
			return
		}
		if nameAt, _ := h.placeOf(address); nameAt >= 0 && nameAt >= at-importReach && nameAt+maxName <= at+importReach {
			if name, _, complete := bytes.Cut(h.Read(nameAt, maxName), []byte{0}); complete {
				h.Needed = append(h.Needed, string(name))
			}
		}
	}
}
