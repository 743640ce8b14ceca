// Package advice says what to do about code that a GPU cannot run. It needs the GPU, and no scan: whatever else is
// known of the build makes it more exact. Every command words its advice here, so that they agree.
package advice

import (
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// Build is what is known of one that does not run. Any field may be zero.
type Build struct {
	Name, Version string
	Kind          inventory.PackageKind
	// Toolkit is the release of CUDA that built it.
	Toolkit arch.Version
	// UsesTorch is true of PyTorch and its extensions, and Generator is the tool that made its wheel.
	UsesTorch bool
	Generator string
}

// Of describes a package that was read.
func Of(pkg *inventory.Package) Build {
	linksTorch := slices.ContainsFunc(pkg.Files, func(f inventory.File) bool { return f.LinksTorch })
	return Build{Name: pkg.Name, Version: pkg.Version, Kind: pkg.Kind, UsesTorch: linksTorch, Generator: pkg.Generator}
}

// deprecatedFrom has the CUDA release that announced the end of the GPUs whose last major version this is.
var deprecatedFrom = map[int]arch.Version{8: {Major: 8}, 10: {Major: 10, Minor: 2}, 11: {Major: 11}, 12: {Major: 12, Minor: 8}}

// Other advises another build for some GPUs of one vendor: "install an older build that includes sm_61 (CUDA 12 or older)".
// It points back or ahead only where the toolkit shows the way. A GPU that the toolkit supports in full may have been
// left out by accident, and be back in the next release.
func (b Build) Other(gpus []arch.Target) string {
	first, last := firstToolkit(gpus), vendors.LastCUDA(gpus)
	build, releases := "a build", ""
	switch {
	case b.Toolkit.IsZero():
		releases = Toolkits(gpus)
	case last != 0 && b.Toolkit.Major > last:
		build, releases = "an older build", fmt.Sprintf("CUDA %d or older", lastToolkit(gpus))
	case areAllDeprecatedBy(b.Toolkit, gpus):
		build = "an older build"
	case b.Toolkit.Less(first):
		build, releases = "a newer build", fmt.Sprintf("CUDA %s or later", first)
	case lastToolkit(gpus) != 0 && b.Toolkit.Major > lastToolkit(gpus):
		releases = fmt.Sprintf("CUDA %d or older", lastToolkit(gpus))
	}
	version, err := arch.ParseVersion(b.Version)
	if end, isKnown := vendors.EndOf(b.Name, gpus); isKnown && (err != nil || !version.Less(end.FirstWithout)) {
		build, releases = "an older build", fmt.Sprintf("%s or older, for CUDA %d or older", end.Last, lastToolkit(gpus))
	}
	if releases != "" {
		releases = " (" + releases + ")"
	}
	return "install " + build + " that includes " + vendors.Spell(Images(gpus)) + releases
}

func areAllDeprecatedBy(toolkit arch.Version, gpus []arch.Target) bool {
	return !slices.ContainsFunc(gpus, func(gpu arch.Target) bool {
		info, _ := gpu.Capability.Info()
		return info.LastCUDA == 0 || toolkit.Less(deprecatedFrom[info.LastCUDA])
	})
}

// Index says where PyTorch keeps a build for some GPUs that the usual index no longer gets. It is "" for other packages.
func (b Build) Index(gpus []arch.Target) string {
	if _, isUsual := vendors.TorchIndex(withWorkingDrivers(gpus)); isUsual || b.Kind == inventory.Conda || !vendors.IsOnTorchIndex(b.Name) {
		return ""
	}
	return TorchIndex(gpus)
}

// TorchIndex names the index that has PyTorch's builds for some GPUs and their drivers, or gives "".
func TorchIndex(gpus []arch.Target) string {
	gpus = withWorkingDrivers(gpus)
	cuda, _ := vendors.TorchIndex(gpus)
	if cuda.IsZero() {
		return ""
	}
	text := fmt.Sprintf("PyTorch's own index has such builds: give pip the --index-url that ends in /whl/cu%d%d", cuda.Major, cuda.Minor)
	if slices.ContainsFunc(gpus, func(gpu arch.Target) bool { return !gpu.CUDA.IsZero() && gpu.CUDA.Less(cuda) }) {
		text += fmt.Sprintf(". Their machine code runs on any driver for CUDA %d", cuda.Major)
	}
	return text
}

// Images are those that a build for some GPUs of one vendor must have. An override that is safe changes them.
func Images(gpus []arch.Target) []arch.Image {
	if len(gpus) == 0 {
		return nil
	}
	return vendors.Of(gpus[0].Vendor()).ImagesFor(lists.Map(gpus, AsPosed))
}
