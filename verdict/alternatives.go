package verdict

import (
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
)

// alternative is one of several builds of the same file, of which a package loads one.
type alternative struct {
	file int // index in the package
	// match is 2 if its path names the environment's CUDA version, 1 if it names only the same major version, or 0.
	match int
}

var (
	cudaToken = lazy.Regexp(`(?:cuda|(?:^|[^a-z])cu)[_-]?v?(\d+(?:\.\d+)?)`)
	archToken = lazy.Regexp(`(^|[^a-z])(?:sm|compute)[_-]?\d{2,3}[af]?`)
	// Libraries for different CUDA versions also differ in their own version.
	libraryVersion = lazy.Regexp(`(?:\.so)[.\d]+$|64_[_\d]+\.dll$`)
)

// AlternativeKey is the same for the files of which a package uses the one that fits: those whose
// paths differ only in a CUDA version or an architecture, its run-time compilers of one kind, and
// its loose .cubin, .fatbin and .ptx files, which are one pool.
func AlternativeKey(pkg *inventory.Package, file *inventory.File) string {
	switch {
	case file.Compiler != nil:
		return "\x02" + file.Compiler.Name
	case file.Type == inventory.DeviceCode && pkg.Kind != inventory.Unowned:
		return "\x03"
	}
	return BuildOf(file.Path)
}

// BuildOf returns a path without the CUDA version and architecture that tell alternatives apart.
func BuildOf(path string) string {
	path = strings.ToLower(path)
	if cudaToken().MatchString(path) {
		path = libraryVersion().ReplaceAllString(cudaToken().ReplaceAllString(path, "\x00"), "")
	}
	return WithoutArchitecture(path)
}

// WithoutArchitecture is BuildOf for the architecture alone.
func WithoutArchitecture(path string) string { return archToken().ReplaceAllString(path, "$1\x01") }

func findAlternatives(pkg *inventory.Package, environment arch.Version) (sets [][]alternative) {
	files := pkg.Files
	if len(files) < 2 {
		return nil
	}
	index := map[string]int{}
	for i, file := range files {
		key := AlternativeKey(pkg, &file)
		if _, known := index[key]; !known {
			index[key], sets = len(sets), append(sets, nil)
		}
		sets[index[key]] = append(sets[index[key]], alternative{i, matchCUDA(file.Path, environment)})
	}
	return sets
}

func matchCUDA(path string, environment arch.Version) int {
	tokens := cudaToken().FindAllStringSubmatch(strings.ToLower(path), -1)
	if len(tokens) == 0 || environment.IsZero() {
		return 0
	}
	switch version, exact := arch.ParseShortVersion(tokens[len(tokens)-1][1]); {
	case exact && version == environment:
		return 2
	case version.Major == environment.Major:
		return 1
	}
	return 0
}
