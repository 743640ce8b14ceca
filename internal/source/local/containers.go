package local

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/format/deb"
	"github.com/archscan/archscan/internal/format/digest"
	"github.com/archscan/archscan/internal/format/rpm"
	"github.com/archscan/archscan/inventory"
)

// startsContainer reports whether a file starts like one that holds others, whether or not it can be opened.
func startsContainer(head []byte) bool {
	return archive.Detect(head) != archive.None || deb.Is(head) || rpm.Is(head) || sealed(head) != nil || isDiskImage("", head)
}

// promisesArchive reports whether a file that does not start like an archive should have.
func promisesArchive(name string, head []byte) bool {
	switch {
	case isAppleSidecar(name), hasMagic(head, "PYZ\x00"): // PyInstaller's .pyz has only bytecode
		return false
	case isPickle(head): // PyTorch's old checkpoints are called .pth.tar
		return namedLikeCodeArchive(name)
	case hasExtension(name, ".deb", ".rpm", ".cpio", ".7z", ".iso"): // but README.deb is a text
		const shortestText = 16
		return len(head) < shortestText || isErrorPage(head) || isLFSPointer(head) || bytes.IndexByte(head, 0) >= 0
	}
	return namedLikeArchive(name)
}

// isPickle recognises protocols 2 to 5, which start with their number.
func isPickle(head []byte) bool {
	return hasMagic(head, "\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05")
}

// hashedContainer is container. If it finds damage, it adds the hash by which a package's record can vouch for the file.
func (s *Scanner) hashedContainer(ctx context.Context, at setting, name string, head []byte, content io.Reader) Entry {
	hash := digest.NewHash(mayBeDebians(name))
	rest := io.TeeReader(content, hash)
	if file, seekable := content.(*io.SectionReader); seekable {
		rest = io.TeeReader(io.NewSectionReader(file, 0, file.Size()), hash)
	} else {
		content = rest
	}
	entry := s.container(ctx, at, name, head, content)
	if entry.holds(func(e *Entry) bool { return e.MayBeData }) {
		if _, err := io.Copy(io.Discard, rest); err == nil {
			entry.Digests = hash.Set()
		}
	}
	return entry
}

// container reads a file that holds others, or should. content is an *io.SectionReader if it can seek.
func (s *Scanner) container(ctx context.Context, at setting, name string, head []byte, content io.Reader) Entry {
	switch format := archive.Detect(head); {
	case sealed(head) != nil:
		return unreadableArchive(name, sealed(head).refusal())
	case isDiskImage("", head): // behind a script or a program
		return unreadableArchive(name, errImageBehind)
	case deb.Is(head), rpm.Is(head):
		return s.systemPackage(ctx, at, name, head, content)
	case format.IsCompression():
		return s.compressed(ctx, at, name, format, content)
	case len(head) == 0, isLFSPointer(head):
		return unreadableArchive(name, unrecognised(head))
	case format == archive.None:
		return s.unmarked(ctx, at, name, head, content)
	default:
		return s.archive(ctx, at, name, format, content)
	}
}

// unmarked reads a file whose first bytes are those of no container.
func (s *Scanner) unmarked(ctx context.Context, at setting, name string, head []byte, content io.Reader) Entry {
	longHead, content, err := start(content, fileSystemHeadSize)
	if err != nil {
		return unreadableArchive(name, err)
	}
	switch system := sealedFileSystem(longHead); {
	case system != nil:
		return unreadableArchive(name, system.refusal())
	case !isBlank(head):
		at.links = false // what a script carries is not loaded
		return s.script(ctx, at, name, head, content)
	case mayBeFileSystem(head) && !promisesArchive(name, head):
		return Entry{Path: name, Irrelevant: NoGPUCode}
	}
	// A tar of no files is all zeros. Anything else lies behind its end marker.
	entry := s.archive(ctx, at, name, archive.None, content)
	entry.MayBeData = entry.MayBeData && isBlank(longHead) && len(longHead) < fileSystemHeadSize
	return entry
}

// unreadableArchive has no members: a verdict on part of a damaged archive could be wrong either way.
func unreadableArchive(name string, err error) Entry {
	entry := problemEntry(name, err)
	entry.Archive, entry.MayBeData = new(Tree), isDamage(err) && !isLoaded(name)
	return entry
}

// isDamage is false for what is sound, as far as is known, and was refused, and for what goes on unread after its end.
func isDamage(err error) bool {
	_, isLimit := errors.AsType[*archive.LimitError](err)
	return !isLimit && !errors.Is(err, archive.ErrAfterEndMarker) &&
		!errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, context.Canceled)
}

// systemPackage reads a Debian or RPM package.
func (s *Scanner) systemPackage(ctx context.Context, at setting, name string, head []byte, content io.Reader) Entry {
	reader := s.newArchiveReader(at, name, true)
	content, size := measured(ctx, content)
	entry := reader.read(ctx, func(ctx context.Context, o archive.Options, visit archive.Visit) error {
		if deb.Is(head) {
			pkg, err := deb.Walk(ctx, content, o, visit)
			reader.tree.Kind, reader.tree.Package = inventory.Debian, &Metadata{Name: pkg.Name, Version: pkg.Version}
			reader.tree.IsVerified = pkg.HasChecksum
			return err
		}
		pkg, err := rpm.Walk(ctx, content, o, visit)
		reader.tree.Kind, reader.tree.Package = inventory.RPM, &Metadata{Name: pkg.Name, Version: pkg.Version, Digests: pkg.Digests}
		return err
	})
	reader.tree.Size = size()
	return entry
}
