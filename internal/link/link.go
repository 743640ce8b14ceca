// Package link links the GPU stack of an environment on paper. It does what glibc's loader would, and what
// Python code does around it, and says what would not load and why. It does no I/O.
//
// The work is in layers. tree.go and search.go find files, and process.go and bind.go are the loader. python.go adds
// imports and preloading, and roots.go chooses what to load. blame.go names the other side of what is lacking,
// excuse.go weighs it, and faults.go gathers it by cause. windows.go stands in for the loader where files are DLLs.
package link

import (
	"path"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/format/dynamic"
	"github.com/archscan/archscan/inventory"
)

// Environment is what is to be linked. All paths are absolute and clean, and use slashes.
type Environment struct {
	// Folders belong to the environment. Files and Links say all that is in the first, so the Host is not asked
	// about that one unless it is "/", and paths in the result are relative to it.
	Folders []string
	// ImportPath is where its Python imports from, in order. A site-packages folder counts without being listed.
	ImportPath []Import
	// Files are its libraries and programs, each under a path that passes through none of the Links.
	Files []File
	// Links gives the target of each symbolic link, as it is written.
	Links map[string]string

	// Host has what lies outside the Folders. It is nil for a plan.
	Host Host
	// HostIsGranted takes a library that is nowhere to be on the host, with all its symbols, as a plan must.
	HostIsGranted bool
	Settings

	// Installed is the version of each vendor's platform, by which packages choose among their builds.
	Installed map[arch.Vendor]arch.Version
}

// Settings are what steers the loader.
type Settings struct {
	// LibraryPath and Preload are LD_LIBRARY_PATH and LD_PRELOAD, split.
	LibraryPath, Preload []string
	// Cache is ld.so.cache, from ParseCache.
	Cache map[string][]string
	// SystemFolders are searched after it. They are for an image's ld.so.conf, since the cache is made anew at its start.
	SystemFolders []string
	// Sysroot is put before the system's folders, the paths in the cache, and absolute run paths.
	Sysroot string
}

// Host is the machine around an environment. It is asked once for each path.
type Host interface {
	// Readlink returns the target of a symbolic link, or "" for anything else.
	Readlink(path string) string
	// HasFolder reports whether there is a folder.
	HasFolder(path string) bool
	// Open returns nil unless there is a regular file that may be read.
	Open(path string) *File
}

// File is a library or a program.
type File struct {
	Path string
	// Owners are the packages that list it. The first is taken to have written it.
	Owners []*Package
	// Overwritten names those of them whose own copy is known to be another.
	Overwritten []string
	// Facts is nil if the file was not read, or could not be. It then satisfies whoever needs it.
	Facts *dynamic.Facts
	// HasCode is true if it has code for a GPU.
	HasCode bool
	// Stub marks a vendor's link stub.
	Stub bool
	// Gone is true if its owner lists it, but it is not there.
	Gone bool
}

// Package is known by its address. A file with no owner is given one, named after its import folder or itself.
type Package struct {
	inventory.PackageRef
	// Requires names its direct dependencies, less those of extras.
	Requires []string
}

// Result is what an environment would load, and what it would not.
type Result struct {
	// Faults has one item for each cause, the gravest first.
	Faults []inventory.LinkFault
	// Libraries are the vendors', and those others from outside that link them, sorted by name.
	Libraries []Library
	Conflicts []Conflict
	LinkedBy  []Use
	// Unread lists the files without facts that the GPU stack would load. Nothing can be said of those links.
	Unread []string
	// Binaries counts the files that were considered.
	Binaries int

	resolver *resolver
}

// Use is a package with the names of the others that load its libraries, directly or not.
type Use struct {
	Package inventory.PackageRef
	By      []string
}

// Resolve links an environment.
func Resolve(env Environment) *Result {
	r := newResolver(env)
	roots := append(r.judgeRoots(), r.judgeDLLs()...)
	result := &Result{Faults: r.faults(roots), Binaries: len(r.binaries), resolver: r}
	result.Libraries = r.libraries(roots)
	result.Conflicts = r.conflicts(roots, result.Libraries)
	result.LinkedBy, result.Unread = linkedBy(roots), r.unread(roots)
	return result
}

// resolver is the state of one call of Resolve.
type resolver struct {
	*tree
	// binaries are the environment's files that have facts, sorted by path.
	binaries []*object
	// copies has those that are libraries, by each name under which they may be needed.
	copies map[string][]*object
	// gone has the files that are listed but not there, by name.
	gone map[string]*object
	// packages has the owners by their normal names, once bringsAlong has needed them.
	packages map[string]*Package
	// modules has each package's Python modules, the shallowest first.
	modules map[*Package][]*object

	// These remember the answers of started, entry and isDefinedElsewhere.
	starts   map[start]*process
	entries  map[*object]*object
	definers map[dynamic.Digest][]*object
}

func newResolver(env Environment) *resolver {
	r := &resolver{
		tree: newTree(env), copies: map[string][]*object{}, gone: map[string]*object{}, modules: map[*Package][]*object{},
		starts:  map[start]*process{},
		entries: map[*object]*object{}, definers: map[dynamic.Digest][]*object{},
	}
	for _, o := range r.listed {
		if o.Gone {
			r.gone[path.Base(o.Path)] = o
		} else if o.Facts != nil && !o.Facts.IsDLL() && !o.Stub {
			r.binaries = append(r.binaries, o)
		}
	}
	r.hideLaterFrameworks()
	r.indexCopies()
	r.indexModules()
	return r
}
