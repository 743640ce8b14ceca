package local_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/internal/source/image"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
	"github.com/archscan/archscan/inventory"
)

// nested is a file with a library somewhere inside.
type nested struct {
	name string
	data []byte
	// isSealed means that the library can only be named as not assessed. So it is in a disk image that is no file on disk.
	isSealed, isDiskImage bool
}

// onDisk also opens disk images.
var onDisk = local.New(local.Options{OpenImage: (&image.Scanner{Files: scanner}).Disk})

func (g *generator) folderOf(files packagetest.Files) string {
	dir := g.TempDir()
	for name, data := range files {
		g.write(filepath.Join(dir, name), data)
	}
	return dir
}

func (g *generator) packed(files packagetest.Files, suffix string) []byte {
	data, err := packagetest.Pack(g.folderOf(files), suffix)
	g.check(err)
	return data
}

// nest puts a file into one more container. No record in it vouches for the file.
func (g *generator) nest(inner nested) (outer nested) {
	switch g.pick("archive", "archive", "archive", "archive", "disk image", "sealed") {
	case "archive":
		outer.name, outer.data = g.inArchive(inner)
	case "disk image":
		outer.name, outer.data = g.inDiskImage(inner)
		outer.isDiskImage = true
	default:
		outer.name, outer.data, outer.isSealed = g.newName()+g.pick("", ".dat"), g.sealed(inner.data), true
	}
	outer.isSealed = outer.isSealed || inner.isSealed || inner.isDiskImage
	return outer
}

// inDiskImage puts the file among Python's packages, since elsewhere in a container a wheel is not installed.
func (g *generator) inDiskImage(inner nested) (name string, data []byte) {
	files := packagetest.Files{"usr/lib/python3/dist-packages/p/" + inner.name: inner.data}
	kind, system := g.pick(".sqfs", ".sif", ".simg", ".AppImage"), g.packed(files, g.pick(".gz", ".zst", ".xz", ".lz4")+".sqfs")
	switch kind {
	case ".sif":
		system = g.packed(files, kind)
	case ".simg":
		system = append([]byte("#!/usr/bin/env run-singularity\n"), system...)
	case ".AppImage":
		system = append(g.linuxProgram(), system...)
		copy(system[8:], "AI\x02")
	}
	return g.newName() + g.pick(kind, ""), system
}

// sealed has the marks of a format that is only recognised. Nothing of the file shows through.
func (g *generator) sealed(data []byte) []byte {
	hidden := packagetest.Noise(len(data), len(data)+leastCarried)
	zeros := func(n int) string { return string(make([]byte, n)) }
	const sevenZip, iso, isoAt = "7z\xbc\xaf\x27\x1c\x00\x04", "\x01CD001", 32768
	program, shell := string(g.linuxProgram()), "#!/bin/sh\n"+strings.Repeat("# installer\n", g.random.IntN(3000))
	starts := map[string]string{
		"7z": sevenZip, "RAR": "Rar!\x1a\x07\x00", "cabinet": "MSCF" + zeros(4), "lzip": "LZIP\x01", ".Z": "\x1f\x9d\x90",
		"lzop": "\x89LZO\x00\r\n\x1a\n", "engine": "ftrt\x00", "old engine": "ptrt\x00",
		"Ultralytics": "\x40\x01\x00\x00" + `{"description": "Ultralytics`,
		"ISO":         zeros(isoAt) + iso, "ext": zeros(1080) + "\x53\xef", "AppImage 1": program + zeros(isoAt-len(program)) + iso,
		"installer": shell + "exit\n" + zeros(1), "7z in a script": shell + sevenZip, "7z in a program": string(g.windowsProgram()) + sevenZip,
		"makeself": "#!/bin/sh\n# This script was generated using Makeself\n", "UPX": program[:1000] + "UPX!" + program[1004:],
	}
	return append([]byte(starts[g.pick(slices.Sorted(maps.Keys(starts))...)]), hidden...)
}

func (g *generator) inArchive(inner nested) (name string, data []byte) {
	files := packagetest.Files{g.pick("lib/", "tests/data/") + inner.name: inner.data, "a.txt": []byte("text")}
	script, program := []byte("#!/bin/sh\n"+strings.Repeat("# launcher\n", g.random.IntN(3000))), read(g.T, testdata+"shapes/no_gpu.so")
	name = g.newName()
	switch kind := g.pick(".zip", ".jar", ".pt", ".tar", ".tar.gz", ".tar.zst", ".tar.xz", ".tar.bz2", ".tar.lzma", ".tar.lz4",
		".gz", ".zst", ".xz", ".bz2", ".lzma", ".lz4", ".whl", ".conda", ".deb", ".rpm", ".cpio",
		".pex", ".py", ".bat", ".jmod", ".run", "program", ".exe", "frozen", "frozen.exe"); kind {
	case ".gz", ".zst", ".xz", ".bz2", ".lzma", ".lz4":
		return inner.name + kind, packagetest.Compress(inner.data, kind)
	case ".pt":
		return name + kind, g.packed(files, ".zip")
	case ".whl":
		files[name+"-1.dist-info/METADATA"] = []byte("Name: " + name)
		return name + kind, g.packed(files, kind)
	case ".conda":
		files["info/index.json"] = []byte(`{"name": "c", "version": "1", "build": "0"}`)
		return name + kind, g.packed(files, kind)
	case ".deb":
		return name + kind, packagetest.Deb(g.packed(files, ".tar"+g.compressor()))
	case ".rpm":
		return name + kind, packagetest.RPM(packagetest.Compress(packagetest.Cpio(files), g.compressor()), nil)
	case ".cpio":
		return name + kind, packagetest.Cpio(files)
	case ".bat":
		return name + kind, slices.Concat([]byte("@echo off\r\n"), script, g.packed(files, ".zip"))
	case ".jmod":
		return name + kind, slices.Concat([]byte("JM\x01\x00"), g.packed(files, ".zip"))
	case ".pex", ".py":
		return name + kind, slices.Concat(script, g.packed(files, ".zip"))
	case ".run":
		return name + kind, slices.Concat(script, g.packed(files, ".tar.gz"))
	case "program":
		return name, slices.Concat(program, g.packed(files, ".zip"))
	case ".exe":
		return name + kind, slices.Concat(g.windowsProgram(), g.packed(files, ".zip"))
	case "frozen":
		return name, slices.Concat(g.linuxProgram(), packagetest.Frozen(files))
	case "frozen.exe":
		return name + ".exe", slices.Concat(g.windowsProgram(), packagetest.Frozen(files))
	default:
		return name + kind, g.packed(files, kind)
	}
}

func (g *generator) compressor() string { return g.pick(".gz", ".zst", ".xz", ".bz2", ".lzma") }

// linuxProgram is a library whose type says that it is a program, and so is windowsProgram.
func (g *generator) linuxProgram() []byte {
	data := read(g.T, testdata+"shapes/no_gpu.so")
	data[16] = 2
	return data
}

func (g *generator) windowsProgram() []byte {
	data := read(g.T, testdata+"shapes/windows.dll")
	data[bytes.Index(data, []byte("PE\x00\x00"))+23] &^= 0x20
	return bytes.ReplaceAll(data, []byte(".nv_fatb"), []byte(".other\x00\x00"))
}

// leastCarried bounds a cut. What is left of a script or a program is a sound one unless the cut is in what it carries.
const leastCarried = 3000

func (g *generator) cut(file nested) nested {
	g.steps = append(g.steps, "cut")
	file.data = file.data[:len(file.data)-1-g.random.IntN(leastCarried)]
	return file
}

// scanSomewhere scans a file in one of the places where it could lie. Records have the hash of the file as it was shipped.
func (g *generator) scanSomewhere(file, shipped nested) (_ *inventory.Inventory, isOnDisk bool) {
	path, sum := "p/tests/"+file.name, sha256.Sum256(shipped.data)
	installed := packagetest.Files{
		path: file.data, "p-1.dist-info/METADATA": []byte("Name: p\n"),
		"p-1.dist-info/RECORD": fmt.Appendf(nil, "%s,sha256=%s,\n", path, base64.RawURLEncoding.EncodeToString(sum[:])),
	}
	switch g.pick("named", "streamed", "in a folder", "installed", "in a wheel", "in conda", "in an image", "in a SIF") {
	case "named":
		return onDisk.Path(g.Context(), filepath.Join(g.folderOf(installed), path)), true
	case "streamed":
		return scanner.Stream(g.Context(), "standard input", bytes.NewReader(file.data)), false
	case "in a folder":
		return onDisk.Path(g.Context(), g.folderOf(packagetest.Files{path: file.data})), true
	case "installed":
		return onDisk.Path(g.Context(), g.folderOf(installed)), true
	case "in a wheel":
		return scanner.Stream(g.Context(), "p.whl", bytes.NewReader(g.packed(installed, ".whl"))), false
	case "in a SIF":
		site := packagetest.Files{}
		for name, data := range installed {
			site["site-packages/"+name] = data
		}
		return onDisk.Path(g.Context(), g.folderOf(packagetest.Files{"p.sif": g.packed(site, ".sif")})), false
	case "in conda":
		record := fmt.Appendf(nil, `{"name": "p", "paths_data": {"paths": [{"_path": %q, "sha256": "%x"}]}}`, path, sum)
		return onDisk.Path(g.Context(), g.folderOf(packagetest.Files{path: file.data, "conda-meta/p.json": record})), true
	}
	entry, _ := scanner.Member(g.Context(), path, bytes.NewReader(file.data))
	return local.Assemble(inventory.Source{Name: "image", Kind: inventory.Image}, []local.Entry{entry}), false
}

func TestAFailingLibraryInAnyContainerWholeOrCutNeverPasses(t *testing.T) {
	for seed := range uint64(400) {
		g := newGenerator(t, seed)
		file := nested{name: "libk.so", data: read(t, testdata+"fixtures/sm120.so")}
		layers, isCut := 1+g.random.IntN(3), seed%2 == 1
		cutAfter, shipped := g.random.IntN(layers), file
		for layer := range layers {
			file = g.nest(file)
			shipped = file
			if isCut && layer == cutAfter {
				file = g.cut(file)
			}
		}
		if isCut && cutAfter < layers-1 {
			shipped.data = nil // damage that was shipped so is the one exception
		}
		inv, isOnDisk := g.scanSomewhere(file, shipped)
		isRead := !isCut && !file.isSealed && (isOnDisk || !file.isDiskImage)
		if code := judgeOnV100(t, inv).ExitCode(); code == 0 || isRead && (code != 1 || len(inv.Problems) > 0) {
			t.Errorf("seed %d: exit code %d for %q: %v", seed, code, g.steps, inv.Problems)
		}
	}
}

// scanInImage scans a file in the only layer of a saved image.
func (g *generator) scanInImage(file nested) *inventory.Inventory {
	layer := g.packed(packagetest.Files{"usr/lib/python3/dist-packages/p/" + file.name: file.data}, ".tar")
	config := fmt.Appendf(nil, `{"os": "linux", "architecture": "amd64", "rootfs": {"diff_ids": ["sha256:%x"]}}`, sha256.Sum256(layer))
	configName, layerName := fmt.Sprintf("%x.json", sha256.Sum256(config)), fmt.Sprintf("%x/layer.tar", sha256.Sum256(layer))
	manifest := fmt.Appendf(nil, `[{"Config": %q, "Layers": [%q]}]`, configName, layerName)
	saved := g.packed(packagetest.Files{configName: config, layerName: layer, "manifest.json": manifest}, ".tar")
	inv, _ := (&image.Scanner{Files: scanner}).Stream(g.Context(), "image", bytes.NewReader(saved))
	if inv == nil {
		g.Fatal("not taken for an image")
	}
	return inv
}

// A layer's digest vouches for a cut that came before any code showed, so only whole files are held to this.
func TestAFailingLibraryInAnyContainerOfAVerifiedImageFails(t *testing.T) {
	for seed := range uint64(40) {
		g := newGenerator(t, seed)
		file := nested{name: "libk.so", data: read(t, testdata+"fixtures/sm120.so")}
		for range 1 + g.random.IntN(3) {
			file = g.nest(file)
		}
		inv := g.scanInImage(file)
		isRead := !file.isSealed && !file.isDiskImage
		if code := judgeOnV100(t, inv).ExitCode(); code == 0 || isRead && (code != 1 || len(inv.Problems) > 0) {
			t.Errorf("seed %d: exit code %d for %q: %v", seed, code, g.steps, inv.Problems)
		}
	}
}
