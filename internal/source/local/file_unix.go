//go:build unix

package local

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Open opens a file or folder for reading. Unlike os.Open, it does not wait for a FIFO's writer.
func Open(path string) (*os.File, error) { return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0) }

// readHeadAt reads the start of a file in three system calls, half of what package os makes.
// It runs once for every file of an environment.
func readHeadAt(parent *os.File, name string, head []byte) ([]byte, error) {
	dir := unix.AT_FDCWD
	if parent != nil {
		dir = int(parent.Fd())
	}
	fd, err := retry(func() (int, error) { return unix.Openat(dir, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0) })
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

// fileID is the same for all names of one file. The zero value means "not known".
type fileID struct{ device, inode uint64 }

func idOf(info fs.FileInfo) fileID {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Ino != 0 {
		return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on macOS
	}
	return fileID{}
}
