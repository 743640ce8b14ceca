package packagetest

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
)

// WheelWith returns a wheel that any installer accepts. stem is NAME-VERSION, as in its file's name.
func WheelWith(stem, metadata string, files Files) []byte {
	files = maps.Collect(maps.All(files))
	info := stem + ".dist-info/"
	files[info+"METADATA"] = []byte(metadata)
	files[info+"WHEEL"] = []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
	record := []byte(info + "RECORD,,\n")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		digest := sha256.Sum256(files[name])
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(digest[:]), len(files[name]))
	}
	files[info+"RECORD"] = record
	return zipped(zip.Deflate, files)
}

// CondaWith returns a .conda package that any installer accepts. index is its info/index.json.
func CondaWith(index map[string]any, files Files) []byte {
	paths, listing := []any{}, []byte{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		listing = fmt.Appendln(listing, name)
		paths = append(paths, map[string]any{
			"_path": name, "path_type": "hardlink", "size_in_bytes": len(files[name]),
			"sha256": fmt.Sprintf("%x", sha256.Sum256(files[name])),
		})
	}
	stem := fmt.Sprint(index["name"], "-", index["version"], "-", index["build"], ".tar.zst")
	return stored(Files{
		"metadata.json": []byte(`{"conda_pkg_format_version": 2}`),
		"pkg-" + stem:   tarball(files),
		"info-" + stem: tarball(Files{
			"info/index.json": must(json.Marshal(index)), "info/files": listing,
			"info/paths.json": must(json.Marshal(map[string]any{"paths_version": 1, "paths": paths})),
		}),
	})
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
