package local

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/archscan/archscan/internal/format/archive"
)

// compressed reads a file under a compressor, which may be an archive, a binary or data.
func (s *Scanner) compressed(ctx context.Context, at setting, name string, format archive.Format, content io.Reader) Entry {
	stored, content, err := start(content, firstBlockSize(format))
	if err != nil {
		return unreadableArchive(name, err)
	}
	head, err := s.decompressedHead(ctx, stored)
	switch inner := archive.Detect(head); {
	case err == nil && isCompressedData(name, head):
		return Entry{Path: name, Irrelevant: NoGPUCode}
	case inner == archive.Tar, inner == archive.Cpio, namedLikeTar(name) && (err != nil || !Recognises(head)):
		return s.archive(ctx, at, name, format, content)
	case at.depth > MaxNesting:
		return unreadableArchive(name, errTooDeep)
	}
	options := s.ArchiveOptions()
	options.Strict = true
	plain, err := archive.Decompress(ctx, content, options)
	if err != nil {
		return unreadableArchive(name, err)
	}
	defer plain.Close()
	innerName, _ := uncompressedName(name)
	at.depth++
	at.links = at.links && archive.Detect(head) != archive.None // a compressed library is not loaded
	entry := s.examine(ctx, at, innerName, plain)
	entry.Path = name
	if entry.Problem != "" {
		entry.Archive, entry.MayBeData = new(Tree), entry.MayBeData && !isLoaded(name)
	}
	return entry
}

// isCompressedData takes the name of a compressed file, and the first bytes that it stands for.
func isCompressedData(name string, head []byte) bool {
	inner, _ := uncompressedName(name)
	return treatmentOf(inner, identify(inner, head), head) == passOver
}

// isDataUnderCompress tells a .Z file that holds data, as astropy's tests have, from one that would have to be opened.
func isDataUnderCompress(name string, head []byte) bool {
	if !hasMagic(head, archive.CompressMagic) || extensionOf(name) != ".z" {
		return false
	}
	inner := archive.CompressHead(head)
	return len(inner) > 0 && isCompressedData(name, inner)
}

// Matters reports whether a file has to be read whole, going by its name and at least HeadSize of its first bytes.
func (s *Scanner) Matters(ctx context.Context, name string, start []byte) bool {
	head := start[:min(len(start), HeadSize)]
	if archive.Detect(head).IsCompression() {
		inner, err := s.decompressedHead(ctx, start)
		return err != nil || !isCompressedData(name, inner)
	}
	return treatmentOf(name, identify(name, head), head) != passOver
}

// firstBlockSize is the most that a format's decoder usually needs before it yields anything.
func firstBlockSize(format archive.Format) int {
	switch format {
	case archive.Gzip:
		return 16 << 10
	case archive.Bzip2:
		return 1 << 20
	}
	return 160 << 10
}

// decompressedHead returns the first HeadSize bytes that the start of a compressed file stands for.
func (s *Scanner) decompressedHead(ctx context.Context, stored []byte) ([]byte, error) {
	options := s.ArchiveOptions()
	options.Workers = 1
	plain, err := archive.Decompress(ctx, bytes.NewReader(stored), options)
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(plain, HeadSize))
	return head, errors.Join(err, plain.Close())
}
