package verdict

import (
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/nvlib"
	"github.com/archscan/archscan/inventory"
)

// vendorLibrary looks a file up in the table, under any of its names. stem is "" if it is not there.
func vendorLibrary(file *inventory.File) (stem, feature string) {
	for _, name := range []string{path.Base(file.Path), file.Soname} {
		library := nvlib.Lookup(name)
		// NVIDIA's library of that name has only embedded kernels.
		if library.HasCommonName() && slices.ContainsFunc(file.Groups, func(g inventory.Group) bool {
			return g.Role != inventory.EmbeddedRole && g.Modules > g.Empty
		}) {
			continue
		}
		if library.Origin > nvlib.Driver {
			return strings.ToLower(library.Name), library.Feature
		}
	}
	return "", ""
}

// IsVendorLibrary reports whether a file is one of NVIDIA's own libraries.
func IsVendorLibrary(file *inventory.File) bool {
	stem, _ := vendorLibrary(file)
	return stem != ""
}

// IsVendorPackage reports whether a package is named after one of the NVIDIA libraries in it, so
// that these are its own code and not bundled.
func IsVendorPackage(pkg *inventory.Package) bool {
	name := strings.ReplaceAll(inventory.NormalName(pkg.Name), "-", "")
	return slices.ContainsFunc(pkg.Files, func(file inventory.File) bool {
		stem, _ := vendorLibrary(&file)
		stem, _, _ = strings.Cut(stem, "_")
		return stem != "" && (file.Named || strings.Contains(name, stem))
	})
}
