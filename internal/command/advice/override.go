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
// The variable does nothing on Windows.
func Override(gpu arch.Target, present []arch.GFX) (text string, isSafe bool) {
	own, subject := gpu.GFX.Processor(), "this build has"
	if len(present) == 0 {
		present, subject = vendors.CommonlyBuilt, "most builds have"
	}
	present = lists.Map(present, arch.GFX.Processor)
	if gpu.GFX == "" || slices.Contains(present, own) {
		return "", false
	}
	safe := lists.Filter(present, func(other arch.GFX) bool { return vendors.CanPoseAs(own, other) == arch.Yes })
	switch {
	case len(safe) == 0:
		return fmt.Sprintf("no value of %s is known to be safe: %s no code whose instructions %s has", OverrideVariable, subject, own), false
	case slices.Contains(safe, gpu.Override):
		return "", false
	}
	return SetOverride(slices.Min(safe), subject, false), true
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

// Hide advises to hide a GPU, in favour of others that are named. It is "" where its vendor's machines seldom have an idle one.
func Hide(gpu arch.Target, others string) string {
	variable := vendors.Of(gpu.Vendor()).HideVariable
	if variable == "" || others == "" {
		return ""
	}
	return "hide this GPU with " + variable + ", if you mean to use only " + others
}
