package vendors

import (
	"path"
	"strings"
	"sync"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
)

// Origin says what a library is shipped with.
type Origin int

// The origins. Other is any library that is not a vendor's.
const (
	Other Origin = iota
	Driver
	Toolkit
	// AddOn libraries are installed apart from the toolkit, and packages often make them optional.
	AddOn
)

// Row is some libraries that are treated alike.
type Row struct {
	// Names are separated by spaces. They are whole names, never prefixes: libnvinfer_myplugin.so is a user's.
	// A # at the end of one stands for a number, and _gfx for the name of any processor.
	Names  string
	Origin Origin
	// Feature is set for libraries that serve only that, and are called only where it is supported.
	// PyTorch depends on cuSPARSELt, which starts at 8.0, and runs on 7.0 without ever calling it.
	Feature string
	// Common marks names that anyone might give a library, so that the name alone proves nothing.
	Common bool
	// Runtime marks the runtime and its tools. They embed trap handlers and copy kernels, which say
	// nothing about what a program can do. They link none, so linked kernels count under any name.
	Runtime bool
}

// Library is what the name of a file says. The zero value is a file that is not a vendor's.
type Library struct {
	// Name is spelled as in the table, without "lib", a hash or a version: "cublasLt".
	Name   string
	Vendor arch.Vendor
	// These are as in its Row.
	Origin          Origin
	Feature         string
	Common, Runtime bool
	// Version is as the file spells it: "12.9.2" after ".so.", or "110" after a DLL's "64_".
	Version string
}

// Major is the first number of the version, or "".
func (l Library) Major() string {
	major, _, _ := strings.Cut(l.Version, ".")
	return major
}

var librariesByName = sync.OnceValue(func() map[string]Library {
	byName := map[string]Library{}
	for _, vendor := range All {
		for _, row := range vendor.Libraries {
			for name := range strings.FieldsSeq(row.Names) {
				byName[strings.ToLower(name)] = Library{
					Name: name, Vendor: vendor.Name, Origin: row.Origin, Feature: row.Feature, Common: row.Common, Runtime: row.Runtime,
				}
			}
		}
	}
	return byName
})

// LibraryNamed recognises libcublasLt-1a2b3c4d.so.12, cublasLt64_12.dll, libcublasLt_static.a and librocblas.so.4.
func LibraryNamed(file string) Library {
	name, version := Stem(file)
	if stem, _, isForOne := strings.Cut(name, "_gfx"); isForOne {
		name = stem + "_gfx"
	}
	library, found := librariesByName()[name]
	if stem := strings.TrimRight(name, "0123456789"); !found && stem != name {
		library, found = librariesByName()[stem+"#"]
		library.Name = name
	}
	if !found {
		return Library{}
	}
	library.Version = version
	return library
}

// Lookup is LibraryNamed among the libraries of one vendor.
func (v *Vendor) Lookup(file string) Library {
	if library := LibraryNamed(file); library.Vendor == v.Name {
		return library
	}
	return Library{}
}

// LibraryOf returns the vendor's library that a file is, under any of its names, or the zero Library.
func LibraryOf(file *inventory.File) Library {
	for _, name := range []string{file.Path, file.Soname} {
		library := LibraryNamed(name)
		if library.Origin > Driver && !library.Runtime && Of(library.Vendor).Claims(library, file) {
			return library
		}
	}
	return Library{}
}

// Stem splits the name of any library as LibraryNamed does. It returns "" for a Python extension, which
// may share its name with the library that it wraps.
func Stem(file string) (name, version string) {
	file = strings.ToLower(path.Base(file))
	extension := path.Ext(file)
	name, isLibrary := strings.CutPrefix(file, "lib")
	switch {
	case extension == ".dll" || extension == ".lib":
		name, version = splitWindowsName(withoutHashes(strings.TrimSuffix(name, extension)))
	case !isLibrary:
		return "", ""
	case versionSuffix().MatchString(name):
		name, version, _ = strings.Cut(name, ".so.")
		name = withoutHashes(name)
	case strings.Contains(name, ".so."): // What follows is no version, so it is part of the name.
	default:
		name = withoutHashes(strings.TrimSuffix(name, extension))
	}
	if extension == ".a" || extension == ".lib" {
		name, _, _ = strings.Cut(name, "_static")
	}
	// NVRTC comes in a second build, libnvrtc.alt.so.
	return strings.TrimSuffix(name, ".alt"), version
}

// versionSuffix takes .so.12 and .so.6.3.42134-9a63ab0, also on a file of debugging symbols.
var versionSuffix = lazy.Regexp(`\.so(\.\d+)+([-+~]\w*)*(\.debug)?$`)

var windowsVersion = lazy.Regexp(`_(\d[\d_]*)$|(\d{4})$`)

// splitWindowsName takes the version from cublas64_12, nvinfer_10 or hiprtc0602.
func splitWindowsName(name string) (stem, version string) {
	if stem, version, found := strings.Cut(name, "64_"); found {
		return stem, version
	}
	if parts := windowsVersion().FindStringSubmatch(name); parts != nil {
		return strings.TrimSuffix(name, parts[0]), parts[1] + parts[2]
	}
	return name, ""
}

// withoutHashes drops what auditwheel and delvewheel add to the name of a library that they bundle.
func withoutHashes(name string) string {
	const shortestHash = 6
	for {
		at := strings.LastIndexAny(name, "-.")
		last := name[at+1:]
		if at < 0 || len(last) < shortestHash || strings.Trim(last, "0123456789abcdef") != "" {
			return name
		}
		name = name[:at]
	}
}
