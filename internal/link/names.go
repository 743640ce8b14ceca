package link

import (
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/vendors"
)

// LibraryNamed recognises the vendors' shared libraries that a program can need.
func LibraryNamed(file string) vendors.Library {
	if !IsSharedObject(file) {
		return vendors.Library{}
	}
	if library := vendors.LibraryNamed(file); !library.Common {
		return library
	}
	return vendors.Library{}
}

// IsSharedObject reports whether a file is named like a library or a Python extension.
func IsSharedObject(file string) bool {
	_, version, found := strings.Cut(file, ".so.")
	return strings.HasSuffix(file, ".so") || found && strings.Trim(version, "0123456789.") == ""
}

// IsDLL reports whether a file is named like a library or a Python extension for Windows.
func IsDLL(file string) bool {
	return strings.EqualFold(path.Ext(file), ".dll") || strings.EqualFold(path.Ext(file), ".pyd")
}

// ImportFolder returns the folder of site-packages that a file is in, or "".
func ImportFolder(file string) string {
	_, rest := splitSite(file)
	folder, _, _ := strings.Cut(rest, "/")
	return folder
}

// InSite drops from an environment's path the way to site-packages, which is the same for every Python package.
func InSite(file string) string {
	if _, rest := splitSite(file); rest != "" && !path.IsAbs(file) {
		return rest
	}
	return file
}

func splitSite(file string) (site, rest string) {
	for _, name := range []string{"/site-packages/", "/dist-packages/"} {
		if before, rest, found := strings.Cut(file, name); found {
			return before + strings.TrimSuffix(name, "/"), rest
		}
	}
	return "", ""
}

// isRuntime recognises the libraries of C, C++ and Python, which every machine that runs the environment has.
// If they are not found here, as for another CPU, that must not make every file look optional.
func isRuntime(name string) bool {
	stem, _, _ := strings.Cut(name, ".so")
	return strings.HasPrefix(stem, "ld-linux") || stem == "ld64" || strings.HasPrefix(stem, "libpython3") ||
		slices.Contains([]string{"libc", "libm", "libdl", "libpthread", "librt", "libutil", "libgcc_s", "libstdc++"}, stem)
}

// isStaple tells cuDNN and NCCL, which most packages that link them cannot do without, from the other add-ons.
func isStaple(library vendors.Library) bool {
	return library.Name == "nccl" || strings.HasPrefix(library.Name, "cudnn")
}

// packagedAs has the word in a package's name for the libraries that it is not named after.
var packagedAs = map[string][]string{
	"cudart": {"cuda-runtime"}, "cublaslt": {"cublas"}, "nvtoolsext": {"nvtx"}, "cufftw": {"cufft"}, "cusolvermg": {"cusolver"},
}

// requirementFor returns the dependency of a package that is meant to bring a library, or "".
func requirementFor(pkg *Package, name string) string {
	f := vendors.FrameworkOf(name)
	for _, required := range pkg.Requires {
		if f != nil && f.Has(required) || IsNamedAfter(required, name) {
			return required
		}
	}
	return ""
}

// IsNamedAfter reports whether a package's name says that it brings a vendor's library, in whichever version.
func IsNamedAfter(pkg, library string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(LibraryNamed(library).Name), "_")
	hasWord := func(word string) bool { return strings.Contains("-"+spec.NormalName(pkg)+"-", "-"+word+"-") }
	return stem != "" && slices.ContainsFunc(append([]string{stem, "lib" + stem}, packagedAs[stem]...), hasWord)
}

// symbolFamily returns the outer namespace of a C++ symbol, or the first word of another: c10, nccl, MPI.
// Symbols of one family nearly always come from one package.
func symbolFamily(name string) string {
	if rest, isMangled := strings.CutPrefix(name, "_Z"); isMangled {
		rest = strings.TrimLeft(rest, "GHIKNORTVWZ") // the marks of nesting, constness, type information and the like
		identifier := strings.TrimLeft(rest, "0123456789")
		length := 0
		for _, digit := range rest[:min(len(rest)-len(identifier), 4)] {
			length = 10*length + int(digit-'0')
		}
		return identifier[:min(length, len(identifier))]
	}
	name = strings.TrimLeft(name, "_")
	for i := 1; i < len(name); i++ {
		if name[i] == '_' || name[i-1] >= 'a' && name[i] >= 'A' && name[i] <= 'Z' {
			return name[:i]
		}
	}
	return name
}

// isAmbient reports whether a symbol is the interpreter's or the driver's, which are taken to exist.
func isAmbient(name string) bool {
	family := symbolFamily(name)
	return !strings.HasPrefix(name, "_Z") && (family == "Py" || family == "cu" || family == "nvml")
}
