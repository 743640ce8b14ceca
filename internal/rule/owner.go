package rule

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// ownership says whose code a file is.
type ownership struct {
	owner   Owner
	feature string
	// wholly is true if the policy says so, which also covers what looks like the vendor's static libraries.
	wholly bool
}

// owners says whose code each file of a package is.
type owners struct {
	files []ownership
	// isVendors is true for a vendor's package of one of its libraries.
	isVendors bool
}

func ownersOf(pkg *inventory.Package, own []string) owners {
	namesake := namesakeOf(pkg)
	files := lists.Map(pkg.Files, func(file inventory.File) ownership { return ownerOf(pkg, &file, namesake, own) })
	return owners{files, namesake.Name != ""}
}

// ownerOf guesses from a file's path, unless one of the policy's patterns says. namesake is the vendor's
// library that the package is named after, if any.
func ownerOf(pkg *inventory.Package, file *inventory.File, namesake vendors.Library, own []string) ownership {
	whose := guessOwner(pkg, file, namesake)
	for _, pattern := range own {
		pattern, isDenied := strings.CutPrefix(pattern, "!")
		switch {
		case !MatchesPath(pattern, file.Path):
		case !isDenied:
			whose = ownership{wholly: true}
		case whose.owner == Own:
			whose = ownership{owner: Grafted}
		}
	}
	return whose
}

func guessOwner(pkg *inventory.Package, file *inventory.File, namesake vendors.Library) ownership {
	if library := vendors.LibraryOf(file); library.Name != "" {
		return ownership{owner: Vendor, feature: library.Feature}
	}
	// A vendor's own package of a library may have parts that our table does not know yet.
	name := strings.TrimPrefix(strings.ToLower(path.Base(file.Path)), "lib")
	if namesake.Name != "" && strings.HasPrefix(name, familyOf(namesake)) {
		return ownership{owner: Vendor, feature: namesake.Feature}
	}
	if isGrafted(pkg, file) {
		return ownership{owner: Grafted}
	}
	return ownership{}
}

// familyOf gives "cudnn" for cudnn_ops.
func familyOf(library vendors.Library) string {
	family, _, _ := strings.Cut(strings.ToLower(library.Name), "_")
	return family
}

// namesakeOf returns the vendor's library that a package has and is named after, so that it is not a bundled one.
func namesakeOf(pkg *inventory.Package) vendors.Library {
	for i := range pkg.Files {
		library := vendors.LibraryOf(&pkg.Files[i])
		if library.Name != "" && (pkg.Files[i].Named || strings.Contains(squashed(pkg.Name), familyOf(library))) {
			return library
		}
	}
	return vendors.Library{}
}

func squashed(name string) string { return strings.ReplaceAll(spec.NormalName(name), "-", "") }

// isGrafted reports whether auditwheel or delvewheel copied a library into NAME.libs. A project's own
// library ends up there too, and is known by being named after the package.
func isGrafted(pkg *inventory.Package, file *inventory.File) bool {
	project, inLibs := strings.CutSuffix(path.Base(path.Dir(file.Path)), ".libs")
	if !inLibs || file.Named {
		return false
	}
	library, _ := vendors.Stem(file.Path)
	firstWord := func(name string) string {
		word, _, _ := strings.Cut(spec.NormalName(name), "-")
		return strings.TrimPrefix(word, "lib")
	}
	return !slices.ContainsFunc([]string{project, pkg.Name}, func(name string) bool {
		words := strings.Split(spec.NormalName(name), "-")
		return slices.Contains(words, firstWord(library)) || firstWord(name) == firstWord(library) || words[0] == "py"+firstWord(library)
	})
}

// MatchesPath lets a glob leave out leading folders, which differ between a wheel and an environment.
func MatchesPath(pattern, file string) bool {
	if pattern == "" || file == "" {
		return false
	}
	relative := strings.TrimPrefix(path.Clean(file), "/")
	return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated("**/"+pattern, relative)
}
