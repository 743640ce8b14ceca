//go:build !unix

package local

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Open opens a file or folder for reading.
func Open(path string) (*os.File, error) { return os.Open(path) }

func readHeadAt(parent *os.File, name string, head []byte) ([]byte, error) {
	if parent != nil {
		name = filepath.Join(parent.Name(), name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readHead(file, head)
}

// fileID would tell hard links apart, which needs an open handle here. They are reported under each name.
type fileID struct{}

func idOf(fs.FileInfo) fileID { return fileID{} }
