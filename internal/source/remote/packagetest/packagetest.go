// Package packagetest builds small wheels and conda packages around real fixtures, for tests.
package packagetest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// Files maps paths to contents.
type Files = map[string][]byte

// Noise returns bytes that do not compress.
func Noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

// Wheel returns a wheel that pip accepts under the name NAME-VERSION-py3-none-any.whl.
func Wheel(name, version string, requires []string, files Files) []byte {
	files = maps.Collect(maps.All(files))
	info := name + "-" + version + ".dist-info/"
	files[info+"METADATA"] = fmt.Appendf(nil, "Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, version)
	for _, requirement := range requires {
		files[info+"METADATA"] = fmt.Appendf(files[info+"METADATA"], "Requires-Dist: %s\n", requirement)
	}
	files[info+"WHEEL"] = []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
	files[info+"RECORD"] = []byte(strings.Join(slices.Sorted(maps.Keys(files)), ",,\n") + ",,\n")
	return zipped(zip.Deflate, files)
}

// Conda returns a .conda package.
func Conda(name, version, build string, depends []string, files Files) []byte {
	index := must(json.Marshal(map[string]any{"name": name, "version": version, "build": build, "depends": depends}))
	stem := name + "-" + version + "-" + build + ".tar.zst"
	return zipped(zip.Store, Files{
		"metadata.json": []byte(`{"conda_pkg_format_version": 2}`),
		"info-" + stem:  tarball(Files{"info/index.json": index}),
		"pkg-" + stem:   tarball(files),
	})
}

func zipped(method uint16, files Files) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(must(w.CreateHeader(&zip.FileHeader{Name: name, Method: method})).Write(files[name]))
	}
	finish(w)
	return out.Bytes()
}

func tarball(files Files) []byte {
	var out bytes.Buffer
	compressor := must(zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16)))
	w := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(0, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(files[name]))}))
		must(w.Write(files[name]))
	}
	finish(w)
	finish(compressor)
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
