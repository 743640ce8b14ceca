package local

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/format/conda"
	"github.com/archscan/archscan/internal/format/payload"
	"github.com/archscan/archscan/internal/text/hinted"
)

// MaxNesting is how deep archives are opened: enough for a wheel in a tarball in a CI artifact.
// The count starts again inside a package, so that the package reads the same wherever it lies.
const MaxNesting = 3

var errTooDeep = hinted.Wrap(archive.Unsupported(fmt.Sprintf("archives are nested deeper than the limit of %d", MaxNesting)),
	"unpack the outer one and check the folder")

// archive reads a zip, or a tar or cpio archive that may be compressed.
func (s *Scanner) archive(ctx context.Context, at setting, name string, format archive.Format, content io.Reader) Entry {
	isPackage := hasExtension(name, ".whl", ".conda")
	reader := s.newArchiveReader(at, name, isPackage)
	content, size := measured(ctx, content)
	entry := reader.read(ctx, walkOf(format, content))
	reader.tree.Size = size()
	if file, seekable := content.(*io.SectionReader); seekable && format == archive.Zip && entry.MayBeData {
		// A zip that has lost its directory still shows from its start whether it held code.
		fromStart := walkOf(archive.None, io.NewSectionReader(file, 0, file.Size()))
		again := s.newArchiveReader(at, name, isPackage).read(ctx, fromStart)
		entry.MayBeData = !again.holds(showsCode)
	}
	return entry
}

func walkOf(format archive.Format, content io.Reader) payload.Walk {
	return func(ctx context.Context, o archive.Options, visit archive.Visit) (err error) {
		visit, finish := conda.Expand(ctx, o, visit)
		if file, seekable := content.(*io.SectionReader); seekable && format == archive.Zip {
			err = archive.WalkZip(ctx, file, file.Size(), o, visit)
		} else {
			err = archive.Walk(ctx, content, o, visit)
		}
		if err != nil {
			return err
		}
		return finish()
	}
}

// archiveReader gathers the members of one archive.
type archiveReader struct {
	*Scanner
	at        setting
	name      string
	isPackage bool

	mutex sync.Mutex
	tree  Tree
	names memberNames
}

func (s *Scanner) newArchiveReader(at setting, name string, isPackage bool) *archiveReader {
	return &archiveReader{Scanner: s, at: at, name: name, isPackage: isPackage}
}

// read gives an entry that has every member, or else a problem.
func (r *archiveReader) read(ctx context.Context, walk payload.Walk) Entry {
	if r.at.depth >= MaxNesting {
		return unreadableArchive(r.name, errTooDeep)
	}
	options := r.ArchiveOptions()
	options.Strict = r.at.isAppended
	err := walk(ctx, options, func(member archive.Member, body io.Reader) error {
		r.add(member, r.member(ctx, member, body))
		return ctx.Err()
	})
	if err != nil {
		entry := unreadableArchive(r.name, err)
		entry.MayBeData = entry.MayBeData && !r.tree.holds(showsCode)
		return entry
	}
	for i, entry := range r.tree.Entries {
		if target, isLink := r.names.links[entry.Path]; isLink && entry.Binary == nil {
			r.tree.Entries[i] = r.names.settleLink(entry, target, r.settingOf(entry.Path).packaged)
		}
	}
	// The members of a zip are read side by side, and end in any order.
	slices.SortStableFunc(r.tree.Entries, func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) })
	return Entry{Path: r.name, Archive: &r.tree}
}

func (r *archiveReader) member(ctx context.Context, member archive.Member, body io.Reader) Entry {
	r.files.Add(1)
	if member.Kind != archive.Regular && IsSideFile(member.Name) {
		return Entry{Path: member.Name, Binary: &Binary{}} // its name is all that counts
	}
	switch member.Kind {
	case archive.Hardlink:
		return Entry{Path: member.Name, HardLink: member.Link}
	case archive.Symlink:
		return Entry{Path: member.Name, Irrelevant: OtherName}
	case archive.Other:
		return Entry{Path: member.Name, Irrelevant: notAFile}
	}
	// A package's JARs and arrays have thousands of these, and a peek at each would slow the scan of an environment.
	if r.at.packaged && hasExtension(member.Name, ".class", ".npy") {
		return Entry{Path: member.Name, Irrelevant: NoGPUCode}
	}
	return r.examine(ctx, r.settingOf(member.Name), member.Name, body)
}

func (r *archiveReader) settingOf(member string) setting {
	if !r.at.packaged {
		if _, installed := inSiteFolder(member); installed || r.isPackage {
			return setting{packaged: true, links: r.at.links}
		}
	}
	return setting{packaged: r.at.packaged, depth: r.at.depth + 1, links: r.at.links}
}

func (r *archiveReader) add(member archive.Member, entry Entry) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.tree.Add(entry)
	r.names.add(member)
	if member.Kind == archive.Symlink && r.at.links {
		r.tree.AddLink(member.Name, member.Link)
	}
}

// showsCode is true of a binary, sound or not, and of what was refused unread.
func showsCode(entry *Entry) bool {
	return entry.Binary != nil || entry.Problem != "" && !entry.MayBeData
}
