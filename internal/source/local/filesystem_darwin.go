package local

import "golang.org/x/sys/unix"

func fileSystemOf(path string) fileSystem {
	var stat unix.Statfs_t
	if unix.Statfs(path, &stat) == nil && unix.ByteSliceToString(stat.Fstypename[:]) == "apfs" {
		return localDisk
	}
	return forgetful
}

// askServer is never needed, since no network file system is trusted here.
func askServer(_ parentFolder, _ string, cached stamp) stamp { return cached }
