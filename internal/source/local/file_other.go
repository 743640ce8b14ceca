//go:build !unix

package local

import (
	"os"
	"path/filepath"
)

// Open opens a file or folder for reading.
func Open(path string) (*os.File, error) { return os.Open(path) }

func openFolder(path string) (*os.File, error) { return os.Open(path) }

// parentFolder is a folder in which files are found by their last name. With noParent, a name is a whole path.
type parentFolder struct{ path string }

var noParent parentFolder

func parentOf(folder *os.File) parentFolder { return parentFolder{folder.Name()} }

func (p parentFolder) pathOf(name string) string { return filepath.Join(p.path, name) }

func (p parentFolder) readHead(name string, head []byte) ([]byte, error) {
	file, err := os.Open(p.pathOf(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readHead(file, head)
}

// stampOf has no identity and no change time, which need an open handle here. So nothing is
// remembered, and a hard link is reported under each name.
func (s *Scanner) stampOf(parent parentFolder, name string) (stamp, error) {
	info, err := os.Stat(parent.pathOf(name))
	switch {
	case err != nil:
		return stamp{}, err
	case info.IsDir():
		return stamp{kind: folderFile}, nil
	case !info.Mode().IsRegular():
		return stamp{kind: specialFile}, nil
	}
	return stamp{size: info.Size()}, nil
}

func hasStamp(*os.File, stamp) bool { return false }
