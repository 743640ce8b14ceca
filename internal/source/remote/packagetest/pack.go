package packagetest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// Suffixes lists the kinds of archive that Pack writes.
var Suffixes = []string{".whl", ".zip", ".conda", ".tar", ".tar.gz", ".tar.zst", ".tar.xz", ".tar.bz2"}

// Pack returns the content of a folder as the kind of archive that name ends in. It also writes .sif, and a squashfs
// under the compressor that is named before it, as in .xz.sqfs.
func Pack(dir, name string) ([]byte, error) {
	tree := os.DirFS(dir)
	if slices.Contains([]string{".whl", ".zip", ".jar"}, path.Ext(name)) {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		err := errors.Join(w.AddFS(tree), w.Close())
		return out.Bytes(), err
	}
	if stem, isSquashfs := strings.CutSuffix(name, ".sqfs"); isSquashfs {
		return squashfs(tree, path.Ext(stem)), nil
	}
	if path.Ext(name) == ".sif" {
		return apptainerImage(squashfs(tree, ".gz")), nil
	}
	files, info, links := Files{}, Files{}, map[string]string{}
	isConda := path.Ext(name) == ".conda"
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case entry.Type() == fs.ModeSymlink:
			links[file], err = fs.ReadLink(tree, file)
		case isConda && strings.HasPrefix(file, "info/"):
			info[file], err = fs.ReadFile(tree, file)
		default:
			files[file], err = fs.ReadFile(tree, file)
		}
		return err
	})
	if isConda {
		return stored(condaParts("test", files, links, info)), err
	}
	return Compress(tarball(files, links), name), err
}

// Compress returns data under the compressor that name ends in, if any.
func Compress(data []byte, name string) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch path.Ext(name) {
	case ".gz":
		w = gzip.NewWriter(&out)
	case ".zst":
		w = must(zstd.NewWriter(&out, zstd.WithWindowSize(1<<16), zstd.WithEncoderConcurrency(1)))
	case ".xz":
		w = must(xz.WriterConfig{DictCap: 1 << 17}.NewWriter(&out))
	case ".lzma":
		w = must(lzma.WriterConfig{DictCap: 1 << 17}.NewWriter(&out))
	case ".lz4":
		w = lz4.NewWriter(&out)
	case ".bz2":
		w = must(bzip2.NewWriter(&out, &bzip2.WriterConfig{Level: 1}))
	default:
		return data
	}
	must(w.Write(data))
	finish(w)
	return out.Bytes()
}

func condaParts(stem string, files Files, links map[string]string, info Files) Files {
	return Files{
		"pkg-" + stem + ".tar.zst":  Compress(tarball(files, links), ".zst"),
		"info-" + stem + ".tar.zst": Compress(tarball(info, nil), ".zst"),
	}
}

func tarball(files Files, links map[string]string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(0, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(files[name]))}))
		must(w.Write(files[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(links)) {
		must(0, w.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: links[name]}))
	}
	finish(w)
	return out.Bytes()
}

func zipped(files Files) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(must(w.Create(name)).Write(files[name]))
	}
	finish(w)
	return out.Bytes()
}

// stored puts each size before its member, since pixi reads a package as a stream.
func stored(files Files) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data, size := files[name], uint64(len(files[name]))
		header := &zip.FileHeader{Name: name, CRC32: crc32.ChecksumIEEE(data), CompressedSize64: size, UncompressedSize64: size}
		must(must(w.CreateRaw(header)).Write(data))
	}
	finish(w)
	return out.Bytes()
}

// must is safe here because everything is written to memory.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func finish(w io.Closer) { must(0, w.Close()) }
