package verdict

import (
	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
)

// device is a target with its driver's limits worked out.
type device struct {
	arch.Target
	// cuda and ptx are zero if no driver was given. If exact is false the driver supports at least that much.
	cuda, ptx arch.Version
	exact     bool
	// anyPTX lifts the driver's limits on PTX, for a library that brings its own compiler.
	anyPTX bool
}

func newDevice(target arch.Target) device {
	d := device{Target: target}
	d.cuda, d.ptx, d.exact = target.Limits()
	return d
}

// load is what happens when the driver is given one module.
type load struct {
	Verdict
	ptxBytes int64
	caution  string
}

func outcome(status Status, reason Reason) load { return load{Verdict: Verdict{status, reason}} }

// load picks an image as the driver does: the nearest SASS, or else the nearest PTX, with no second try.
func (d device) load(variant *inventory.Variant) load {
	if d.ForcePTX && d.DisablePTX {
		return outcome(Unknown, JITSetting)
	}
	sass, sassFit := d.nearest(variant, arch.SASS)
	ptx, ptxFit := d.nearest(variant, arch.PTX)
	if d.ForcePTX && ptxFit == arch.No && sassFit != arch.No || d.DisablePTX && sassFit == arch.No && ptxFit != arch.No {
		return outcome(Fail, JITSetting)
	}
	if sassFit == arch.Yes && !d.ForcePTX {
		if d.cannotInflate(sass) {
			return outcome(Fail, Compression)
		}
		return outcome(Native, "")
	}
	switch {
	case ptxFit == arch.Yes && !d.DisablePTX:
		// If the SASS depends on the driver, the module loads either way, and this is the slower of the two.
		return d.compile(variant, ptx)
	case sassFit == arch.Depends:
		return outcome(Unknown, DependsOnDriver)
	case len(variant.UnknownKinds) > 0:
		return outcome(Unknown, UnknownKind)
	}
	return outcome(Fail, NoImage)
}

// nearest returns the entry of one kind that the driver would choose.
func (d device) nearest(variant *inventory.Variant, kind arch.Kind) (best inventory.Entry, fit arch.Fit) {
	for _, entry := range variant.Entries {
		// Entries are sorted, and of two for one architecture the driver takes the later.
		if candidate := entry.Image.Fits(d.Capability, d.cuda); entry.Image.Kind == kind && candidate > arch.No && candidate >= fit {
			best, fit = entry, candidate
		}
	}
	return best, fit
}

func (d device) cannotInflate(entry inventory.Entry) bool {
	return entry.Codec == inventory.Zstd && !d.cuda.IsZero() && d.cuda.Less(arch.ZstdCUDA)
}

func (d device) compile(variant *inventory.Variant, ptx inventory.Entry) load {
	tooNew := !d.cuda.IsZero() && d.ptx.Less(ptx.PTXISA)
	switch {
	case d.anyPTX:
	case d.cannotInflate(ptx):
		return outcome(Fail, Compression)
	case tooNew && d.exact:
		return outcome(Fail, PTXTooNew)
	case tooNew:
		return outcome(Unknown, BeyondTables)
	}
	result := load{Verdict: Verdict{Status: JIT}, ptxBytes: ptx.Size}
	// NVIDIA's linker of these releases picks the nearer PTX although its suffix rules it out.
	const lastAffectedMajor = 12
	for _, other := range variant.Entries {
		if image := other.Image; image.Kind == arch.PTX && image.Suffix == arch.Specific && d.cuda.Major == lastAffectedMajor &&
			image.Arch.Compare(ptx.Image.Arch) > 0 && image.Arch.Compare(d.Capability) < 0 {
			result.caution = "a CUDA 12 driver may pick " + image.String() + " over " + ptx.Image.String() + " and fail; driver 580 is safer"
		}
	}
	return result
}
