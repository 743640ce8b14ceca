package local

import (
	"context"
	"io"
	"sync/atomic"
)

// meter counts what is read from one file, remembers the first failure, and stops when its context ends.
type meter struct {
	ctx   context.Context
	total *atomic.Int64
	count int64
	err   error
}

// wrap returns a metered reader, which is an *io.SectionReader if content is.
func (m *meter) wrap(content io.Reader) io.Reader {
	if file, ok := content.(*io.SectionReader); ok {
		return io.NewSectionReader(meteredFile{m, file}, 0, file.Size())
	}
	return meteredStream{m, content}
}

func (m *meter) record(n int, err error) (int, error) {
	m.count += int64(n)
	m.total.Add(int64(n))
	if err == nil && m.ctx.Err() != nil {
		n, err = 0, m.ctx.Err()
	}
	if err != nil && err != io.EOF && m.err == nil { //nolint:errorlint // only a bare EOF is a clean end
		m.err = err
	}
	return n, err
}

type meteredFile struct {
	*meter
	file io.ReaderAt
}

func (f meteredFile) ReadAt(data []byte, offset int64) (int, error) {
	return f.record(f.file.ReadAt(data, offset))
}

type meteredStream struct {
	*meter
	stream io.Reader
}

func (s meteredStream) Read(data []byte) (int, error) { return s.record(s.stream.Read(data)) }
