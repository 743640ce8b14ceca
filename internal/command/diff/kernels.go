package diff

import (
	"fmt"
	"maps"
	"slices"

	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// ListsKernels reports whether an inventory was made with kernel names, or has no kernels to name.
func ListsKernels(inv *inventory.Inventory) bool {
	hasKernels := false
	for _, pkg := range inv.Packages {
		for i, file := range pkg.Files {
			if slices.ContainsFunc(file.Modules, func(m inventory.Module) bool { return len(m.Kernels) > 0 }) {
				return true
			}
			hasKernels = hasKernels || len(verdict.ShapeOf(&pkg.Files[i]).Variants) > 0
		}
	}
	return !hasKernels
}

// kernel is the best that a package does for one kernel name on each target.
type kernel struct {
	mangled, file string
	statuses      []verdict.Status
}

// nvcc names an anonymous namespace after a hash of the build.
var buildHash = lazy.Regexp(`\d*_GLOBAL__N__[0-9a-f]{8}_|_cu_[0-9a-f]{8}(?:_\d+)?`)

func (c comparison) kernelsOf(pkg *verdict.PackageResult) map[string]*kernel {
	kernels := map[string]*kernel{}
	for _, file := range pkg.Files {
		if !file.Type.IsLoaded() && !file.Named {
			continue
		}
		byImages := map[string][]verdict.Status{}
		for _, variant := range file.Shape.Variants {
			key := fmt.Sprint(inventory.ImagesOf(variant.Entries))
			for t := len(byImages[key]); t < len(c.Targets); t++ {
				byImages[key] = append(byImages[key], file.Shape.Status(variant, c.Targets[t].Capability))
			}
		}
		for _, module := range file.Modules {
			statuses := byImages[fmt.Sprint(inventory.ImagesOf(module.Entries))]
			if module.Role != file.Shape.Role || statuses == nil {
				continue
			}
			for _, mangled := range module.Kernels {
				name := buildHash().ReplaceAllString(mangled, "")
				if kernels[name] == nil {
					kernels[name] = &kernel{mangled, file.Path, slices.Clone(statuses)}
				}
				for t, status := range statuses {
					kernels[name].statuses[t] = min(kernels[name].statuses[t], status)
				}
			}
		}
	}
	return kernels
}

// kernels names the kernels of both releases that got worse on a GPU. Unlike the count of modules, this is exact.
func (c comparison) kernels() (changes []Change) {
	if !c.Kernels {
		return nil
	}
	before, after := c.kernelsOf(c.Old.pkg), c.kernelsOf(c.New.pkg)
	lost := map[string]map[int][]*kernel{} // by file and target
	for _, name := range slices.Sorted(maps.Keys(after)) {
		now, was := after[name], before[name]
		for t := range c.Targets {
			if was != nil && was.statuses[t].Loads() && now.statuses[t] > was.statuses[t] {
				if lost[now.file] == nil {
					lost[now.file] = map[int][]*kernel{}
				}
				lost[now.file][t] = append(lost[now.file][t], now)
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(lost)) {
		for _, change := range c.inFile(KernelsLost, slices.Sorted(maps.Keys(lost[file])), file) {
			names := map[string]bool{}
			for _, t := range change.Targets {
				for _, k := range lost[file][t] {
					names[k.mangled] = true
				}
			}
			change.Kernels = slices.Sorted(maps.Keys(names))
			changes = append(changes, change)
		}
	}
	return changes
}
