package diff

import (
	"fmt"
	"maps"
	"slices"

	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// ListsKernels reports whether an inventory was made with kernel names, or has no kernels to name.
func ListsKernels(inv *inventory.Inventory) bool {
	hasKernels := false
	for _, pkg := range inv.Packages {
		for i, file := range pkg.Files {
			if slices.ContainsFunc(file.Modules, func(m inventory.Module) bool { return len(m.Kernels) > 0 }) {
				return true
			}
			hasKernels = hasKernels || len(compat.ShapeOf(&pkg.Files[i]).Variants) > 0
		}
	}
	return !hasKernels
}

// kernel is the best that a package does for one kernel name on each target.
type kernel struct {
	mangled, file string
	statuses      []compat.Status
}

// nvcc names an anonymous namespace after a hash of the build.
var buildHash = lazy.Regexp(`\d*_GLOBAL__N__[0-9a-f]{8}_|_cu_[0-9a-f]{8}(?:_\d+)?`)

func (c comparison) kernelsOf(pkg *compat.PackageResult) map[string]*kernel {
	kernels := map[string]*kernel{}
	for _, file := range pkg.Files {
		if !file.Type.IsLoaded() && !file.Named {
			continue
		}
		byImages := map[string][]compat.Status{}
		for _, variant := range file.Shape.Variants {
			key := fmt.Sprint(inventory.ImagesOf(variant.Entries))
			for t := len(byImages[key]); t < len(c.targets); t++ {
				byImages[key] = append(byImages[key], file.Shape.Status(variant, c.targets[t].Capability))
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
func (c comparison) kernels() (findings []finding.Finding) {
	if !c.Kernels {
		return nil
	}
	before, after := c.kernelsOf(c.Old.pkg), c.kernelsOf(c.New.pkg)
	lost := map[string]map[int][]*kernel{} // by file and target
	for _, name := range slices.Sorted(maps.Keys(after)) {
		now, was := after[name], before[name]
		for t := range c.targets {
			if was != nil && was.statuses[t].Loads() && now.statuses[t] > was.statuses[t] {
				if lost[now.file] == nil {
					lost[now.file] = map[int][]*kernel{}
				}
				lost[now.file][t] = append(lost[now.file][t], now)
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(lost)) {
		c.byWaiver(func(int) string { return file }, slices.Sorted(maps.Keys(lost[file])), func(waiver string, targets []int) {
			names := map[string]bool{}
			for _, t := range targets {
				for _, k := range lost[file][t] {
					names[k.mangled] = true
				}
			}
			f := c.start(compat.Partial, KernelsLost, "LOST")
			f.Targets, f.Waived, f.Files, f.Kernels = targets, waiver, []string{file}, slices.Sorted(maps.Keys(names))
			f.Summary = fmt.Sprintf("%s has %s that lost %s", c.subject().Label(), words.Count(len(names), "kernel"), c.capabilities(targets))
			f.Add("File", file)
			short := map[string]bool{}
			for _, name := range f.Kernels {
				short[words.ShortKernel(name)] = true
			}
			const shown = 12
			f.Add("Kernels", words.Some(slices.Sorted(maps.Keys(short)), shown))
			findings = append(findings, f)
		})
	}
	return findings
}
