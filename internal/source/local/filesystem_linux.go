package local

import (
	"time"

	"golang.org/x/sys/unix"
)

// The magic numbers that package unix lacks.
const (
	zfsMagic    = 0x2fc12fc1
	lustreMagic = 0x0bd00bd0
	gpfsMagic   = 0x47504653
	beegfsMagic = 0x19830326
)

func fileSystemOf(path string) fileSystem {
	var stat unix.Statfs_t
	if unix.Statfs(path, &stat) != nil {
		return forgetful
	}
	switch uint32(stat.Type) { // its width depends on the CPU
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, zfsMagic:
		return localDisk
	case unix.NFS_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, lustreMagic, gpfsMagic, beegfsMagic:
		return networked
	case unix.OVERLAYFS_SUPER_MAGIC:
		return layered
	}
	return forgetful
}

// askServer renews a stamp, since a client answers from its own copy for up to a minute. Where
// the kernel is too old for that, the file is not remembered.
func askServer(parent parentFolder, name string, cached stamp) stamp {
	const wanted = unix.STATX_INO | unix.STATX_SIZE | unix.STATX_MTIME | unix.STATX_CTIME
	var stat unix.Statx_t
	if unix.Statx(parent.fd, name, unix.AT_STATX_FORCE_SYNC, wanted, &stat) != nil || stat.Mask&wanted != wanted {
		cached.unconfirmed = true
		return cached
	}
	nanoseconds := func(t unix.StatxTimestamp) int64 { return time.Unix(t.Sec, int64(t.Nsec)).UnixNano() }
	cached.inode, cached.size = stat.Ino, int64(stat.Size)
	cached.modified, cached.changed = nanoseconds(stat.Mtime), nanoseconds(stat.Ctime)
	return cached
}
