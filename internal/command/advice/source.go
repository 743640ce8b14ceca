package advice

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
)

// Recipe is how to build a package from source for some GPUs.
type Recipe struct {
	// Variable is set to Value, the list of architectures. They are "" if the variable is not known, or there is an Obstacle.
	Variable, Value string
	// Proviso follows the setting of a package that does not show how it is built: " if it uses CMake".
	Proviso string
	// Toolkits are the releases to build with, or "" if the tables do not say.
	Toolkits string
	// Obstacle says why no one build would serve the GPUs.
	Obstacle string
	// MayLackCode marks a package of which it is not known whether it has GPU code at all.
	MayLackCode bool
}

// cmakeGenerators are the tools that build a wheel with CMake.
var cmakeGenerators = []string{"scikit-build-core", "skbuild", "py-build-cmake", "cmeel"}

// FromSource returns the recipe for some GPUs, which are all one vendor's.
func (b Build) FromSource(gpus []arch.Target) (r Recipe) {
	if len(gpus) == 0 {
		return r
	}
	if !vendors.FitOneToolkit(gpus) {
		return Recipe{Obstacle: "no one release of CUDA can build for " + vendors.Spell(Images(gpus))}
	}
	vendor := vendors.Of(gpus[0].Vendor())
	own, hasOwn := vendor.Packaging.OwnLists[spec.NormalName(b.Name)]
	usesTorch := b.UsesTorch || hasOwn || vendors.Torch.Has(b.Name) || vendors.IsOnTorchIndex(b.Name)
	switch items, unserved := own.For(gpus); {
	case hasOwn && len(unserved) > 0:
		return Recipe{Obstacle: "its source has no kernels for " + vendors.Spell(Images(unserved))}
	case hasOwn:
		r.Variable, r.Value = own.Variable, strings.Join(items, ";")
	case usesTorch, slices.Contains(cmakeGenerators, b.Generator):
		r.Variable, r.Value = vendor.BuildSetting(Images(gpus), usesTorch)
	case b.Generator == "":
		r.Variable, r.Value = vendor.BuildSetting(Images(gpus), false)
		r.Proviso = " if it uses CMake"
	}
	r.Toolkits = toolkitsFrom(own.FirstCUDA, gpus)
	// PyTorch refuses to build an extension with another major version than its own.
	if r.Toolkits != "" && usesTorch && !vendors.Torch.Has(b.Name) {
		r.Toolkits += ", of the same major version as torch's"
	}
	return r
}

// Setting gives "CUDAARCHS='70;90' if it uses CMake", or "".
func (r Recipe) Setting() string {
	if r.Variable == "" {
		return ""
	}
	return r.Variable + "=" + words.ShellQuote(r.Value) + r.Proviso
}

// String is the whole advice: "build it from source with TORCH_CUDA_ARCH_LIST=6.1, using CUDA 8.0 to 12.x".
func (r Recipe) String() string { return r.After("build it from source") }

// After is the advice with another start, such as "rebuild each extension".
func (r Recipe) After(text string) string {
	if r.Obstacle != "" {
		return "a build from source would not help: " + r.Obstacle
	}
	if r.MayLackCode {
		text = "if it has GPU code, " + text
	}
	if r.Variable != "" {
		text += " with " + r.Setting()
	}
	if r.Toolkits != "" {
		text += ", using " + r.Toolkits
	}
	return text
}
