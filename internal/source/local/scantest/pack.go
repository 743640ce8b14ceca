// Package scantest packs folders into archives, for tests.
package scantest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// Suffixes lists the kinds of archive that Pack writes.
var Suffixes = []string{".whl", ".zip", ".conda", ".tar", ".tar.gz", ".tar.zst", ".tar.xz", ".tar.bz2"}

// Pack returns the content of a folder as the kind of archive that name ends in.
func Pack(dir, name string) ([]byte, error) {
	var out bytes.Buffer
	var err error
	switch tree := os.DirFS(dir); {
	case strings.HasSuffix(name, ".whl"), strings.HasSuffix(name, ".zip"), strings.HasSuffix(name, ".jar"):
		w := zip.NewWriter(&out)
		err = errors.Join(w.AddFS(tree), w.Close())
	case strings.HasSuffix(name, ".conda"):
		err = writeConda(&out, tree)
	default:
		err = writeTar(&out, name, tree, func(string) bool { return true })
	}
	return out.Bytes(), err
}

// Compress returns data under the compressor that name ends in.
func Compress(data []byte, name string) ([]byte, error) {
	var out bytes.Buffer
	w, err := compressor(&out, name)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

func writeConda(out io.Writer, tree fs.FS) error {
	w := zip.NewWriter(out)
	for _, part := range []string{"pkg", "info"} {
		member, err := w.CreateHeader(&zip.FileHeader{Name: part + "-test.tar.zst"})
		if err == nil {
			inPart := func(path string) bool { return strings.HasPrefix(path, "info/") == (part == "info") }
			err = writeTar(member, ".tar.zst", tree, inPart)
		}
		if err != nil {
			return err
		}
	}
	return w.Close()
}

func writeTar(out io.Writer, name string, tree fs.FS, include func(path string) bool) error {
	compressed, err := compressor(out, name)
	if err != nil {
		return err
	}
	w := tar.NewWriter(compressed)
	err = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !include(path) {
			return err
		}
		if link, err := fs.ReadLink(tree, path); err == nil {
			return w.WriteHeader(&tar.Header{Name: path, Typeflag: tar.TypeSymlink, Linkname: link})
		}
		data, err := fs.ReadFile(tree, path)
		if err == nil {
			err = w.WriteHeader(&tar.Header{Name: path, Mode: 0o644, Size: int64(len(data))})
		}
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	})
	return errors.Join(err, w.Close(), compressed.Close())
}

type plain struct{ io.Writer }

func (plain) Close() error { return nil }

func compressor(out io.Writer, name string) (io.WriteCloser, error) {
	switch filepath.Ext(name) {
	case ".tar":
		return plain{out}, nil
	case ".gz":
		return gzip.NewWriter(out), nil
	case ".zst":
		return zstd.NewWriter(out, zstd.WithWindowSize(1<<17), zstd.WithEncoderConcurrency(1))
	case ".xz":
		return xz.WriterConfig{DictCap: 1 << 17}.NewWriter(out)
	case ".bz2":
		return bzip2.NewWriter(out, &bzip2.WriterConfig{Level: 1})
	}
	return nil, fmt.Errorf("cannot pack %s", name)
}
