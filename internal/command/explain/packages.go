package explain

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/vendors"
)

// knownPackage is a row of packages.toml, which describes the fields.
type knownPackage struct {
	Name                                 string
	Also, Folders, Fronts, Marks, Passes []string
	Bundles                              []string
	Vendors                              bool
	Program                              string
	WindowsProgram                       string `toml:"windows_program"`
	Rebuild                              string
	AMDRebuild                           string   `toml:"amd_rebuild"`
	AMDHints                             []string `toml:"amd_hints"`
	AMDIndex                             string   `toml:"amd_index"`
	DroppedHint                          string   `toml:"dropped_hint"`
	Settings                             string
}

type packageIndex struct {
	all []knownPackage
	// byName has names and folders, and byFront the packages that call them. The keys are as baseName gives them.
	byName, byFront map[string]*knownPackage
	bystanders      map[string]bool
	extensions      []string
}

//go:embed packages.toml
var packageTable string

var knownPackages = sync.OnceValue(func() packageIndex {
	var table struct {
		Plain, Extensions, Bystanders []string
		Package                       []knownPackage
	}
	mustDecode(packageTable, &table)
	x := packageIndex{table.Package, map[string]*knownPackage{}, map[string]*knownPackage{}, map[string]bool{}, table.Extensions}
	for _, name := range table.Plain {
		x.all = append(x.all, knownPackage{Name: name})
	}
	for i := range x.all {
		pkg := &x.all[i]
		for _, name := range slices.Concat([]string{pkg.Name}, pkg.Also, pkg.Folders) {
			x.byName[baseName(name)] = pkg
		}
		for _, name := range pkg.Fronts {
			x.byFront[baseName(name)] = pkg
		}
	}
	for _, name := range table.Bystanders {
		x.bystanders[baseName(name)] = true
	}
	return x
})

var buildSuffix = lazy.Regexp(`-(?:gpu|cuda|cu(?:da)?\d+x?)\b`)

// baseName is a package's name without the part that tells its builds apart: "cupy" for cupy-cuda12x.
func baseName(name string) string {
	return buildSuffix().ReplaceAllString(spec.NormalName(name), "")
}

// familyOf is the same for all the names, folders and libraries of one package.
func familyOf(name string) string {
	base := baseName(name)
	for _, candidate := range []string{base, strings.TrimPrefix(base, "lib"), "lib" + base} {
		if pkg := knownPackages().byName[candidate]; pkg != nil {
			return pkg.Name
		}
	}
	return strings.TrimPrefix(base, "lib")
}

// lookupPackage returns nil for a name that the table lacks.
func lookupPackage(name string) *knownPackage {
	return knownPackages().byName[baseName(familyOf(name))]
}

// onlyPassesOn reports whether a file of the package is in the trace of other packages' faults.
func (p *knownPackage) onlyPassesOn(file string) bool {
	return p != nil && slices.ContainsFunc(p.Passes, func(part string) bool { return strings.Contains(file, part) })
}

// isVendors reports whether a lead is to one of a vendor's libraries.
func isVendors(name string) bool {
	return packageOrBlank(name).Vendors || vendors.LibraryNamed("lib"+strings.TrimPrefix(name, "lib")+".so").Origin != vendors.Other
}

func isProgram(name string) bool { return packageOrBlank(name).Program != "" }

func packageOrBlank(name string) *knownPackage { return cmp.Or(lookupPackage(name), &knownPackage{}) }
