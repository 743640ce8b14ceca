package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/archscan/archscan/archive"
	"github.com/archscan/archscan/conda"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

// MaxNesting is how deep archives are opened: enough for a wheel in a tarball in a CI artifact.
const MaxNesting = 3

// archive scans a package or a plain archive. content is an *io.SectionReader if it can seek.
func (s *Scanner) archive(ctx context.Context, name string, content io.Reader, depth int) (*inventory.Inventory, error) {
	if depth >= MaxNesting {
		return nil, hinted.New(fmt.Sprintf("archives are nested deeper than the limit of %d", MaxNesting), "unpack the outer one and check the folder")
	}
	var mutex sync.Mutex
	var entries []Entry
	visit, finish := conda.Expand(ctx, s.ArchiveOptions(), func(member archive.Member, body io.Reader) error {
		if entry, ok := s.archiveMember(ctx, name, member, body, depth); ok {
			mutex.Lock()
			defer mutex.Unlock()
			entries = append(entries, entry)
		}
		return ctx.Err()
	})
	content, size := measured(ctx, content)
	var err error
	if file, ok := content.(*io.SectionReader); ok && isZip(file) {
		err = archive.WalkZip(ctx, file, file.Size(), s.ArchiveOptions(), visit)
	} else {
		err = archive.Walk(ctx, content, s.ArchiveOptions(), visit)
	}
	if err == nil {
		err = finish()
	}
	// A verdict on part of a damaged archive could be wrong either way, so there is none.
	if err != nil {
		return nil, err
	}
	inv := Assemble(inventory.Source{Name: name, Kind: inventory.Archive}, entries)
	RecordSize(inv, name, size())
	for i, problem := range inv.Problems {
		if !strings.HasPrefix(problem.Path, name+"/") {
			inv.Problems[i].Path = name + "/" + problem.Path
		}
	}
	return inv, nil
}

func isZip(file io.ReaderAt) bool {
	head, _ := readHead(file, make([]byte, HeadSize)) // the walk reports a failure to read
	return archive.Detect(head) == archive.Zip
}

func (s *Scanner) archiveMember(ctx context.Context, outer string, member archive.Member, body io.Reader, depth int) (Entry, bool) {
	switch {
	case member.Kind == archive.Hardlink:
		return Entry{Path: member.Name, HardLink: member.Link}, mayBeBinary(member.Name)
	case member.Kind != archive.Regular:
		return Entry{}, false
	case path.Ext(outer) == ".whl" || path.Ext(outer) == ".conda":
		// Assemble would drop an archive inside a package; knowing that early saves the work.
		return s.Member(ctx, member.Name, body)
	}
	return s.member(ctx, member.Name, body, func(content io.Reader) (Entry, bool) {
		return s.nestedArchive(ctx, outer, member.Name, content, depth+1)
	})
}

// nestedArchive scans an archive that lies in a folder or in another archive.
func (s *Scanner) nestedArchive(ctx context.Context, outer, name string, content io.Reader, depth int) (Entry, bool) {
	label := strings.TrimSuffix(outer, "/") + "/" + name
	inv, err := s.archive(ctx, label, content, depth)
	if errors.Is(err, archive.ErrNotArchive) && !namedLikeArchive(name) && !NamedLikeLibrary(strings.TrimSuffix(name, path.Ext(name))) {
		return Entry{}, false // compressed data
	} else if err != nil {
		inv = Failed(label, err)
	}
	return Entry{Path: name, inner: inv}, true
}

// namedLikeArchive reports whether a name promises an archive, so that anything else in the file is damage.
func namedLikeArchive(name string) bool {
	switch extension := path.Ext(name); extension {
	case ".whl", ".conda", ".zip", ".tar", ".tgz":
		return !isSideFile(name)
	case ".gz", ".bz2", ".xz", ".zst":
		return strings.HasSuffix(name, ".tar"+extension)
	}
	return false
}
