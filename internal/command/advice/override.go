package advice

import (
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
)

// OverrideVariable makes one of AMD's GPUs pass for another processor.
const OverrideVariable = "HSA_OVERRIDE_GFX_VERSION"

// Override advises the value under which a GPU can run code for another of some processors. With none given, it takes
// those that most builds have. If no value is safe, the text says so. It is "" for a GPU that has no use for one.
// A value that would harm one of the GPU's neighbours is set for it alone. The variable does nothing on Windows.
func Override(gpu arch.Target, present []arch.GFX, neighbours ...arch.Target) (text string, isSafe bool) {
	own, subject := gpu.GFX.Processor(), "this build has"
	refusal := fmt.Sprintf(": this build has no code whose instructions %s has", own)
	if len(present) == 0 {
		present, subject, refusal = vendors.CommonlyBuilt, "most builds for its generation have", " for "+string(own)
	}
	present = lists.Map(present, arch.GFX.Processor)
	if gpu.GFX == "" || slices.Contains(present, own) {
		return "", false
	}
	safe := lists.Filter(present, func(other arch.GFX) bool { return vendors.CanPoseAs(own, other) == arch.Yes })
	switch {
	case len(safe) == 0:
		return "no value of " + OverrideVariable + " is known to be safe" + refusal, false
	case slices.Contains(safe, gpu.Override):
		return "", false
	}
	processor := slices.Min(safe)
	isHarmed := func(other arch.Target) bool { return vendors.CanPoseAs(other.GFX, processor) != arch.Yes }
	return SetOverride(processor, subject, slices.ContainsFunc(neighbours, isHarmed)), true
}

// SetOverride words a value that is safe. subject is who has the code, with its verb: "every library here has".
// With forOneGPU, it is set for one of a machine's GPUs alone.
func SetOverride(processor arch.GFX, subject string, forOneGPU bool) string {
	setting := OverrideVariable + "=" + processor.Version()
	if forOneGPU {
		setting = fmt.Sprintf("%s_N=%s, where N is the Node that rocminfo gives this GPU", OverrideVariable, processor.Version())
	}
	return fmt.Sprintf("set %s, since %s code for %s. AMD does not support this, and it can crash or give wrong results",
		setting, subject, processor)
}

// HideVariable hides a vendor's GPUs on "windows" or another system. It is "" where its machines seldom have an idle one.
func HideVariable(vendor arch.Vendor, system string) string {
	if system == "windows" {
		return vendors.Of(vendor).HideOnWindows
	}
	return vendors.Of(vendor).HideVariable
}

// Hide advises to hide a GPU, in favour of others that are named, or gives "".
func Hide(gpu arch.Target, others, system string) string {
	variable := HideVariable(gpu.Vendor(), system)
	if variable == "" || others == "" {
		return ""
	}
	return "hide this GPU with " + variable + ", if you mean to use only " + others
}

// AsPosed gives a GPU the processor of its override, if that is safe, since the code that counts is then that one's.
func AsPosed(gpu arch.Target) arch.Target {
	if gpu.Override != "" && vendors.CanPoseAs(gpu.GFX, gpu.Override) == arch.Yes {
		gpu.GFX = gpu.Override
	}
	return gpu
}
