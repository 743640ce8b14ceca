package explain

import (
	"fmt"
	"slices"
	"strconv"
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
		a.Add("Note", "if the CPU has its own graphics, the error may be from those: hide them with "+a.keeping([]arch.Target{a.gpu}))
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

func (a adviser) hiding(others []arch.Target) string {
	text := advice.Hide(a.gpu, words.List(lists.Map(others, arch.Target.ShortName), "and"), a.system())
	if text == "" {
		return ""
	}
	return text + ": " + a.keeping(others)
}

// keeping is the setting that hides all but some GPUs. Its value is certain where the program has numbered them.
func (a adviser) keeping(kept []arch.Target) string {
	var numbers []string
	for _, d := range a.Log.devices {
		if d.index != "" && slices.ContainsFunc(kept, sameArchitecture(d.Target)) {
			numbers = lists.AppendNew(numbers, d.index)
		}
	}
	for i, name := range strings.Split(a.Log.facts.last("names"), ",") {
		if gpu, err := arch.LookupAMD(strings.Trim(name, " '")); err == nil && slices.ContainsFunc(kept, sameArchitecture(gpu)) {
			numbers = lists.AppendNew(numbers, strconv.Itoa(i))
		}
	}
	variable := advice.HideVariable(arch.AMD, a.system())
	if len(numbers) == 0 {
		return variable + "=1 if the GPU to keep is the second that ROCm lists, or =0 if it is the first"
	}
	return variable + "=" + strings.Join(numbers, ",")
}
