package local

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/format/diskimage"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/hinted"
)

// A disk image keeps its directory at its end, so it is opened only where it is a file of its own.

func isDiskImage(name string, head []byte) bool {
	return diskimage.Detect(name, head) != diskimage.None && !isAppleSidecar(name)
}

// packedImage is the error for a disk image in a stream, an archive or another image.
func packedImage(name string, head []byte) error {
	return hinted.Wrap(archive.Unsupported(diskimage.Detect(name, head)+", which archscan opens only as a file on disk"),
		"save it as a file of its own, and check that")
}

var errImageBehind = hinted.New("a disk image behind a script, or behind a program that is not marked as an AppImage",
	"if it is an AppImage, give it a name that ends in .AppImage; otherwise unpack it and check the folder")

// setImageAside leaves a disk image for the end of the walk.
func (w *walker) setImageAside(image candidate) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.tree.images = append(w.tree.images, image)
	w.tree.Add(Entry{Path: image.name, Irrelevant: opened})
}

// addImages makes each disk image of a folder a source of its own, under its own name before that of a link.
func (s *survey) addImages(folder string, images []candidate) {
	slices.SortFunc(images, func(a, b candidate) int {
		return cmp.Or(lists.FalseFirst(a.isLink, b.isLink), cmp.Compare(a.name, b.name))
	})
	seen := map[identity]bool{}
	for _, image := range images {
		if id := identityOf(image); !seen[id] {
			seen[id] = true
			s.inv.Add(s.options.OpenImage(s.ctx, labelIn(folder, image.name)))
		}
	}
}

// VersionOf returns a key for the cache that changes whenever a file does, or "" if a change could go unnoticed.
func (s *Scanner) VersionOf(name string) string {
	resolved, err := realPath(name)
	if err != nil {
		return ""
	}
	at, err := s.stampOf(noParent, resolved)
	if err != nil || !at.showsChanges() || !at.settledBy(s.now()) {
		return ""
	}
	return fmt.Sprintf("%q %d %d %d %d %q %q", resolved, at.inode, at.size, at.modified, at.changed, program(), rights())
}
