package finding

import (
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// This file has the advice that changes a setting, and no package.

func overrideNeeds(gpu arch.Target) string {
	text := fmt.Sprintf("%s, which is the GPU's own; the variable makes the runtime look for %s", gpu.Architecture(), gpu.Override)
	if vendors.CanPoseAs(gpu.GFX, gpu.Override) == arch.No {
		text += ", which has instructions that the GPU lacks"
	}
	return text
}

// addUnsetting advises to unset an override that does harm, and reports whether that is all there is to say.
func (e *explanation) addUnsetting() bool {
	switch setting, cures := e.result.BetterSetting(e.pkg.Source, e.target); {
	case cures && setting.Override == "":
		e.cure = advice.OverrideVariable
		e.Add("Fix", "unset "+advice.OverrideVariable+"; every library here has code for the GPU as it is")
	case e.Reason == grade.GFXOverride:
		e.cure = advice.OverrideVariable
		e.Add("Fix", "unset "+advice.OverrideVariable+", and check again")
		e.addOtherWays()
	default:
		return false
	}
	return true
}

// otherMode offers HSA_XNACK where the lost code loads with xnack the other way.
func (e *explanation) otherMode() string {
	for _, mode := range e.verdict.CuredBy {
		if value, isXNACK := map[string]string{"xnack-": "1", "xnack+": "0"}[mode.Setting]; isXNACK && len(e.gpus) == 1 {
			return fmt.Sprintf(", or set HSA_XNACK=%s; if the GPU is already so, name it as --gpu %s", value, mode.Other.GFX)
		}
	}
	return ""
}

// addOtherWays offers a value only if judging the whole source again with it passed.
func (e *explanation) addOtherWays() {
	setting, cures := e.result.BetterSetting(e.pkg.Source, e.target)
	processor := setting.Override
	isOptional := e.file.Side != nil && e.Status == grade.Partial
	switch {
	case isOptional || e.file.OS == "windows": // where the variable does nothing
	case !cures:
		e.Add("Caution", e.unsafeOverride())
	case processor == "":
		e.Add("Or", "unset "+advice.OverrideVariable)
	default:
		breaksNeighbour := slices.ContainsFunc(e.result.Targets, func(other arch.Target) bool {
			return e.isNeighbour(other) && vendors.CanPoseAs(other.GFX, processor) != arch.Yes
		})
		e.Add("Or", advice.SetOverride(processor, "every library here has", breaksNeighbour))
	}
	e.Add("Or", advice.Hide(e.device(), e.servedNeighbours(), e.file.OS))
}

// unsafeOverride warns off the code for another processor of the GPU's generation, which people are often told to pose as.
func (e *explanation) unsafeOverride() string {
	present := lists.Map(inventory.ImagesIn(e.described()), func(image arch.Image) arch.GFX { return image.GFX })
	isTempting := slices.ContainsFunc(present, func(other arch.GFX) bool { return vendors.SameGeneration(other, e.device().GFX) })
	if text, isSafe := advice.Override(e.device(), present); isTempting && !isSafe && e.Status == grade.Fail {
		return text
	}
	return ""
}

// isNeighbour reports whether a GPU is the same vendor's, in the same machine.
func (e *explanation) isNeighbour(other arch.Target) bool {
	device := e.device()
	isMachine := device.IsHere() || len(device.Machines) > 0
	return other.Vendor() == device.Vendor() && isMachine && slices.Equal(other.Machines, device.Machines)
}

// servedNeighbours names the neighbours on which the package runs.
func (e *explanation) servedNeighbours() string {
	var names []string
	for t, other := range e.result.Targets {
		if e.isNeighbour(other) && e.pkg.Verdicts[t].Status.Loads() {
			names = append(names, other.ShortName())
		}
	}
	return words.List(names, "and")
}
