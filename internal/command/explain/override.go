package explain

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
)

// override is the processor of the value that the report sets, or "".
func (l *Log) override() arch.GFX {
	gfx, _ := arch.ParseGFXVersion(l.facts.last("override")) // the runtime refuses a value that is none
	return gfx
}

// withOverride applies the report's override to a GPU that nothing shows at work.
func (l *Log) withOverride(target arch.Target) arch.Target {
	if target.Vendor() == arch.AMD && target.Override == "" && !l.isWindows() && l.override() != target.GFX.Processor() {
		target.Override = l.override()
	}
	return target
}

// unmask finds the real GPU behind a processor that a program printed, since under an override it prints that one.
func (l *Log) unmask(printed arch.Target, products []arch.Target) arch.Target {
	if printed.Vendor() != arch.AMD {
		return printed
	}
	if product, err := arch.LookupAMD(printed.Name); err == nil && !isNameless(printed) {
		product.Name, product.Count = printed.Name, printed.Count
		products = []arch.Target{product}
	}
	seen := printed.GFX.Processor()
	product, isMasked := lists.Find(products, func(t arch.Target) bool {
		return seen == l.override() || vendors.CanPoseAs(t.GFX, seen) == arch.Yes
	})
	if !isMasked || slices.ContainsFunc(products, sameArchitecture(printed)) {
		return printed
	}
	product.Override = seen
	return product
}
