package verdict

import (
	"cmp"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
)

// Shape is what the rule makes of a file before it looks at any GPU.
type Shape struct {
	// Role is that of the modules that are judged. It is empty if the file has no kernels to load.
	Role inventory.Role
	Rule Rule
	// Variants are the modules of that role that have kernels and an image that could run.
	Variants []*inventory.Variant
	// Core is the part of Variants that must load on every GPU that the file supports.
	Core []*inventory.Variant
	// Width is the most major versions in the SASS of one of them.
	Width int
	// Toolkit is the CUDA release whose runtime the file needs, or zero.
	Toolkit arch.Version
	// Vendor is true for one of NVIDIA's own libraries.
	Vendor bool
	// Feature is set for one of those that serves a single optional feature.
	Feature string
	// LTO is true if it has modules with nothing but LTO IR.
	LTO bool

	relocatable []*inventory.Variant
}

// ShapeOf works out which of a file's modules count.
func ShapeOf(file *inventory.File) *Shape {
	stem, feature := vendorLibrary(file)
	s := &Shape{Vendor: stem != "", Feature: feature, Toolkit: neededToolkit(file), Rule: EveryModule}
	for _, role := range inventory.Roles {
		for _, variant := range variantsOf(file, role) {
			onlyLTO := len(variant.UnknownKinds) == 0 && len(variant.Entries) > 0 &&
				!slices.ContainsFunc(variant.Entries, func(e inventory.Entry) bool { return e.Image.Kind != arch.LTO })
			if role == inventory.RelocatableRole && len(variant.Entries) > 0 {
				s.relocatable = append(s.relocatable, variant)
			}
			s.LTO = s.LTO || onlyLTO
			if !onlyLTO && variant.WithKernels() > 0 && cmp.Or(s.Role, role) == role {
				s.Role, s.Variants, s.Width = role, append(s.Variants, variant), max(s.Width, width(variant))
			}
		}
	}
	s.Core = s.Variants
	switch {
	case s.Role == inventory.EmbeddedRole:
		s.Rule = Pool
	case s.Vendor && len(s.Variants) > 0:
		s.Rule, s.Core = Backbone, commonestImageSet(s.widest())
	case len(s.Variants) > 1 && !s.servesSomeGPUWhole():
		s.Rule, s.Core = RuntimeSelection, s.widest()
	}
	return s
}

func variantsOf(file *inventory.File, role inventory.Role) (variants []*inventory.Variant) {
	for _, group := range file.Groups {
		for i := range group.Variants {
			if group.Role == role {
				variants = append(variants, &group.Variants[i])
			}
		}
	}
	return variants
}

// neededToolkit is the release of the runtime that a file links, or else of the toolkit that built
// it, whose runtime is then inside it. Empty modules tell that as well as any.
func neededToolkit(file *inventory.File) (built arch.Version) {
	for _, role := range []inventory.Role{inventory.LinkedRole, inventory.RelocatableRole} {
		for _, variant := range variantsOf(file, role) {
			built = built.Max(variant.Toolkit)
		}
	}
	if file.Runtime.IsZero() || file.Runtime.Major == built.Major && file.Runtime.Minor == 0 && built.Major > 10 {
		return built
	}
	return file.Runtime
}

func width(variant *inventory.Variant) int {
	var majors []int
	for _, entry := range variant.Entries {
		if entry.Image.Kind == arch.SASS && !slices.Contains(majors, entry.Image.Arch.Major) {
			majors = append(majors, entry.Image.Arch.Major)
		}
	}
	return len(majors)
}

func (s *Shape) widest() []*inventory.Variant {
	return slices.DeleteFunc(slices.Clone(s.Variants), func(v *inventory.Variant) bool { return width(v) < s.Width })
}

// commonestImageSet returns the variants that have the set of images with the most modules.
func commonestImageSet(variants []*inventory.Variant) (best []*inventory.Variant) {
	// The variants of one group are adjacent.
	for rest := variants; len(rest) > 0; {
		images, end := inventory.ImagesOf(rest[0].Entries), 1
		for end < len(rest) && slices.Equal(inventory.ImagesOf(rest[end].Entries), images) {
			end++
		}
		if CountModules(rest[:end]) > CountModules(best) {
			best = rest[:end]
		}
		rest = rest[end:]
	}
	return best
}

// CountModules counts the modules with kernels.
func CountModules(variants []*inventory.Variant) (count int) {
	for _, variant := range variants {
		count += variant.WithKernels()
	}
	return count
}

// servesSomeGPUWhole reports whether there is a GPU on which every module loads.
func (s *Shape) servesSomeGPUWhole() bool {
	var candidates []arch.Capability
	for _, info := range arch.Capabilities() {
		candidates = append(candidates, info.Capability)
	}
	for _, entry := range s.Variants[0].Entries {
		candidates = append(candidates, entry.Image.Arch) // which may be newer than the table
	}
	return slices.ContainsFunc(candidates, func(capability arch.Capability) bool {
		judge := s.loader(newDevice(arch.Target{Capability: capability}))
		return !slices.ContainsFunc(s.Variants, func(v *inventory.Variant) bool {
			// An entry of an unknown kind may serve anything.
			result := judge(v)
			return !result.Status.Loads() && result.Reason != UnknownKind
		})
	})
}

// loader returns the function that loads a module of this file on a device.
func (s *Shape) loader(d device) func(*inventory.Variant) load {
	d.anyPTX = s.Vendor && s.Role == inventory.EmbeddedRole
	var relinked *load
	return func(variant *inventory.Variant) load {
		result := d.load(variant)
		if !variant.DeviceLinked || len(s.relocatable) == 0 || result.Status.Loads() || result.Reason == Compression {
			return result
		}
		if relinked == nil {
			relinked = new(s.relink(d))
		} else {
			relinked.ptxBytes = 0 // the file's PTX is counted once
		}
		if relinked.Reason == NoImage {
			return result
		}
		return *relinked
	}
}

// relink is what happens when no SASS of a device link fits: the driver links again, if it can use every input.
func (s *Shape) relink(d device) load {
	result := outcome(JIT, Relink)
	for _, variant := range s.relocatable {
		input := d.load(variant)
		if result.ptxBytes += input.ptxBytes; input.Status > result.Status {
			result.Verdict = input.Verdict
		}
	}
	return result
}

// WithInputs returns the variants, and the file's relocatable modules too if any of them is a device link.
func (s *Shape) WithInputs(variants []*inventory.Variant) []*inventory.Variant {
	if slices.ContainsFunc(variants, func(v *inventory.Variant) bool { return v.DeviceLinked }) {
		return slices.Concat(variants, s.relocatable)
	}
	return variants
}

// Status is what happens to one of the file's modules on a GPU, with no driver limits.
func (s *Shape) Status(variant *inventory.Variant, gpu arch.Capability) Status {
	return s.loader(newDevice(arch.Target{Capability: gpu}))(variant).Status
}
