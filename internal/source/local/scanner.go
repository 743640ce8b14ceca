// Package local turns an input into an inventory. Every input, be it a folder, an archive or an
// image, becomes a list of entries, and Assemble gives the entries to their packages.
package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/source/cache"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

// Revision must change whenever the same bytes would give a different Entry or inventory. It outdates the cache.
const Revision = "14"

// Detail is how much a scan records.
type Detail int

// The levels of detail.
const (
	Groups  Detail = iota // all that a verdict needs
	Modules               // and each module
	Kernels               // and each module's kernels, which is much slower
)

// Options adjusts a Scanner. The zero value is the fast path on every core.
type Options struct {
	Workers int
	Detail  Detail
	// Patient lets a scan keep more requests in flight than it has workers, if the file system turns out to be slow.
	Patient bool
	// Cache remembers the files of folders from one scan to the next. It may be nil.
	Cache *cache.Store
	// OpenImage scans a disk image, which is named or lies in a folder. If it is nil, those are not assessed.
	OpenImage func(ctx context.Context, name string) *inventory.Inventory
}

// Scanner scans inputs. It is safe for concurrent use, and bounds the work and memory of all its scans together.
type Scanner struct {
	options Options
	// A job that looks at or reads files holds a slot of requests. A scan of one binary also holds
	// a slot of binaries, and a walk of an archive on disk one of archives.
	requests, binaries, archives slots
	pace                         pace
	windows                      *archive.Budget
	files, bytes                 atomic.Int64
	// fileSystems has the fileSystem of each device.
	fileSystems sync.Map
	now         func() time.Time
	began       time.Time
}

// windowBudget is the memory for decompression windows. It fits the largest real one twice.
const windowBudget = 320 << 20

// New returns a Scanner.
func New(options Options) *Scanner {
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	s := &Scanner{options: options, windows: archive.NewBudget(windowBudget), now: time.Now, began: time.Now()}
	s.archives = make(slots, options.Workers)
	var widenRequests, widenBinaries func()
	s.requests, widenRequests = newSlots(options.Workers, patientRequests)
	s.binaries, widenBinaries = newSlots(options.Workers, patientBinaries)
	s.pace.widen = func() {
		if options.Patient {
			widenRequests()
			widenBinaries()
		}
	}
	return s
}

// Options returns the options in force.
func (s *Scanner) Options() Options { return s.options }

// ArchiveOptions returns the options for a walk that shares the scanner's memory.
func (s *Scanner) ArchiveOptions() archive.Options {
	return archive.Options{Workers: s.options.Workers, Memory: s.windows, Verify: true}
}

// Progress returns the number of files looked at so far, and the bytes of binaries among them.
func (s *Scanner) Progress() (files, bytes int64) { return s.files.Load(), s.bytes.Load() }

// Path scans a folder, an environment, an archive or a binary. What cannot be read becomes a
// problem. The inventory is not finished: it still has the packages without GPU code.
func (s *Scanner) Path(ctx context.Context, name string) *inventory.Inventory {
	info, err := os.Stat(name)
	if err != nil {
		return Failed(name, err)
	}
	if info.IsDir() {
		inv, _ := s.Python(ctx, Python{Environment: name})
		return inv
	}
	file, err := Open(name)
	if err != nil {
		return Failed(name, err)
	}
	defer file.Close()
	if !info.Mode().IsRegular() {
		return s.Stream(ctx, name, file)
	}
	head, content, err := start(io.NewSectionReader(file, 0, info.Size()), InputHeadSize)
	if err != nil {
		return Failed(name, err)
	}
	if isDiskImage(name, head) && s.options.OpenImage != nil {
		return s.options.OpenImage(ctx, name)
	}
	if identify(name, head) == archiveContent {
		s.archives <- struct{}{}
		defer func() { <-s.archives }()
	}
	return s.input(ctx, name, head, content)
}

// Stream is Path for an archive or a binary that can be read only once. name labels it in the inventory.
func (s *Scanner) Stream(ctx context.Context, name string, r io.Reader) *inventory.Inventory {
	head, content, err := Peek(r, InputHeadSize)
	if err != nil {
		return Failed(name, err)
	}
	return s.input(ctx, name, head, content)
}

// Package is Stream for a package that is to be linked with others. The layout is empty unless it is a sound archive.
// content is an *io.SectionReader if it can seek.
func (s *Scanner) Package(ctx context.Context, name string, content io.Reader) (*inventory.Inventory, *Layout) {
	head, content, err := start(content, InputHeadSize)
	switch {
	case err != nil:
		return Failed(name, err), new(Layout)
	case identify(baseName(name), head) != archiveContent:
		return s.input(ctx, name, head, content), new(Layout)
	}
	entry := s.container(ctx, setting{links: true}, filepath.ToSlash(name), head, content)
	if entry.Archive == nil || entry.Problem != "" {
		return assembleInput(name, entry), new(Layout)
	}
	return entry.Archive.AssemblePackage(name)
}

// InputHeadSize is how much of an input Recognises should see. PTX can start with long comments.
const InputHeadSize = 16 << 10

// Recognises reports whether an input that starts with head is an archive or a binary.
func Recognises(head []byte) bool { return identify("", head) != otherContent }

// input scans a file that the user named. content is an *io.SectionReader if it can seek.
func (s *Scanner) input(ctx context.Context, name string, head []byte, content io.Reader) *inventory.Inventory {
	path := filepath.ToSlash(name)
	switch kind := identify(baseName(name), head); {
	case isDiskImage(name, head):
		return Failed(name, packedImage(name, head))
	case kind == otherContent && !IsScript(head) && !mayHavePayload(name, head) && !namedLikeCodeArchive(name):
		return Failed(name, unrecognised(head))
	case kind == otherContent, kind == archiveContent:
		entry := s.container(ctx, setting{links: !NamedLikePackage(path)}, path, head[:min(len(head), HeadSize)], content)
		if kind == otherContent && entry.Irrelevant != "" {
			return Failed(name, unrecognised(head))
		}
		return assembleInput(name, entry)
	default:
		return assembleInput(name, s.program(ctx, setting{}, path, kind, content))
	}
}

func assembleInput(name string, entry Entry) *inventory.Inventory {
	switch {
	case entry.Archive != nil && entry.Problem != "":
		return inventory.Failed(name, entry.Problem, entry.Hint)
	case entry.Archive != nil && entry.Binary != nil:
		members := *entry.Archive
		members.Add(Entry{Path: baseName(name), Size: entry.Size, Binary: entry.Binary})
		members.Size = entry.Size
		return members.AssembleArchive(name)
	case entry.Archive != nil:
		return entry.Archive.AssembleArchive(name)
	case entry.Binary == nil && entry.Problem == "":
		return Failed(name, archive.ErrNotArchive)
	case entry.Binary != nil && entry.Binary.File != nil:
		entry.Binary.File.Named = true
	}
	return Assemble(inventory.Source{Name: name, Kind: inventory.SingleFile}, []Entry{entry})
}

// Installed is Path for a library that an environment loads from elsewhere. It is remembered like the environment's own.
func (s *Scanner) Installed(ctx context.Context, name string) *inventory.Inventory {
	stamp, err := s.stampOf(noParent, name)
	if err != nil || stamp.kind != regularFile {
		return s.Path(ctx, name)
	}
	memory := s.recall(name, everything)
	file := candidate{place: place{name: filepath.ToSlash(name), path: name}, stamp: stamp, treatment: readAsBinary}
	entry := s.factsOf(ctx, file, memory)
	memory.save()
	return assembleInput(name, entry)
}

// Failed returns the inventory of an input that could not be read, with the next step for that cause.
func Failed(name string, err error) *inventory.Inventory {
	message, hint := describe(err)
	return inventory.Failed(name, message, hint)
}

func describe(err error) (message, hint string) {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // the problem names the path itself
		err = pathErr.Err
	}
	_, isLimit := errors.AsType[*archive.LimitError](err)
	switch {
	case hinted.Hint(err) != "":
		hint = hinted.Hint(err)
	case errors.Is(err, fs.ErrNotExist):
		hint = "check the path"
	case errors.Is(err, fs.ErrPermission):
		hint = "run archscan as a user who can read it"
	case errors.Is(err, context.Canceled):
		return "interrupted", ""
	case isLimit:
		hint = "if the package is genuine, unpack it and check the folder"
	case errors.Is(err, errors.ErrUnsupported):
		hint = unpackWay
	}
	return err.Error(), cmp.Or(hint, "download, build or install it again")
}

// baseName is the last element of a path or an address, without a query.
func baseName(name string) string { return path.Base(filepath.ToSlash(name)) }
