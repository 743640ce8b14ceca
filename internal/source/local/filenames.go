package local

import (
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

// Content tells what a file is. Names tell only what it should have been, and what is worth the cost of opening.

func extensionOf(name string) string { return strings.ToLower(path.Ext(name)) }

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, extensionOf(name))
}

// NamedLikeLibrary reports whether a name promises a shared library or device code.
func NamedLikeLibrary(name string) bool {
	unversioned := strings.TrimRight(name, "0123456789.")
	return hasExtension(name, ".so", ".dll", ".pyd", ".cubin", ".fatbin", ".hsaco", ".kpack") ||
		strings.HasPrefix(name[len(unversioned):], ".") && extensionOf(unversioned) == ".so"
}

// namedLikeOtherCode is for code whose extension other kinds of file have too.
func namedLikeOtherCode(name string) bool {
	return hasExtension(name, ".a", ".lib", ".o", ".obj", ".exe", ".ptx")
}

// uncompressedName drops the extension of a compressor, if the name has one.
func uncompressedName(name string) (inner string, compressed bool) {
	switch extension := extensionOf(name); extension {
	case ".gz", ".bz2", ".xz", ".zst", ".zstd", ".lzma", ".lz4", ".lz", ".lzo", ".br", ".z":
		return name[:len(name)-len(extension)], true
	}
	return name, false
}

func namedLikeCompressedLibrary(name string) bool {
	inner, compressed := uncompressedName(name)
	return compressed && NamedLikeLibrary(inner)
}

func namedLikeTar(name string) bool {
	inner, _ := uncompressedName(name)
	return extensionOf(inner) == ".tar" || hasExtension(name, ".tgz", ".txz", ".tbz2")
}

// NamedLikePackage reports whether a path in an image promises something that waits to be installed.
// What a Python package carries is part of that package.
func NamedLikePackage(name string) bool {
	_, isCarried := inSiteFolder(name)
	isOldConda := strings.HasSuffix(name, ".tar.bz2") && strings.Count(path.Base(name), "-") >= 2 // NAME-VERSION-BUILD
	isCached := hasExtension(name, ".deb", ".rpm") && strings.HasPrefix(name, "var/cache/")
	return !isCarried && (hasExtension(name, ".whl", ".conda") || isOldConda || isCached)
}

// namedLikeArchive reports whether a name promises an archive, so that anything else in the file is damage.
func namedLikeArchive(name string) bool {
	return namedLikeTar(name) || extensionOf(name) == ".zip" || namedLikeCodeArchive(name)
}

// namedLikeCodeArchive reports whether a name promises an archive that is never mere data.
func namedLikeCodeArchive(name string) bool {
	return hasExtension(name, ".whl", ".conda", ".jar", ".pex", ".pyz") || namedLikeCompressedLibrary(name)
}

var sourcesName = lazy.Regexp(`(?:^|[/._-])(?:src|sources)\.(?:zip|jar)$`)

// namedLikeSources recognises Java's archives of source code, which distributions link to and package apart.
func namedLikeSources(name string) bool { return sourcesName().MatchString(name) }

// MayHoldCode reports whether a member of a wheel has to be read, going by its name alone.
func MayHoldCode(name string) bool {
	inner, _ := uncompressedName(name)
	return NamedLikeLibrary(inner) || namedLikeOtherCode(inner) || namedLikeArchive(name)
}

// mayBeBinary is false for sources, headers and documents, which are most of a package.
func mayBeBinary(name string) bool {
	switch path.Ext(name) {
	case ".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh", ".c", ".cpp", ".class", ".npy":
		return false
	case ".txt", ".json", ".html", ".js", ".md", ".rst", ".cmake", ".png":
		return false
	}
	return true
}

// IsSiteFolder reports whether a folder of this name holds installed Python packages.
func IsSiteFolder(name string) bool { return name == "site-packages" || name == "dist-packages" }

// inSiteFolder returns the part of a path below its last folder of Python packages.
func inSiteFolder(name string) (below string, found bool) {
	folders := strings.Split(name, "/")
	for i := len(folders) - 2; i >= 0; i-- {
		if IsSiteFolder(folders[i]) {
			return strings.Join(folders[i+1:], "/"), true
		}
	}
	return name, false
}

// inTestFolder reports whether a path within a package leads through a folder of tests.
func inTestFolder(name string) bool { return testFolderOf(name) != "" }

// testFolderOf returns the name of the last such folder, or "".
func testFolderOf(name string) string {
	name, _ = inSiteFolder(name)
	for _, folder := range slices.Backward(strings.Split(path.Dir(name), "/")) {
		for word := range strings.FieldsFuncSeq(strings.ToLower(folder), func(r rune) bool { return r == '_' || r == '-' }) {
			if slices.Contains([]string{"test", "tests", "testing", "testdata", "fixtures"}, word) {
				return folder
			}
		}
	}
	return ""
}
