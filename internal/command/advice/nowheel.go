package advice

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// WithoutWheel returns a recipe for each vendor's GPUs, for a package of a plan that has no wheel. Nothing of it was read,
// so the rest of the plan has to tell what it is built against.
func WithoutWheel(problem inventory.Problem, inv *inventory.Inventory, gpus []arch.Target) (recipes []Recipe) {
	if !problem.NoWheel {
		return nil
	}
	build := Build{Name: problem.Package, Kind: inventory.Pip}
	build.UsesTorch = slices.ContainsFunc(inv.Packages, func(pkg inventory.Package) bool {
		return pkg.Source == problem.Source && vendors.Torch.Has(pkg.Name)
	})
	for _, vendor := range vendors.Among(gpus) {
		own := lists.Filter(gpus, func(gpu arch.Target) bool { return gpu.Vendor() == vendor.Name })
		recipe := build.FromSource(own)
		_, isKnown := vendor.Packaging.OwnLists[spec.NormalName(build.Name)]
		recipe.MayLackCode = !isKnown
		if recipe.Proviso != "" {
			extension := Build{UsesTorch: true}.FromSource(own)
			recipe.Proviso += ", or " + extension.Setting() + " if it extends PyTorch"
		}
		recipes = append(recipes, recipe)
	}
	return recipes
}
