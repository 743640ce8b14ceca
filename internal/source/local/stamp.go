package local

import (
	"path/filepath"
	"time"
)

type fileKind byte

const (
	regularFile fileKind = iota
	folderFile
	specialFile
)

// stamp is what the system says of a file without opening it. The times are in nanoseconds.
type stamp struct {
	device, inode           uint64
	size, modified, changed int64
	kind                    fileKind
	// system says how far the file system's word can be taken.
	system fileSystem
	// unconfirmed marks what a client said when its server could not be asked.
	unconfirmed bool
}

// fileSystem is a kind of file system, as far as it matters for remembering files.
type fileSystem byte

const (
	// forgetful ones keep no change time of their own, or are not known to: FAT, squashfs, FUSE, SMB.
	forgetful fileSystem = iota
	localDisk
	networked
	// layered ones pass on the times of whatever lies below them.
	layered
)

// identity is the same for all names of one file.
type identity struct {
	stamp stamp
	path  string
}

// identityOf falls back on the real path where an inode's number cannot be trusted.
func identityOf(file candidate) identity {
	if file.stamp.inode != 0 && file.stamp.system != forgetful {
		return identity{stamp: file.stamp}
	}
	if file.isLink {
		if target, err := filepath.EvalSymlinks(file.path); err == nil {
			return identity{path: target}
		}
	}
	return identity{path: file.path}
}

// showsChanges reports whether any change to the file would change its stamp. Unlike the time of
// modification, the change time cannot be set back.
func (s stamp) showsChanges() bool {
	if s.system == layered {
		// A read-only image below has one time for both, in whole seconds, and another image may repeat it.
		return s.inode != 0 && (s.changed != s.modified || s.changed%int64(time.Second) != 0)
	}
	return s.inode != 0 && s.system != forgetful && !s.unconfirmed
}

// settledBy reports whether a write after the given time would get another change time. A clock that
// is coarse or on another machine needs longer, and so does a large write, which is dated when it begins.
func (s stamp) settledBy(now time.Time) bool {
	const largeWrite = 1 << 20
	margin := 100 * time.Millisecond
	if s.changed%int64(time.Second) == 0 || s.system == networked || s.size > largeWrite {
		margin = 2 * time.Second
	}
	return s.changed < now.Add(-margin).UnixNano()
}
