package loader

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// findCUPTI looks for the profiling library, which most frameworks open by name only when asked to profile.
func (e *environment) findCUPTI(linked []Library) Library {
	isCUPTI := func(name string) bool { return e.name(name).Name == "cupti" }
	for _, library := range linked {
		if library.Name == "cupti" && library.Path != "" && !library.Stub {
			return library
		}
	}
	// The toolkit keeps it apart from its other libraries, where the loader does not look.
	toolkit := cmp.Or(e.sys.Env("CUDA_HOME"), e.sys.Env("CUDA_PATH"), e.sys.Path("/usr/local/cuda"))
	var copies []*object
	for _, o := range e.binaries {
		if isCUPTI(o.soname()) {
			copies = append(copies, o)
		}
	}
	for _, folder := range slices.Concat(e.libraryPath,
		[]string{filepath.Join(toolkit, "extras/CUPTI/lib64"), filepath.Join(toolkit, "lib64")}) {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if isCUPTI(entry.Name()) {
				copies = append(copies, e.open(filepath.Join(folder, entry.Name())))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.cache)) {
		if isCUPTI(name) {
			copies = append(copies, e.findInSystem(name, e.anonymous.CPU))
		}
	}
	copies = slices.DeleteFunc(copies, func(o *object) bool { return o == nil || o.Stub })
	python := e.start(e.python)
	for _, o := range copies {
		if found, route := python.locate(o.soname(), python.chain(e.anonymous)); found != nil {
			return e.describe(link{name: o.soname(), found: found, route: route})
		}
	}
	if len(copies) > 0 {
		return e.describe(link{name: copies[0].soname(), found: copies[0]})
	}
	return Library{}
}
