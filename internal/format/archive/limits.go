package archive

import (
	"cmp"
	"fmt"
	"io"
	"sync/atomic"
)

// Limits on one archive. Real packages have members of 1.4 GB, windows of 128 MiB, some tens of
// thousands of members, and expand less than tenfold.
const (
	// MaxSize bounds the decompressed size of an archive.
	MaxSize = 256 << 30
	// MaxMemberSize bounds the decompressed size of one member.
	MaxMemberSize = 64 << 30
	// A container may yield FreeExpansion bytes, and MaxExpansion more for each that it stores. Zeros pass that under every
	// compressor, within about a second. Debian's packages expand up to 230 times, and those above 300 MiB up to 62 times.
	FreeExpansion = 256 << 20
	MaxExpansion  = 100
	// Up to SparseFloor, a zip or a tarball may expand further, since it may hold an empty array or a layer's sparse log.
	// No more than otherMembersFloor of it may lie outside the largest member.
	SparseFloor       = 12 << 30
	otherMembersFloor = 2 << 30
	// MaxWindow bounds the history that a zstd or xz stream may ask its decoder to keep.
	MaxWindow = 512 << 20
	// MaxMembers bounds the number of members, folders included.
	MaxMembers = 1_000_000
	// MaxMetadataSize bounds a zip's directory, the names in a tar, the padding after a tar, and
	// one file of package metadata.
	MaxMetadataSize = 256 << 20
	// MaxHeadersSize bounds metadata that is held whole, such as the fields that describe a package.
	MaxHeadersSize = 16 << 20
)

// Limit names a limit.
type Limit string

// The limits that a LimitError can name.
const (
	SizeLimit       Limit = "decompressed size"
	MemberSizeLimit Limit = "member size"
	ExpansionLimit  Limit = "expansion"
	WindowLimit     Limit = "compression window"
	MembersLimit    Limit = "member count"
	// OverlapLimit is passed when a zip's members take more bytes than the file has.
	OverlapLimit  Limit = "overlapping members"
	MetadataLimit Limit = "metadata size"
)

// LimitError reports input that was refused because it passes a limit.
type LimitError struct {
	Limit Limit
	// Max is in bytes, or a plain number for ExpansionLimit and MembersLimit.
	Max int64
}

func (e *LimitError) Error() string {
	var value string
	switch {
	case e.Limit == ExpansionLimit:
		value = fmt.Sprintf("%d to 1", e.Max)
	case e.Limit == MembersLimit:
		value = fmt.Sprint(e.Max)
	case e.Limit == OverlapLimit:
		value = fmt.Sprintf("together they exceed the file's %d bytes", e.Max)
	case e.Max >= 1<<30:
		value = fmt.Sprintf("%d GiB", e.Max>>30)
	default:
		value = fmt.Sprintf("%d MiB", e.Max>>20)
	}
	return fmt.Sprintf("over the limit on %s (%s)", e.Limit, value)
}

// The LimitErrors for MaxMetadataSize and MaxHeadersSize.
var (
	ErrMetadataLimit error = &LimitError{MetadataLimit, MaxMetadataSize}
	ErrHeadersLimit  error = &LimitError{MetadataLimit, MaxHeadersSize}
)

// LimitMetadata returns a reader that fails past MaxMetadataSize, where io.LimitReader would end quietly.
func LimitMetadata(r io.Reader) io.Reader { return failPast(r, MaxMetadataSize, ErrMetadataLimit) }

// LimitHeaders is LimitMetadata for MaxHeadersSize.
func LimitHeaders(r io.Reader) io.Reader { return failPast(r, MaxHeadersSize, ErrHeadersLimit) }

func failPast(r io.Reader, size int64, failure error) io.Reader {
	limited := &io.LimitedReader{R: r, N: size + 1}
	return readerFunc(func(p []byte) (int, error) {
		if n, err := limited.Read(p); limited.N > 0 {
			return n, err
		}
		return 0, failure
	})
}

// Extent is what the directory of an archive says of a member.
type Extent struct {
	Name         string
	Stored, Size uint64
}

// CheckExpansion is the rule for every container: it refuses so many decompressed bytes from so few stored ones.
func CheckExpansion(decompressed, stored int64) error {
	if (decompressed-FreeExpansion)/MaxExpansion > stored {
		return &LimitError{ExpansionLimit, MaxExpansion}
	}
	return nil
}

// CheckDirectory applies the limits to an archive of this size, none of whose members may yield more than is recorded.
func CheckDirectory(members []Extent, size int64, o Options) error {
	var limits meter
	limits.isStrict.Store(o.Strict)
	limits.in.Store(size)
	room := uint64(size)
	for _, m := range members {
		if m.Stored > room {
			return &LimitError{OverlapLimit, size}
		}
		room -= m.Stored
		if err := limits.member(len(m.Name), m.Size); err != nil {
			return err
		}
	}
	return limits.produced(limits.declared.Load())
}

// meter applies the limits to one archive.
type meter struct {
	in, out atomic.Int64
	// declared sums the sizes that headers have announced. It lets a bomb be refused on a sample,
	// long before SparseFloor bytes have been decoded.
	declared atomic.Int64
	// largest is the size of the largest member so far. It is zero if there is none, or one of unknown size.
	largest atomic.Int64
	// isStrict means that SparseFloor does not apply.
	isStrict atomic.Bool
	// Only the goroutine that reads headers uses these.
	members, nameBytes int64
	unsized            bool
}

// member accounts for a member's header.
func (m *meter) member(nameBytes int, size uint64) error {
	m.members++
	m.nameBytes += int64(nameBytes)
	switch {
	case m.members > MaxMembers:
		return &LimitError{MembersLimit, MaxMembers}
	case m.nameBytes > MaxMetadataSize:
		return ErrMetadataLimit
	case size > MaxMemberSize:
		return &LimitError{MemberSizeLimit, MaxMemberSize}
	}
	if !m.unsized {
		m.largest.Store(max(m.largest.Load(), int64(size), 1))
	}
	m.declared.Add(int64(size))
	return m.produced(0)
}

// unsizedMember accounts for a member whose header gives no size, and which may be the largest.
func (m *meter) unsizedMember() {
	m.unsized = true
	m.largest.Store(0)
}

// produced accounts for n more bytes of decompressed data.
func (m *meter) produced(n int64) error {
	out := m.out.Add(n)
	total := max(out, m.declared.Load())
	switch {
	case total > MaxSize:
		return &LimitError{SizeLimit, MaxSize}
	case m.isStrict.Load(), total > min(SparseFloor, cmp.Or(m.largest.Load(), SparseFloor)+otherMembersFloor):
		return CheckExpansion(out, m.in.Load())
	}
	return nil
}

// counted accounts for what is read from a decoder.
func (m *meter) counted(decoder io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := decoder.Read(p)
		if limit := m.produced(int64(n)); limit != nil {
			return 0, limit
		}
		return n, err
	})
}
