package explain

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/host/loader"
	"github.com/archscan/archscan/internal/nvlib"
)

// Local is the part of a log's paths that exists on this machine.
type Local struct {
	// Environments hold some of the files, and Loose are the libraries that lie in none.
	Environments, Loose []string
	// Missing are the log's environments that are not here.
	Missing []string

	libraries []os.FileInfo
	// imports are the Python packages that the frames pass through.
	imports []string
}

// maxFiles bounds the work that a log can ask for. Real stacks name a few dozen files.
const maxFiles = 2000

// Locate looks for the log's files on this machine.
func (l Log) Locate() (local Local) {
	files := slices.Concat(l.Libraries, l.Scripts)
	for i, file := range files[:min(len(files), maxFiles)] {
		if folder := loader.ImportFolder(path.Clean(file)); folder != "" {
			local.imports = appendNew(local.imports, folder)
		}
		file, info := existing(file)
		if info == nil {
			continue
		}
		isLibrary := i < len(l.Libraries)
		if isLibrary {
			local.libraries = append(local.libraries, info)
		}
		if root := environmentOf(file); root != "" && len(local.Environments) < maxEnvironments {
			local.Environments = appendNew(local.Environments, root)
		} else if isLibrary && !isSystemLibrary(file) {
			local.Loose = appendNew(local.Loose, file)
		}
	}
	for _, root := range l.Environments() {
		if !slices.ContainsFunc(local.Environments, func(here string) bool { return strings.HasPrefix(filepath.ToSlash(here)+"/", root+"/") }) {
			local.Missing = append(local.Missing, root)
		}
	}
	return local
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// existing returns the path of a regular file in its shortest form, or a nil FileInfo. A bare name
// says nothing about where the file was.
func existing(file string) (string, os.FileInfo) {
	if !strings.Contains(file, "/") {
		return "", nil
	}
	target, _ := filepath.EvalSymlinks(file) // differs where ".." follows a link
	for _, candidate := range []string{filepath.Clean(file), target} {
		if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() {
			return candidate, info
		}
	}
	return "", nil
}

// environmentOf returns the nearest environment above a file, or else its site-packages folder, or "".
func environmentOf(file string) (site string) {
	for folder := filepath.Dir(file); ; folder = filepath.Dir(folder) {
		for _, marker := range []string{"conda-meta", "pyvenv.cfg"} {
			if _, err := os.Stat(filepath.Join(folder, marker)); err == nil {
				return folder
			}
		}
		if name := filepath.Base(folder); name == "site-packages" || name == "dist-packages" {
			site = folder
		}
		if folder == filepath.Dir(folder) {
			return site
		}
	}
}

// isSystemLibrary is true for libc and the like, which every machine has and every stack ends in.
func isSystemLibrary(file string) bool {
	origin := loader.ParseName(path.Base(file)).Origin
	return origin == nvlib.Driver || origin == nvlib.Other && slices.ContainsFunc(
		[]string{"libc.", "libc-", "libpthread", "libstdc++", "libgcc_s", "libm.", "libdl", "libffi", "libpython", "libgomp", "ld-linux"},
		func(start string) bool { return strings.HasPrefix(path.Base(file), start) })
}

// InFrames reports whether a file of a source is one of the log's libraries.
func (local Local) InFrames(source, file string) bool {
	if !filepath.IsAbs(file) && !slices.Contains(local.Loose, source) {
		file = filepath.Join(source, file)
	}
	info, err := os.Stat(file)
	return err == nil && slices.ContainsFunc(local.libraries, func(other os.FileInfo) bool { return os.SameFile(info, other) })
}

// inImports reports whether a file belongs to a Python package that the frames pass through.
func (local Local) inImports(source, file string) bool {
	return slices.Contains(local.imports, loader.ImportFolder(source+"/"+file))
}
