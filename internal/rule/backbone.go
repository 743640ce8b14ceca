package rule

import (
	"fmt"

	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/inventory"
)

// backbone returns the modules that a vendor's library has for every GPU that it supports:
// those with the commonest list of images among the widest. The rest it picks from at run time.
func (s *Shape) backbone(variants []*inventory.Variant) (best []*inventory.Variant) {
	widest := 0
	for _, variant := range variants {
		widest = max(widest, s.vendor.Width(variant))
	}
	byList := map[string][]*inventory.Variant{}
	for _, variant := range variants {
		if s.vendor.Width(variant) < widest {
			continue
		}
		list := fmt.Sprint(inventory.ImagesOf(variant.Entries))
		byList[list] = append(byList[list], variant)
		if CountModules(byList[list]) > CountModules(best) {
			best = byList[list]
		}
	}
	return best
}

// judgeBackbone judges a vendor's library.
func (l *loader) judgeBackbone() FileVerdict {
	withImage, all := 0, CountModules(l.Variants)
	for _, variant := range l.Variants {
		if l.module(variant).Reason != grade.NoImage {
			withImage += variant.WithKernels()
		}
	}
	// A library with separate modules for each GPU may have one stray wide module, which says nothing about the rest.
	if withImage == 1 && tooFew(withImage, all) {
		return l.weigh(moduleSets(holdersOf(l.Variants)))
	}
	verdict := l.weigh(l.Kernels)
	verdict.Uncounted = all - withImage
	for _, variant := range verdict.Blocked {
		if l.module(variant).Reason == grade.NoImage {
			verdict.Uncounted -= variant.WithKernels()
		}
	}
	return verdict
}
