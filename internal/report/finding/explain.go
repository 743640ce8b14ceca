package finding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// The texts that the CUDA runtime prints.
var errorTexts = map[verdict.Reason]string{
	verdict.NoImage:      "no kernel image is available for execution on the device",
	verdict.PTXTooNew:    "the provided PTX was compiled with an unsupported toolchain",
	verdict.DriverTooOld: "CUDA driver version is insufficient for CUDA runtime version",
	verdict.DriverTooNew: "no CUDA-capable device is detected",
	verdict.Compression:  "device kernel image is invalid",
}

// explanation is a finding on its way into words.
type explanation struct {
	Finding
	result *verdict.Result
	pkg    *verdict.PackageResult
	cases  []verdict.Case
	gpus   []arch.Target
	// file, target and verdict are the case that stands for the others.
	file    *verdict.FileResult
	target  int
	verdict *verdict.FileVerdict
}

// Explain puts one finding of a result into words.
func Explain(result *verdict.Result, found verdict.Finding) Finding {
	// The file that loses most, or compiles most, is the one to describe.
	chosen := slices.MaxFunc(found.Cases, func(a, b verdict.Case) int {
		return cmp.Or(cmp.Compare(a.Verdict().Lost, b.Verdict().Lost), cmp.Compare(a.Verdict().PTXBytes, b.Verdict().PTXBytes))
	})
	e := explanation{
		Finding: About(found.Package.Package, found.Status, found.Reason), result: result, pkg: found.Package, cases: found.Cases,
		file: chosen.File, target: chosen.Target, verdict: chosen.Verdict(),
	}
	e.vendor = e.file.Shape.Vendor
	e.Waived, e.Gates, e.Files = found.Waived, found.Gates, []string{e.file.Path}
	seen := map[string]bool{e.file.Path: true}
	for _, c := range found.Cases {
		if !seen[c.File.Path] {
			seen[c.File.Path] = true
			e.Files = append(e.Files, c.File.Path)
		}
		if len(e.Targets) == 0 || e.Targets[len(e.Targets)-1] != c.Target {
			e.Targets = append(e.Targets, c.Target)
			e.gpus = append(e.gpus, result.Targets[c.Target])
		}
	}
	e.Summary = e.pkg.Label() + " " + e.summary()
	e.Add("File", e.file.Path)
	e.Add("Contains", e.contains())
	e.Add("Needs", e.needs())
	e.addLoss()
	e.addOtherFiles()
	e.addCompilation()
	e.Add("Error", e.errorText())
	e.Add("Needed by", words.Some(e.pkg.NeededBy, 6))
	if e.pkg.Outside {
		e.Add("Outside", "the environment loads this file from elsewhere on the machine")
	}
	e.Add("Caution", e.verdict.Caution)
	e.addFix()
	return e.Finding
}

func (e *explanation) summary() string {
	gpu, verb := NameTargets(e.gpus, e.result.Targets), "cannot run on "
	if e.Status == verdict.Partial {
		verb = "has some kernels that cannot run on "
	}
	switch e.Reason {
	case verdict.NoImage:
		if e.Status == verdict.Fail {
			return "has no code that " + gpu + " can run"
		}
		return verb + gpu
	case verdict.PTXTooNew:
		return verb + gpu + ": the PTX is too new for the driver"
	case verdict.DriverTooOld:
		return verb + gpu + ": the driver is too old"
	case verdict.DriverTooNew:
		return verb + gpu + ": the driver no longer supports it"
	case verdict.Compression:
		return verb + gpu + ": the driver cannot decompress the code"
	case verdict.WrongCPU:
		return fmt.Sprintf("is built for %s, but this machine is %s", e.file.CPU, e.device().CPU)
	case verdict.RuntimeCompiler:
		if e.Status == verdict.Unknown {
			return "has a run-time compiler whose version could not be read"
		}
		return "has a run-time compiler that cannot compile for " + gpu
	case verdict.JITSetting:
		if e.Status == verdict.Unknown {
			return "cannot be judged with both CUDA_FORCE_PTX_JIT and CUDA_DISABLE_PTX_JIT set"
		}
		return verb + gpu + " while " + e.jitVariable() + " is set"
	case verdict.DependsOnDriver:
		return "may or may not run on " + gpu + ", depending on the driver"
	case verdict.UnknownKind:
		return "may or may not run on " + gpu + ": it has images of a kind that archscan does not know"
	case verdict.BeyondTables:
		return "cannot be judged for " + gpu + ": archscan's tables do not reach this far"
	case verdict.LTOOnly:
		return "has only LTO IR, which must be linked before it can run"
	}
	return "runs on " + gpu + " after the driver compiles its PTX"
}

func (e *explanation) device() arch.Target { return e.result.Targets[e.target] }

func (e *explanation) contains() string {
	if compiler := e.file.Compiler; compiler != nil {
		return CompilerName(compiler)
	}
	if e.verdict.Rule == verdict.Pool {
		return Images(inventory.ImagesIn(e.verdict.Described()))
	}
	if e.verdict.Rule == verdict.RuntimeSelection && e.verdict.Status == verdict.Fail {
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
	return e.Status == verdict.Partial && e.file.Compiler == nil
}

func (e *explanation) addLoss() {
	if !e.losesSome() {
		return
	}
	text := loss(e.verdict) + e.onTarget()
	if e.verdict.Exemption == verdict.Specialised {
		text += "; nothing links this file, so only what loads it on demand will fail"
	}
	e.Add("Lost", text)
	e.Add("Kernels", ExampleKernels(e.verdict.Described()))
}

func loss(judged *verdict.FileVerdict) string {
	if judged.Status == verdict.Fail && (judged.Lost == judged.Modules || judged.Lost == 0) {
		return words.Pick(judged.Modules, "its only module", "all "+words.Count(judged.Modules, "module"))
	}
	return words.Number(judged.Lost) + " of " + words.Count(judged.Modules, "module")
}

// addOtherFiles names the rest of the files. Where only part is lost, it matters which part.
func (e *explanation) addOtherFiles() {
	const described = 3
	others := e.Files[1:]
	for ; e.losesSome() && len(others) > 0 && len(e.Files)-len(others) <= described; others = others[1:] {
		o := e.cases[slices.IndexFunc(e.cases, func(o verdict.Case) bool { return o.File.Path == others[0] })]
		e.Add("Also", fmt.Sprintf("%s: %s%s", others[0], loss(o.Verdict()), prefixed(", with ", ExampleKernels(o.Verdict().Described()))))
	}
	e.Add("Also", words.Some(others, 2))
}

func (e *explanation) addCompilation() {
	if e.Status != verdict.JIT {
		return
	}
	totals := map[int]int64{}
	for _, o := range e.cases {
		totals[o.Target] += o.Verdict().PTXBytes
	}
	// NVIDIA's pools hold far more than any program uses, and each piece is compiled when it is asked for.
	onDemand := e.verdict.Rule == verdict.Pool
	e.Minor = onDemand && e.file.Shape.Vendor || !slices.ContainsFunc(e.Targets, func(t int) bool { return totals[t] >= minorPTX })
	amount, effect := "up to "+words.Bytes(totals[e.target])+" of PTX", "the first use of each kernel is slower"
	const slowPTX = 20_000_000
	if totals[e.target] >= slowPTX && !onDemand {
		effect = "the first start can take minutes and look like a hang"
	}
	if e.verdict.Reason == verdict.Relink {
		amount += ", and links it again"
	}
	e.Add("Compiles", fmt.Sprintf("%s%s; %s", amount, e.onTarget(), effect))
}

func (e *explanation) errorText() string {
	text := errorTexts[e.Reason]
	switch device := e.device(); {
	case e.Status == verdict.Unknown:
		return ""
	case e.Reason == verdict.DriverTooOld && !e.verdict.Driver.Knows(device.Capability):
		text = errorTexts[verdict.DriverTooNew] // the driver does not take the GPU on
	case e.Reason == verdict.JITSetting && device.DisablePTX:
		text = "PTX JIT compilation was disabled"
	case e.Reason == verdict.JITSetting:
		text = errorTexts[verdict.NoImage]
	case e.Reason == verdict.RuntimeCompiler && e.file.Compiler.Name == "ptxas":
		text = fmt.Sprintf("Value 'sm_%d' is not defined for option 'gpu-name'", device.Capability.Number())
	case e.Reason == verdict.RuntimeCompiler:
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
