package vendors

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
)

// instructionSets groups the processors that have the same instructions. A group also has all those of the
// processors in its second column. LLVM's disassembler is the source: see testdata/amd-oracle.py.
var instructionSets = []struct{ processors, includes string }{
	{"gfx801 gfx802 gfx803 gfx805 gfx810", ""},
	{"gfx900 gfx902 gfx909 gfx90c", ""},
	{"gfx904", ""},
	{"gfx906", "gfx904"},
	{"gfx908", "gfx904 gfx906"},
	{"gfx90a", ""},
	{"gfx942", ""},
	{"gfx950", ""},
	{"gfx1010", ""},
	{"gfx1011 gfx1012", "gfx1010"},
	{"gfx1013", "gfx1010"},
	{"gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036", ""},
	{"gfx1100 gfx1101 gfx1102 gfx1103", ""},
	{"gfx1150 gfx1151 gfx1152 gfx1153", "gfx1100 gfx1101 gfx1102 gfx1103"},
	{"gfx1200 gfx1201", ""},
	{"gfx1250", ""},
	{"gfx1251", "gfx1250"},
}

// executedBy lists the processors whose instructions a GPU has, its own among them. It is nil beyond the table.
func executedBy(gpu arch.GFX) []string {
	for _, set := range instructionSets {
		if slices.Contains(strings.Fields(set.processors), string(gpu.Processor())) {
			return strings.Fields(set.includes + " " + set.processors)
		}
	}
	return nil
}

// CanPoseAs reports whether a GPU has every instruction of the processor that HSA_OVERRIDE_GFX_VERSION makes it pass for.
// The runtime does not check that. The answer is Depends within one generation, if either is beyond the table.
func CanPoseAs(gpu, other arch.GFX) arch.Fit {
	executed := executedBy(gpu)
	switch {
	case gpu.Processor() == other, slices.Contains(executed, string(other)):
		return arch.Yes
	case SameGeneration(gpu, other) && (executed == nil || executedBy(other) == nil):
		return arch.Depends
	}
	return arch.No
}

// SameGeneration reports whether two processors have one major version, as gfx1010 and gfx1030 do.
func SameGeneration(a, b arch.GFX) bool {
	major, _, _ := strings.Cut(a.Version(), ".")
	return strings.HasPrefix(b.Version(), major+".")
}

// overridesOf tries HSA_OVERRIDE_GFX_VERSION unset, and then set to each processor that the GPU can pose as.
func overridesOf(target arch.Target) (settings []arch.Target) {
	for _, name := range append([]string{""}, executedBy(target.GFX)...) {
		if setting, other := target, arch.GFX(name); other != target.Override && other != target.GFX.Processor() {
			setting.Override = other
			settings = append(settings, setting)
		}
	}
	return settings
}
