package finding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// The texts that the CUDA runtime prints.
var errorTexts = map[compat.Reason]string{
	compat.NoImage:      "no kernel image is available for execution on the device",
	compat.PTXTooNew:    "the provided PTX was compiled with an unsupported toolchain",
	compat.DriverTooOld: "CUDA driver version is insufficient for CUDA runtime version",
	compat.DriverTooNew: "no CUDA-capable device is detected",
	compat.Compression:  "device kernel image is invalid",
}

// explanation is an issue with the occurrence that stands for it.
type explanation struct {
	*issue
	occurrence
	Finding
	gpus []arch.Target
}

func (i *issue) explain() Finding {
	// The file that loses most, or compiles most, is the one to describe.
	e := explanation{issue: i, Finding: About(i.pkg.Package, i.Status, i.Reason), occurrence: slices.MaxFunc(i.occurrences, func(a, b occurrence) int {
		return cmp.Or(cmp.Compare(a.verdict.Lost, b.verdict.Lost), cmp.Compare(a.verdict.PTXBytes, b.verdict.PTXBytes))
	})}
	e.vendor = e.file.Shape.Vendor
	e.Waived, e.Files = i.waived, []string{e.file.Path}
	seen := map[string]bool{e.file.Path: true}
	for _, o := range i.occurrences {
		if !seen[o.file.Path] {
			seen[o.file.Path], e.Files = true, append(e.Files, o.file.Path)
		}
		if len(e.Targets) == 0 || e.Targets[len(e.Targets)-1] != o.target {
			e.Targets, e.gpus = append(e.Targets, o.target), append(e.gpus, i.result.Targets[o.target])
		}
	}
	e.Summary = i.pkg.Label() + " " + e.summary()
	e.Add("File", e.file.Path)
	e.Add("Contains", e.contains())
	e.Add("Needs", e.needs())
	e.addLoss()
	e.addOtherFiles()
	e.addCompilation()
	e.Add("Error", e.errorText())
	e.Add("Needed by", words.Some(i.pkg.NeededBy, 6))
	if i.pkg.Outside {
		e.Add("Outside", "the environment loads this file from elsewhere on the machine")
	}
	e.Add("Caution", e.verdict.Caution)
	e.addFix()
	return e.Finding
}

func (e *explanation) summary() string {
	gpu, verb := NameTargets(e.gpus, e.result.Targets), "cannot run on "
	if e.issue.Status == compat.Partial {
		verb = "has some kernels that cannot run on "
	}
	switch e.issue.Reason {
	case compat.NoImage:
		if e.issue.Status == compat.Fail {
			return "has no code that " + gpu + " can run"
		}
		return verb + gpu
	case compat.PTXTooNew:
		return verb + gpu + ": the PTX is too new for the driver"
	case compat.DriverTooOld:
		return verb + gpu + ": the driver is too old"
	case compat.DriverTooNew:
		return verb + gpu + ": the driver no longer supports it"
	case compat.Compression:
		return verb + gpu + ": the driver cannot decompress the code"
	case compat.WrongCPU:
		return fmt.Sprintf("is built for %s, but this machine is %s", e.file.CPU, e.device().CPU)
	case compat.RuntimeCompiler:
		if e.issue.Status == compat.Unknown {
			return "has a run-time compiler whose version could not be read"
		}
		return "has a run-time compiler that cannot compile for " + gpu
	case compat.JITSetting:
		if e.issue.Status == compat.Unknown {
			return "cannot be judged with both CUDA_FORCE_PTX_JIT and CUDA_DISABLE_PTX_JIT set"
		}
		return verb + gpu + " while " + e.jitVariable() + " is set"
	case compat.DependsOnDriver:
		return "may or may not run on " + gpu + ", depending on the driver"
	case compat.UnknownKind:
		return "may or may not run on " + gpu + ": it has images of a kind that archscan does not know"
	case compat.BeyondTables:
		return "cannot be judged for " + gpu + ": archscan's tables do not reach this far"
	case compat.LTOOnly:
		return "has only LTO IR, which must be linked before it can run"
	}
	return "runs on " + gpu + " after the driver compiles its PTX"
}

func (e *explanation) device() arch.Target { return e.result.Targets[e.target] }

func (e *explanation) contains() string {
	if compiler := e.file.Compiler; compiler != nil {
		return CompilerName(compiler)
	}
	if e.verdict.Rule == compat.Pool {
		return Images(inventory.ImagesIn(e.verdict.Described()))
	}
	if e.verdict.Rule == compat.RuntimeSelection && e.verdict.Status == compat.Fail {
		return Contents(e.file.Shape.Core)
	}
	return Contents(e.verdict.Described())
}

// onTarget says which GPU a figure is for, if the finding has several.
func (e *explanation) onTarget() string {
	if len(e.gpus) == 1 {
		return ""
	}
	return " on " + NameTargets([]arch.Target{e.device()}, e.result.Targets)
}

func (e *explanation) losesSome() bool {
	return e.issue.Status == compat.Partial && e.file.Compiler == nil
}

func (e *explanation) addLoss() {
	if !e.losesSome() {
		return
	}
	text := loss(e.verdict) + e.onTarget()
	if e.verdict.Exemption == compat.Specialised {
		text += "; nothing links this file, so only what loads it on demand will fail"
	}
	e.Add("Lost", text)
	e.Add("Kernels", ExampleKernels(e.verdict.Described()))
}

func loss(verdict *compat.FileVerdict) string {
	if verdict.Status == compat.Fail && (verdict.Lost == verdict.Modules || verdict.Lost == 0) {
		return words.Pick(verdict.Modules, "its only module", "all "+words.Count(verdict.Modules, "module"))
	}
	return words.Number(verdict.Lost) + " of " + words.Count(verdict.Modules, "module")
}

// addOtherFiles names the rest of the files. Where only part is lost, it matters which part.
func (e *explanation) addOtherFiles() {
	const described = 3
	others := e.Files[1:]
	for ; e.losesSome() && len(others) > 0 && len(e.Files)-len(others) <= described; others = others[1:] {
		o := e.occurrences[slices.IndexFunc(e.occurrences, func(o occurrence) bool { return o.file.Path == others[0] })]
		e.Add("Also", fmt.Sprintf("%s: %s%s", others[0], loss(o.verdict), prefixed(", with ", ExampleKernels(o.verdict.Described()))))
	}
	e.Add("Also", words.Some(others, 2))
}

func (e *explanation) addCompilation() {
	if e.issue.Status != compat.JIT {
		return
	}
	totals := map[int]int64{}
	for _, o := range e.occurrences {
		totals[o.target] += o.verdict.PTXBytes
	}
	// NVIDIA's pools hold far more than any program uses, and each piece is compiled when it is asked for.
	onDemand := e.verdict.Rule == compat.Pool
	e.Minor = onDemand && e.file.Shape.Vendor || !slices.ContainsFunc(e.Targets, func(t int) bool { return totals[t] >= minorPTX })
	amount, effect := "up to "+words.Bytes(totals[e.target])+" of PTX", "the first use of each kernel is slower"
	const slowPTX = 20_000_000
	if totals[e.target] >= slowPTX && !onDemand {
		effect = "the first start can take minutes and look like a hang"
	}
	if e.verdict.Reason == compat.Relink {
		amount += ", and links it again"
	}
	e.Add("Compiles", fmt.Sprintf("%s%s; %s", amount, e.onTarget(), effect))
}

func (e *explanation) errorText() string {
	text := errorTexts[e.issue.Reason]
	switch device := e.device(); {
	case e.issue.Status == compat.Unknown:
		return ""
	case e.issue.Reason == compat.DriverTooOld && !e.verdict.Driver.Knows(device.Capability):
		text = errorTexts[compat.DriverTooNew] // the driver does not take the GPU on
	case e.issue.Reason == compat.JITSetting && device.DisablePTX:
		text = "PTX JIT compilation was disabled"
	case e.issue.Reason == compat.JITSetting:
		text = errorTexts[compat.NoImage]
	case e.issue.Reason == compat.RuntimeCompiler && e.file.Compiler.Name == "ptxas":
		text = fmt.Sprintf("Value 'sm_%d' is not defined for option 'gpu-name'", device.Capability.Number())
	case e.issue.Reason == compat.RuntimeCompiler:
		text = "nvrtc: error: invalid value for --gpu-architecture (-arch)"
	case text == "":
		return ""
	}
	return `"` + text + `"`
}

func (e *explanation) jitVariable() string {
	if e.device().ForcePTX {
		return "CUDA_FORCE_PTX_JIT"
	}
	return "CUDA_DISABLE_PTX_JIT"
}
