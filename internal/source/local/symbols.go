package local

import (
	"errors"
	"io"

	"github.com/archscan/archscan/internal/format/dynamic"
	"github.com/archscan/archscan/internal/format/elf"
	"github.com/archscan/archscan/internal/format/gpucode"
	"github.com/archscan/archscan/internal/format/pe"
)

// Symbols is what the dynamic loader takes from a library or a program.
type Symbols struct {
	// Facts is empty if there is Damage. That is held against the file only where its links are followed.
	Facts  dynamic.Stored `json:"facts,omitempty"`
	Damage string         `json:"damage,omitempty"`
	Stub   bool           `json:"stub,omitempty"`
}

// symbolReader gives the same Symbols for a file and for a stream. A nil one reads nothing.
type symbolReader struct {
	// file is nil for a stream.
	file   *io.SectionReader
	stream dynamic.Stream
	// dll comes from the reader of Windows' files.
	isWindows bool
	dll       *dynamic.Facts
}

func newSymbolReader(at setting, kind contentKind, content io.Reader) *symbolReader {
	if !at.links || kind.format == nil || kind.format.OS != elf.Format.OS && kind.format.OS != pe.Format.OS {
		return nil
	}
	file, _ := content.(*io.SectionReader)
	return &symbolReader{file: file, isWindows: kind.format.OS == pe.Format.OS}
}

// watch has a scan show the reader a DLL's tables, or the bytes between a stream's modules.
func (r *symbolReader) watch(options *gpucode.Options) {
	switch others := options.Between; {
	case r == nil:
	case r.isWindows:
		options.DLL = func(facts *dynamic.Facts) { r.dll = facts }
	case r.file == nil:
		options.Between = func(offset int64, data []byte) {
			r.stream.Observe(offset, data)
			if others != nil {
				others(offset, data)
			}
		}
	}
}

// finish returns nil for a file that the loader has no part in.
func (r *symbolReader) finish(size int64, isStub bool) *Symbols {
	if r == nil || r.isWindows && r.dll == nil {
		return nil
	}
	var facts *dynamic.Facts
	var err error
	switch {
	case r.isWindows:
		facts = r.dll
	case r.file != nil:
		facts, err = dynamic.Read(r.file, size)
	default:
		facts, err = r.stream.Facts(size)
	}
	switch {
	case errors.Is(err, dynamic.ErrNotDynamic):
		return nil
	case err != nil:
		return &Symbols{Damage: err.Error()}
	}
	return &Symbols{Facts: facts.Stored(), Stub: isStub}
}
