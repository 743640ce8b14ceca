//go:build unix

package local

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Open opens a file or folder for reading. Unlike os.Open, it does not wait for a FIFO's writer.
func Open(path string) (*os.File, error) { return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0) }

// openFolder spares each folder the attempt to add it to the poller.
func openFolder(path string) (*os.File, error) {
	fd, err := retry(func() (int, error) { return unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// parentFolder is an open folder in which files are found by their last name. With noParent, a name is a whole path.
type parentFolder struct {
	fd   int
	path string
}

var noParent = parentFolder{fd: unix.AT_FDCWD}

func parentOf(folder *os.File) parentFolder {
	return parentFolder{fd: int(folder.Fd()), path: strings.TrimSuffix(folder.Name(), "/") + "/"}
}

func (p parentFolder) pathOf(name string) string { return p.path + name }

// readHead reads the start of a file in three system calls, half of what package os makes.
// It runs once for every file of an environment.
func (p parentFolder) readHead(name string, head []byte) ([]byte, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(p.fd, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0) })
	if err != nil {
		return nil, err
	}
	n, err := retry(func() (int, error) { return unix.Read(fd, head) })
	_ = unix.Close(fd) // it was only read
	return head[:max(n, 0)], err
}

func retry(call func() (int, error)) (n int, err error) {
	for n, err = call(); errors.Is(err, unix.EINTR); {
		n, err = call()
	}
	return n, err
}

// stampOf follows links.
func (s *Scanner) stampOf(parent parentFolder, name string) (stamp, error) {
	var stat unix.Stat_t
	if _, err := retry(func() (int, error) { return 0, unix.Fstatat(parent.fd, name, &stat, 0) }); err != nil {
		return stamp{}, err
	}
	found := stampFrom(&stat)
	system, known := s.fileSystems.Load(found.device)
	if !known {
		system, _ = s.fileSystems.LoadOrStore(found.device, fileSystemOf(parent.pathOf(name)))
	}
	found.system = system.(fileSystem)
	if found.system == networked && s.options.Cache != nil {
		return askServer(parent, name, found), nil
	}
	return found, nil
}

func stampFrom(stat *unix.Stat_t) stamp {
	found := stamp{
		device: uint64(stat.Dev), inode: stat.Ino, //nolint:unconvert // Dev is narrower on macOS
		size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano(), kind: specialFile,
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		found.kind = regularFile
	case unix.S_IFDIR:
		found.kind = folderFile
	}
	return found
}

// hasStamp reports whether an open file is the one that was stamped, and is unchanged.
func hasStamp(file *os.File, earlier stamp) bool {
	var stat unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &stat)
	now := stampFrom(&stat)
	now.system = earlier.system
	return err == nil && now == earlier
}
