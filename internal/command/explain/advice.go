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
		case r.Log.has(OldDriver):
			a.adviseOnOldDriver()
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

// neighbours are the report's other GPUs of this one's vendor.
func (a adviser) neighbours() []arch.Target {
	return lists.Filter(slices.Concat(a.Machine.Targets, a.beside()), func(t arch.Target) bool {
		return t.Vendor() == a.gpu.Vendor() && t.Architecture() != a.gpu.Architecture()
	})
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
	build := advice.Build{
		Name: a.suspect.Name, Version: a.suspect.Version, Toolkit: a.Log.toolkitOf(a.suspect), UsesTorch: a.Log.extendsTorch(a.suspect.Name),
	}
	if isTorch(build.Name) {
		build.Name = pkg.Name
	}
	if a.Log.facts.last("rust") != "" && !a.Log.usesPython() {
		build.Generator = "cargo"
	}
	// One build from source should serve every GPU of the report.
	all := append(a.neighbours(), a.gpu)
	own, index := pkg.Rebuild, build.Index(gpu)
	switch {
	case a.gpu.Vendor() == arch.AMD:
		own, index = pkg.AMDRebuild, cmp.Or(scarcity(a.gpu), pkg.AMDIndex)
	case isTorch(build.Name) && a.Log.isWindows(): // the usual index has only its CPU build
		index = advice.TorchIndex(gpu)
	case index == "" && a.isDropped() && build.Toolkit.IsZero() && build.Name != "" && !isVendors(build.Name) && pkg.Program == "":
		index = "look among older releases, since projects drop GPUs this old"
	}
	switch recipe := (advice.Build{}).FromSource(all); {
	case build.FromSource(gpu).Obstacle != "":
		a.way("do without " + build.Name + " on this GPU, since " + build.FromSource(gpu).Obstacle)
	case a.clearsTorch() && build.UsesTorch:
		a.Add("Why", a.Log.torch().label()+" has code for this GPU, and reports the errors of extensions too. "+
			"One that is compiled when it is installed has code only for the GPU that it found then")
		if a.suspect.Name == "" {
			a.Add("Suspects", words.List(append(a.Log.listedExtensions(), "any that was compiled there"), "and"))
		}
		a.way(build.FromSource(all).After("rebuild " + cmp.Or(a.suspect.Name, "each extension")))
		a.way(build.Other(gpu))
	case own != "" && recipe.Obstacle == "":
		a.way(advice.Recipe{Toolkits: recipe.Toolkits}.After(strings.Replace(own, "{}", recipe.Value, 1)))
		a.way(build.Other(gpu))
	default:
		a.way(build.Other(gpu))
		a.Add("Where", index)
		if !vendors.IsFramework(pkg.Name) && !isVendors(a.suspect.Name) && pkg.Program == "" {
			a.way(build.FromSource(all).String())
		}
		if a.suspect.Name == "" && a.gpu.Vendor() == arch.NVIDIA {
			a.adviseOnUnknownProject()
		}
	}
}

// adviseOnUnknownProject says what holds for a project of which nothing is known, however it is built.
func (a adviser) adviseOnUnknownProject() {
	if a.isDropped() {
		a.way("use a newer GPU, if the project does not support one this old")
	}
	a.Add("Note", fmt.Sprintf("in a build from source, nvcc's flag for this GPU is -gencode arch=compute_%d,code=sm_%[1]d", a.gpu.Capability.Number()))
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

// adviseOnOldDriver names the driver for the latest CUDA in the report, since any that it names may be the program's.
func (a adviser) adviseOnOldDriver() {
	latest := a.Log.toolkitOf(a.Log.torch())
	for _, named := range a.Log.facts.all("any_cuda") {
		version, _ := arch.ParseVersion(named) // the pattern takes nothing else
		latest = latest.Max(version)
	}
	a.way(advice.Driver(a.gpu, latest, a.system()))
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
		a.Add("Where", cmp.Or(scarcity(a.gpu), packageOrBlank(torch.Name).AMDIndex))
	}
	if a.gpu.HasDriver() {
		a.way(advice.Driver(a.gpu, arch.Version{Major: a.Log.toolkitOf(torch).Major}, a.system()))
	}
	if text, isSafe := advice.Override(a.gpu, nil, a.neighbours()...); isSafe && !a.Log.isWindows() {
		a.Add("Then", "if ROCm has no code for this GPU, "+text)
	}
}
