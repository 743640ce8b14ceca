package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
)

// advice has a block for each GPU, unless a scan has said more. The wording is that of `check`.
func (r *Result) advice() (blocks []*render.Block) {
	if r.HasProof() || r.Judged != nil && len(r.Culprits) == 0 {
		return nil
	}
	gpus := distinctGPUs(r.Machine.Targets)
	// Most builds leave out a CPU's own graphics, so those are the likeliest to have failed.
	gpus = distinctGPUs(slices.Concat(lists.Filter(gpus, isIntegrated), gpus))
	for _, gpu := range gpus {
		a := adviser{Result: r, gpu: gpu, Block: neutralBlock("ADVICE", "for "+nameWithArchitecture(gpu))}
		if len(r.Culprits) > 0 {
			a.suspect = r.Culprits[0].Lead
		}
		switch {
		case a.lacksCode():
			a.adviseOnCode()
		case r.Log.has(NoGPU):
			a.adviseOnUnseenGPU()
		}
		if len(a.Details) == 0 {
			continue
		}
		if len(gpus) > 1 {
			a.Summary += ", if it failed there"
		}
		blocks = append(blocks, a.Block)
	}
	return blocks
}

func nameWithArchitecture(gpu arch.Target) string {
	if strings.Contains(gpu.ShortName(), gpu.Architecture()) {
		return vendors.Of(gpu.Vendor()).Kind + gpu.Architecture()
	}
	return gpu.ShortName() + " (" + gpu.Architecture() + ")"
}

// beside returns the machine's other GPUs, if the log has told which one failed.
func (r *Result) beside() []arch.Target {
	if r.Origin != FromLog {
		return nil
	}
	return r.Log.Beside
}

// adviser fills the block of one GPU.
type adviser struct {
	*Result
	*render.Block
	gpu arch.Target
	// suspect has no name if the report points at nothing.
	suspect Lead
}

// lacksCode reports whether another build may help. An error with many causes counts only on a GPU that builds often leave out.
func (a adviser) lacksCode() bool {
	mayLack := slices.ContainsFunc(a.Log.Errors, func(d Diagnosis) bool { return d.Tool == Check && d.Architectures != No })
	toolkit := a.Log.toolkitOf(a.suspect)
	isOutsideToolkit := toolkit.Minor != 0 && !a.gpu.Capability.IsTargetOf(toolkit)
	return a.Log.has(NoCode) || a.hasNewerPTX() || mayLack && (a.gpu.Vendor() == arch.AMD || a.isDropped() || isOutsideToolkit)
}

func (a adviser) hasNewerPTX() bool {
	const unsupportedPTX = 222
	return slices.ContainsFunc(a.Log.Errors, func(d Diagnosis) bool { return d.Code == unsupportedPTX })
}

func (a adviser) isDropped() bool { return vendors.LastCUDA([]arch.Target{a.gpu}) != 0 }

func (a adviser) system() string {
	if a.Log.isWindows() {
		return "windows"
	}
	return "linux"
}

// way adds one more way out.
func (a adviser) way(text string) {
	if slices.ContainsFunc(a.Details, func(d render.Detail) bool { return d.Label == "Fix" }) {
		a.Add("Or", text)
	} else {
		a.Add("Fix", text)
	}
}

func (a adviser) adviseOnCode() {
	if a.gpu.Vendor() == arch.AMD {
		a.adviseOnProcessor()
		return
	}
	program := a.Log.program()
	if toolkit := a.Log.toolkitOf(a.suspect); a.isDropped() && (toolkit.IsZero() || !a.gpu.Capability.IsTargetOf(toolkit)) {
		a.way(program.DroppedHint)
	}
	if supported, _, isExact := a.gpu.Limits(); isExact && a.hasNewerPTX() {
		a.way(fmt.Sprintf("update the driver, or install a build for CUDA %s or older", supported))
	}
	a.adviseBuild()
	a.adviseOnLibrary()
	a.Add("Driver", advice.Driver(a.gpu, arch.Version{}, a.system()))
	if program.DroppedHint != "" && a.isDropped() {
		a.Add("Note", program.Settings)
	}
}

// adviseBuild names the build to install, and how to make one.
func (a adviser) adviseBuild() {
	gpu, pkg := []arch.Target{a.gpu}, packageOrBlank(a.suspect.Name)
	build := advice.Build{Name: a.suspect.Name, Toolkit: a.Log.toolkitOf(a.suspect), UsesTorch: a.Log.usesTorch()}
	if isTorch(build.Name) {
		build.Name = pkg.Name
	}
	// One build from source should serve every GPU of the report.
	all := slices.Concat(a.Machine.Targets, a.beside())
	own, index := pkg.Rebuild, build.Index(gpu)
	if a.gpu.Vendor() == arch.AMD {
		own, index = pkg.AMDRebuild, pkg.AMDIndex
	}
	switch recipe := (advice.Build{}).FromSource(all); {
	case a.clearsTorch():
		a.Add("Why", a.Log.torch().label()+" has code for this GPU, and reports the errors of extensions too. "+
			"One that is compiled when it is installed has code only for the GPU that it found then")
		a.way(rebuilding("rebuild "+cmp.Or(a.suspect.Name, "each extension"), build.FromSource(all)))
		a.way(build.Other(gpu))
	case own != "" && recipe.Obstacle == "":
		a.way(strings.Replace(own, "{}", recipe.Value, 1) + prefixed(", using ", recipe.Toolkits))
		a.way(build.Other(gpu))
	default:
		a.way(build.Other(gpu))
		a.Add("Where", index)
		if !vendors.IsFramework(pkg.Name) && !isVendors(a.suspect.Name) && pkg.Program == "" {
			a.way(build.FromSource(all).String())
		}
	}
}

func rebuilding(what string, recipe advice.Recipe) string {
	if recipe.Variable == "" {
		return recipe.String()
	}
	return what + " with " + recipe.Setting() + prefixed(", using ", recipe.Toolkits)
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// adviseOnLibrary names the last release of the library that an error is from, where the report does not give the installed one.
func (a adviser) adviseOnLibrary() {
	for _, d := range a.Log.Errors {
		end, hasEnded := vendors.EndOf(d.Library, []arch.Target{a.gpu})
		if hasEnded && a.suspect.Clue != Dropped && len(a.Log.listedAs(d.Library)) == 0 {
			a.Add("Also", "see that it comes with "+end.Last+" or older, since later ones have dropped this GPU")
			return
		}
	}
}

// adviseOnUnseenGPU looks for what keeps a program from seeing a GPU: PyTorch's build, and then the driver.
func (a adviser) adviseOnUnseenGPU() {
	torch, vendor := a.Log.torch(), vendors.Of(a.gpu.Vendor())
	_, tag, _ := strings.Cut(torch.Version, "+")
	isAMD := a.gpu.Vendor() == arch.AMD
	isOtherBuild := tag == "cpu" || strings.HasPrefix(tag, "cu") && isAMD || strings.HasPrefix(tag, "rocm") && !isAMD
	if isOtherBuild {
		a.Add("Why", torch.label()+" is not a build for "+vendor.Platform)
	}
	switch {
	case !isOtherBuild && !isTorch(a.suspect.Name):
	case !isAMD:
		a.way("uninstall torch, and install its build for CUDA")
		a.Add("Where", advice.TorchIndex([]arch.Target{a.gpu}))
	default:
		a.way("uninstall torch, and install a build for ROCm that includes " + a.gpu.Architecture())
		a.Add("Where", packageOrBlank(torch.Name).AMDIndex)
	}
	if !isAMD {
		a.way(advice.Driver(a.gpu, arch.Version{Major: a.Log.toolkitOf(torch).Major}, a.system()))
		return
	}
	if text, isSafe := advice.Override(a.gpu, nil); isSafe && !a.Log.isWindows() {
		a.Add("Then", "if ROCm has no code for this GPU, "+text)
	}
}

// adviseOnProcessor is for one of AMD's GPUs, where a setting often does what no build will.
func (a adviser) adviseOnProcessor() {
	present := a.Log.builtProcessors()
	if slices.Contains(present, a.gpu.RunsAs().Processor()) {
		a.Add("Why", fmt.Sprintf("the build has %s, so look at the other GPUs, or at whether its files can be read", a.gpu.RunsAs()))
		return
	}
	a.adviseOnSetOverride(present)
	if a.gpu.Override != "" && vendors.CanPoseAs(a.gpu.GFX, a.gpu.Override) == arch.No {
		a.gpu.Override = ""
		a.Result = a.withTarget(a.gpu)
	}
	others := slices.DeleteFunc(slices.Concat(a.Machine.Targets, a.beside()), sameArchitecture(a.gpu))
	if isIntegrated(a.gpu) {
		a.way(a.hiding(others))
	}
	a.adviseBuild()
	switch text, isSafe := advice.Override(a.gpu, present); {
	case a.Log.isWindows():
		if isSafe || a.Log.override() != "" {
			a.Add("Override", advice.OverrideVariable+" does nothing on Windows")
		}
	case isIntegrated(a.gpu) && len(others) > 0: // it would harm the card
	case !isSafe:
		a.Add("Override", text)
	case len(others) > 0:
		a.way(text + ". It holds for every GPU that is not hidden")
	default:
		a.way(text)
	}
	program := a.Log.program()
	a.way(program.AMDHint)
	switch {
	case isIntegrated(a.gpu):
	case len(a.beside()) > 0:
		a.way(a.hiding(others))
	case len(others) == 0 && len(present) == 0 && !slices.ContainsFunc(a.Log.devices, device.isCertain):
		a.Add("Note", "if rocminfo also lists the CPU's own graphics, the error may be from that: hide it with "+
			vendors.Of(arch.AMD).HideVariable)
	}
	a.Add("Note", program.Settings)
}

// withTarget returns a copy in which one GPU is as it will be after a change.
func (r *Result) withTarget(changed arch.Target) *Result {
	other := *r
	other.Machine.Targets = slices.Clone(r.Machine.Targets)
	other.Machine.Targets[slices.IndexFunc(r.Machine.Targets, sameArchitecture(changed))] = changed
	return &other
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
	text := advice.Hide(a.gpu, words.List(lists.Map(others, arch.Target.ShortName), "and"))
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
		return text + ". It takes the numbers of the GPUs to keep, from 0, in the order of rocminfo"
	}
	return text + ": " + vendors.Of(arch.AMD).HideVariable + "=" + strings.Join(numbers, ",")
}
