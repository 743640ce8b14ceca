package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
)

// adviseOnProcessor is for one of AMD's GPUs, where a setting often does what no build will.
func (a adviser) adviseOnProcessor() {
	present := a.Log.builtProcessors()
	if slices.Contains(present, a.gpu.RunsAs().Processor()) {
		a.Add("Why", fmt.Sprintf("the build has %s, so look at the other GPUs, or at whether its files can be read", a.gpu.RunsAs()))
		return
	}
	a.adviseOnSetOverride(present)
	others := a.neighbours()
	if isIntegrated(a.gpu) {
		a.way(a.hiding(others))
	}
	a.adviseBuild()
	switch text, isSafe := advice.Override(a.gpu, present, others...); {
	case a.Log.isWindows():
		if isSafe || a.Log.override() != "" {
			a.Add("Override", advice.OverrideVariable+" does nothing on Windows")
		}
	case isIntegrated(a.gpu) && len(others) > 0: // the card is the one to use
	case !isSafe:
		a.Add("Override", text)
	default:
		a.way(text)
	}
	program := a.Log.program()
	for _, hint := range program.AMDHints {
		a.way(strings.Replace(hint, "{}", a.gpu.Architecture(), 1))
	}
	switch {
	case isIntegrated(a.gpu):
	case len(a.beside()) > 0:
		a.way(a.hiding(others))
	case len(others) == 0 && len(present) == 0 && !slices.ContainsFunc(a.Log.devices, device.isCertain):
		a.Add("Note", "if the CPU has its own graphics, the error may be from those: hide them with "+advice.HideVariable(arch.AMD, a.system()))
	}
	a.Add("Note", program.Settings)
}

// adviseOnSetOverride says what the report's own values of the override do.
func (a adviser) adviseOnSetOverride(present []arch.GFX) {
	if a.Log.isWindows() {
		return
	}
	own, override := a.gpu.GFX.Processor(), a.gpu.Override
	setting := func(gfx arch.GFX) string { return advice.OverrideVariable + "=" + gfx.Version() }
	isUnsafe := func(gfx arch.GFX) bool { return vendors.CanPoseAs(own, gfx) == arch.No }
	switch set := a.Log.override(); {
	case override != "" && isUnsafe(override):
		a.way(fmt.Sprintf("unset %s, since %s has instructions that this GPU lacks", advice.OverrideVariable, override))
	case override != "" && slices.Contains(present, own):
		a.way(fmt.Sprintf("unset %s, since the build has code for the GPU as it is", advice.OverrideVariable))
	case override != "":
		a.Add("Why", fmt.Sprintf("%s makes this GPU pass for %s, so code for %s is not looked for", setting(override), override, own))
		if len(present) == 0 && slices.Contains(vendors.CommonlyBuilt, own) {
			a.way("unset it, since most builds have code for the GPU as it is")
		}
	case set != "" && set != own && a.Origin == FromLog:
		a.Add("Why", fmt.Sprintf("%s did not reach the program, which still sees %s", setting(set), own))
	}
	for _, value := range a.Log.facts.all("tried") {
		if tried, err := arch.ParseGFXVersion(value); err == nil && tried != override && isUnsafe(tried) {
			a.Add("Avoid", fmt.Sprintf("%s, since %s has instructions that this GPU lacks", setting(tried), tried))
		}
	}
}

// hiding gives the value too, where the program has numbered the GPUs.
func (a adviser) hiding(others []arch.Target) string {
	text := advice.Hide(a.gpu, words.List(lists.Map(others, arch.Target.ShortName), "and"), a.system())
	var numbers []string
	for _, d := range a.Log.devices {
		if d.index != "" && slices.ContainsFunc(others, sameArchitecture(d.Target)) {
			numbers = lists.AppendNew(numbers, d.index)
		}
	}
	switch {
	case text == "":
		return ""
	case len(numbers) == 0:
		return text + ". It takes the numbers of the GPUs to keep, from 0, in ROCm's order"
	}
	return text + ": " + advice.HideVariable(arch.AMD, a.system()) + "=" + strings.Join(numbers, ",")
}
