package fatbin

import (
	"bytes"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// glanceShowsKernel looks for the section names of a cubin's first kernel, in much less time than
// decompressing it takes. If it says no, the cubin may still have kernels.
func (s *scanner) glanceShowsKernel(p payload) bool {
	const glance, worthwhileZstd = 1 << 10, 16 << 10
	switch {
	case (p.Codec == LZ4 || p.Codec == Uncompressed) && p.Size > 4*glance:
		start, err := s.inflater.inflate(p.entryHeader, s.stored(p, glance), glance)
		return err == nil && IsCubin(start) && bytes.Contains(start, []byte("\x00.nv.constant0."))
	case p.Codec == Zstd && p.Size > worthwhileZstd:
		// The first use of a word is spelled out in the literals. Only a kernel has code and a bank of parameters.
		literals := s.inflater.firstLiterals(s.stored(p, zstdBlockSize))
		_, rest, hasCode := bytes.Cut(literals, []byte("text."))
		return startsWith(literals, elfMagic) && hasCode && bytes.Contains(rest, []byte("constant0"))
	}
	return false
}

// firstLiterals returns the first quarter of the literals in a frame's first block, or nil if they are not
// in the usual four Huffman streams (RFC 8878, 3.1.1.3.1). The library cannot stop within a block.
func (f *inflater) firstLiterals(frame []byte) []byte {
	const blockHeaderSize, longestHeader, jumpTableSize, compressed = 3, 8, 6, 2
	var header zstd.Header
	block, err := header.DecodeAndStrip(frame)
	if err != nil || len(block) < blockHeaderSize+longestHeader || block[0]>>1&3 != compressed {
		return nil
	}
	fields := le.Uint64(block[blockHeaderSize:])
	format := int(fields >> 2 & 3)
	if fields&3 != compressed || format == 0 {
		return nil
	}
	sizeBits := 6 + 4*format
	count := int(fields >> 4 & (1<<sizeBits - 1))
	table, streams, err := huff0.ReadTable(block[blockHeaderSize+2+format:], f.huffman)
	if err != nil || len(streams) < jumpTableSize {
		return nil
	}
	f.huffman = table
	first, ok := subslice(streams, jumpTableSize, uint64(le.Uint16(streams)))
	if !ok {
		return nil
	}
	f.reserve(count)
	literals, err := table.Decoder().Decompress1X(f.out[:0:count], first)
	if err != nil {
		return nil
	}
	return literals
}
