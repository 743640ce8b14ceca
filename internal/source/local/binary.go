package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/format/elf"
	"github.com/archscan/archscan/internal/format/gpucode"
	"github.com/archscan/archscan/internal/format/readers"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// binary scans one file. content is an *io.SectionReader if it can seek.
func (s *Scanner) binary(ctx context.Context, at setting, name string, kind contentKind, content io.Reader) Entry {
	if kind == sideContent {
		return Entry{Path: name, Binary: new(Binary)}
	}
	s.binaries <- struct{}{}
	defer func() { <-s.binaries }()
	meter := &meter{ctx: ctx, total: &s.bytes}
	content = meter.wrap(content)
	symbols := newSymbolReader(at, kind, content)
	b, err := s.readBinary(name, kind, content, preview(ctx, name, kind), symbols)
	if file, seekable := content.(*io.SectionReader); seekable {
		b.file.Size = file.Size()
	} else {
		if err == nil {
			_, err = io.Copy(io.Discard, content) // an archive checks a member at its end
		}
		b.file.Size = meter.count.Load()
	}
	var linkable *Symbols
	if err == nil {
		linkable = symbols.finish(b.file.Size, b.file.Type == inventory.LinkStub)
	}
	// A parser may word a failure to read as damage; the first cause is the one to report.
	if meter.err != nil {
		err = meter.err
	}
	if errors.Is(err, gpucode.ErrOpaque) {
		err = hinted.New(err.Error(), "ask its maker which GPUs it was built for, or try it on the GPU")
	}
	if err != nil {
		return problemEntry(name, err)
	}
	entry := Entry{Path: name, Size: b.file.Size, Binary: &Binary{Needed: b.needed, Symbols: linkable}}
	entry.Binary.HasBackEnd, entry.Binary.LoadsModules = b.signs.HasBackEnd, b.signs.LoadsModules
	entry.Binary.ServesBoth = b.signs.ServesBoth
	isRelevant := func(code inventory.Code) bool { return code.HasModules() || code.Compiler != nil }
	if slices.ContainsFunc(b.file.Code, isRelevant) || b.file.MakesCode != "" {
		entry.Binary.File = &b.file
	}
	watcherOf(ctx)(entry)
	return entry
}

// readBinary scans a file, with kernel names if it needs them. A large library is first read without,
// since that tells whether it does. A stream cannot be read again.
func (s *Scanner) readBinary(name string, kind contentKind, content io.Reader, found func(gpucode.Module),
	symbols *symbolReader,
) (*binaryScan, error) {
	nvidias, isLibrary, allKernels := isNVIDIAs(name), namedAsLibrary(name), s.options.Detail >= Kernels
	pass := func(content io.Reader, names bool) (*binaryScan, error) {
		b := &binaryScan{options: gpucode.Options{
			Readers: readers.All, Names: names, AllKernels: allKernels,
			Found: found, Spare: s.binaries.offer,
		}}
		b.options.Take = func(module *gpucode.Module) error { return b.code.of(module.Vendor).add(b.object, module) }
		b.compiler = watchCompiler(name, &b.options)
		symbols.watch(&b.options)
		// NVIDIA's libraries and compilers keep templates and probes as text, and make code only for themselves.
		b.ignoresText = nvidias || b.compiler != nil
		b.code = newCollectors(collector{
			grouper: grouper{detail: s.options.Detail}, holds: names || allKernels,
			isLibrary: isLibrary, isNVIDIAs: nvidias, ignoresText: b.ignoresText,
		})
		err := b.scan(kind, content)
		b.finish(name)
		return b, err
	}
	file, seekable := content.(*io.SectionReader)
	if nvidias || !isLibrary || !seekable || file.Size() <= smallFile || allKernels {
		return pass(content, !nvidias)
	}
	b, err := pass(io.NewSectionReader(file, 0, file.Size()), false)
	if err != nil || !slices.ContainsFunc(b.code, (*collector).needsNames) {
		return b, err
	}
	return pass(file, true)
}

// binaryScan gathers the facts about one file, which may be a static archive of many objects.
type binaryScan struct {
	options     gpucode.Options
	file        inventory.File
	needed      []string
	code        collectors
	compiler    *inventory.Compiler
	signs       gpucode.Signs
	ignoresText bool
	// object is the member of a static archive that is being read.
	object string
}

func (b *binaryScan) scan(kind contentKind, content io.Reader) error {
	if file, ok := content.(*io.SectionReader); ok && file.Size() > archive.MaxMemberSize {
		return fmt.Errorf("larger than the limit of %d GiB for one file", archive.MaxMemberSize>>30)
	}
	if kind == staticContent {
		return b.scanStatic(content)
	}
	binary, err := kind.format.Read(content, b.options)
	if err != nil {
		return err
	}
	b.file.Type, b.file.Soname, b.needed = binary.Type, binary.Soname, binary.Needed
	if binary.OS != "" {
		b.file.OS, b.file.CPU = binary.OS, binary.CPU
	}
	for _, code := range binary.Code {
		if b.object != "" {
			code.Runtime = arch.Version{} // a static archive links nothing
		}
		b.code.of(code.Vendor).note(code.Code)
		b.signs = cmp.Or(b.signs, code.Signs)
	}
	return nil
}

func (b *binaryScan) scanStatic(content io.Reader) error {
	err := elf.WalkArchive(content, func(name string, body io.Reader) error {
		head, body, err := start(body, HeadSize)
		// An archive also holds import records and compiler IR.
		if kind := identify("", head); err == nil && kind.format != nil && kind.format.Linkable {
			b.object = name
			err = b.scan(kind, body)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	if errors.Is(err, elf.ErrThinArchive) {
		return hinted.New(err.Error(), "check the objects, or the library that is linked from them")
	}
	b.file.Type, b.file.Soname, b.needed = inventory.StaticArchive, "", nil
	return err
}

// finish puts in the file all that was gathered.
func (b *binaryScan) finish(name string) {
	runs := b.file.Type == inventory.Library || b.file.Type == inventory.Executable
	if !runs || b.ignoresText {
		b.signs = gpucode.Signs{}
	}
	b.file.MakesCode = b.signs.MakesCode
	if runs {
		b.file.MakesCode = cmp.Or(b.file.MakesCode, vendors.SignAmong(name, b.needed))
		b.code.of(arch.NVIDIA).code.Compiler = b.compiler
	}
	b.file.Code, b.file.LinksTorch = b.code.finish(), slices.ContainsFunc(b.needed, isTorch)
}

// readHead fills head from the start of a file, or as far as the file goes.
func readHead(file io.ReaderAt, head []byte) ([]byte, error) {
	n, err := file.ReadAt(head, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head[:n], err
}
