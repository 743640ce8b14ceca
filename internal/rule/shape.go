package rule

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// Owner says whose code a file is.
type Owner int

// The owners.
const (
	// Own code is what the package's makers built.
	Own Owner = iota
	// Grafted is someone else's library that was copied into the package.
	Grafted
	// Vendor is a library of a GPU's maker.
	Vendor
)

// Shape is what the rule makes of a file before it looks at any GPU.
type Shape struct {
	Owner Owner
	// Feature is set for a vendor's library that serves a single optional feature.
	Feature string
	// Rule is empty if the file has no kernels to load.
	Rule Rule
	// Variants are the modules that are judged: those with kernels and an image that could run.
	// Embedded modules are among them only if the file has nothing else.
	Variants []*inventory.Variant
	// Kernels are those that decide the file's verdict. In a vendor's library they are the backbone.
	Kernels []*KernelSet
	// Toolkit is the release of the vendor's runtime that the file needs, or zero.
	Toolkit arch.Version
	// LTO is true if it has modules with nothing but LTO IR.
	LTO bool
	// MakesCode says how it makes code at run time, unless it is a compiler or a vendor's library, which do that for others.
	MakesCode string
	// borrowed is the oldest NVRTC that it could call for that, if any is required or installed.
	borrowed *inventory.Compiler
	// Side is set for a file whose code lies in other files.
	Side *SideCode

	// static is the backbone of the vendor's static libraries, and embedded the embedded kernels beside linked ones.
	static, embedded []*KernelSet
	// relocatable has every input of a device link, with or without kernels.
	relocatable []*inventory.Variant
	unlinked    bool
	vendor      *vendors.Vendor
	// original is the first file of the package with the same GPU code.
	original *Shape
	// These are worked out when they are first needed.
	all      []*KernelSet
	patterns map[string]instance
	serving  templateIndex
}

func newShape(vendor *vendors.Vendor, code *inventory.Code, whose ownership) *Shape {
	s := &Shape{Owner: whose.owner, Feature: whose.feature, Toolkit: vendor.Toolkit(code), vendor: vendor, unlinked: code.Unlinked}
	s.patterns = map[string]instance{}
	s.relocatable = slices.DeleteFunc(variantsOf(code, inventory.RelocatableRole), func(v *inventory.Variant) bool {
		return len(v.Entries) == 0
	})
	linked := s.loadable(code, inventory.LinkedRole)
	relocatable := s.loadable(code, inventory.RelocatableRole)
	embedded := s.loadable(code, inventory.EmbeddedRole)
	switch {
	case len(linked)+len(relocatable)+len(embedded) == 0:
	case len(linked)+len(relocatable) == 0:
		s.Rule, s.Variants, s.Kernels = Pool, embedded, kernelSets(holdersOf(embedded))
		s.markPurposes(s.Kernels)
	case s.Owner == Vendor:
		s.Rule, s.Variants = Backbone, linked
		if len(linked) == 0 {
			s.Variants = relocatable
		}
		s.Kernels = kernelSets(holdersOf(s.backbone(s.Variants)))
	default:
		s.Rule = EveryModule
		s.divide(throughLinks(linked, relocatable, deviceLinks(code)), embedded, whose.wholly)
	}
	return s
}

// divide tells the file's own kernels from those of the vendor's static libraries.
func (s *Shape) divide(holders []holder, embedded []*inventory.Variant, whollyOwn bool) {
	var own []holder
	var static []*inventory.Variant
	for _, h := range holders {
		s.Variants = lists.AppendNew(s.Variants, h.source())
		switch {
		case whollyOwn || !h.source().Static:
			own = append(own, h)
		case h.module.Static && !slices.Contains(static, h.module):
			static = append(static, h.module)
		}
	}
	if len(own) == 0 {
		own, static = holders, nil
	}
	s.Kernels = kernelSets(own)
	s.markPurposes(s.Kernels)
	s.static = moduleSets(holdersOf(s.backbone(s.ordinary(static))))
	for _, set := range s.static {
		set.Static = true
	}
	// The vendor's static libraries embed modules too, and pick from them as they please. They embed no plain text.
	embedded = slices.DeleteFunc(embedded, func(v *inventory.Variant) bool { return v.Static || len(static) > 0 && !v.Text })
	s.embedded = kernelSets(holdersOf(embedded))
	s.markPurposes(s.embedded)
}

// loadable returns the modules of one role that have kernels and more than LTO IR.
func (s *Shape) loadable(code *inventory.Code, role inventory.Role) (variants []*inventory.Variant) {
	for _, variant := range variantsOf(code, role) {
		canRun := slices.ContainsFunc(variant.Entries, func(e inventory.Entry) bool { return e.Image.Kind != arch.LTO })
		switch {
		case !canRun && len(variant.Entries) > 0 && len(variant.UnknownKinds) == 0:
			s.LTO = true
		case variant.WithKernels() > 0:
			variants = append(variants, variant)
		}
	}
	return variants
}

func variantsOf(code *inventory.Code, role inventory.Role) (variants []*inventory.Variant) {
	for _, group := range code.Groups {
		for i := range group.Variants {
			if group.Role == role {
				variants = append(variants, &group.Variants[i])
			}
		}
	}
	return variants
}

func holdersOf(variants []*inventory.Variant) []holder {
	return lists.Map(variants, func(variant *inventory.Variant) holder { return holder{module: variant} })
}

// HasNames reports whether the inventory gives the names of the file's kernels.
func (s *Shape) HasNames() bool { return hasNames(s.Kernels) }

// AllKernels is Kernels with what lies outside the backbone in a vendor's library.
func (s *Shape) AllKernels() []*KernelSet {
	if s.Rule != Backbone {
		return s.Kernels
	}
	if s.all == nil {
		s.all = kernelSets(holdersOf(s.Variants))
	}
	return s.all
}

// OwnModules returns the modules that are judged, with their device links, and without the vendor's static libraries.
func (s *Shape) OwnModules() []*inventory.Variant {
	if s.Rule == Backbone {
		return s.WithInputs(s.Variants)
	}
	var modules []*inventory.Variant
	for _, set := range s.Kernels {
		for _, h := range set.holders {
			modules = append(modules, h.module, h.source())
		}
	}
	return lists.Distinct(modules)
}
