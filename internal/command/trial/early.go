package trial

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// failsEarly reports whether a package's failure is of the kind that its first modules would have shown.
// Only then are they trusted for its other versions.
func failsEarly(on VerdictOn) bool {
	files := on.Package.Package.Files
	return on.Verdict().Status == grade.Fail && on.Breakage() == nil && !AreClosed(files)
}

// earlyEvidence returns the failure that the start of a package shows, if any. It takes a module with several
// architectures, which are the list that the package was built for. A cubin that is embedded as data has only one.
func (j *judging) earlyEvidence(a plan.Artifact, soFar remote.Result) []VerdictOn {
	soFar.Packages = slices.Clone(soFar.Packages)
	for i, pkg := range soFar.Packages {
		// A vendor's libraries start with modules for single generations.
		soFar.Packages[i].Files = slices.DeleteFunc(slices.Clone(pkg.Files), isClosed)
	}
	inv := remote.Combine(j.Name, &plan.Plan{Artifacts: []plan.Artifact{a}}, []remote.Result{soFar})
	inv.Finish()
	for _, pkg := range gate.Judge(inv, j.Targets, gate.Policy{}).Packages {
		for t, target := range j.Targets {
			showsEarly := pkg.For(target.Vendor()).Vendor.Packaging.ShowsEarly
			if pkg.Verdicts[t].Status == grade.Fail && showsEarly && generationsIn(pkg.Package.Files) > 1 {
				return []VerdictOn{{pkg, t}}
			}
		}
	}
	return nil
}

// isClosed reports whether a file is a vendor's library that nobody else can build.
func isClosed(file inventory.File) bool {
	library := vendors.LibraryNamed(file.Path)
	return library.Name != "" && vendors.Of(library.Vendor).Packaging.IsClosed
}

// IsNamedAsClosed reports whether a package has the name of such a library, as libcurand and cudnn do.
func IsNamedAsClosed(name string) bool {
	return isClosed(inventory.File{Path: "lib" + strings.TrimPrefix(name, "lib") + ".so"})
}

// AreClosed reports whether a package's files are all such libraries.
func AreClosed(files []inventory.File) bool {
	return len(files) > 0 && !slices.ContainsFunc(files, func(file inventory.File) bool { return !isClosed(file) })
}
