package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// explanation is a finding on its way into words.
type explanation struct {
	Finding
	result *gate.Result
	pkg    *rule.PackageResult
	// maker is the vendor of the GPUs, and part the one that the finding's files are of.
	maker *vendors.Vendor
	part  *rule.Part
	gpus  []arch.Target
	// main is the case that stands for the others, and file, target and verdict are its parts.
	main    gate.Case
	file    *rule.FileResult
	target  int
	verdict *rule.FileVerdict
}

// Explain puts one finding of a result into words.
func Explain(result *gate.Result, found gate.Finding) Finding {
	main := found.Cases[0]
	if found.Status == grade.JIT {
		main = slices.MinFunc(found.Cases, func(a, b gate.Case) int { return cmp.Or(gate.OwnFirst(a, b), mostPTXFirst(a, b)) })
	}
	// A driver's limits come first in a verdict. Where no driver would help, the missing code is the cause to tell.
	if behind, isBehind := lists.Find(found.Cases, lacksCodeBehindDriver); isBehind {
		main = behind
	}
	e := explanation{
		Finding: About(found.Package.Package, found.Status, found.Reason), result: result, pkg: found.Package,
		main: main, file: main.File, target: main.Target, verdict: main.Verdict(),
	}
	e.Found = found
	e.part, e.maker = e.pkg.On(e.device()), vendors.Of(e.device().Vendor())
	e.vendor = e.file.Shape.Owner == rule.Vendor
	e.Waived, e.Gates = found.Waived, found.Gates
	e.Files = lists.Distinct(append([]string{e.file.Path}, lists.Map(found.Cases, func(c gate.Case) string { return c.File.Path })...))
	e.Targets = slices.Compact(lists.Map(found.Cases, func(c gate.Case) int { return c.Target }))
	e.gpus = lists.Map(e.Targets, func(t int) arch.Target { return result.Targets[t] })
	symptom := e.errorText()
	if lacksCodeBehindDriver(main) {
		e.verdict, e.Reason, e.main.Losses = e.verdict.Driverless, grade.NoImage, e.verdict.Driverless.Losses
	}
	e.Summary = e.pkg.Label() + e.summary()
	e.addLoss()
	label := "File"
	if e.file.Side != nil {
		label = "Folder"
	}
	e.AddAs(render.Path, label, e.file.Path+e.choice())
	e.Add("Contains", e.contains())
	e.Add("Needs", e.needs())
	e.Add("Also", words.Some(e.Files[1:], 2))
	e.addCompilation()
	e.AddAs(render.Symptom, "Error", symptom)
	if e.Reason != found.Reason && hasWorkingDriver(e.device()) {
		e.Add("Driver", "it is too old for this build as well, but a newer one would not help")
	}
	e.Add("Needed by", words.Some(e.pkg.NeededBy, 6))
	if e.pkg.Outside {
		e.Add("Outside", "the environment loads this file from elsewhere on the machine")
	}
	e.Add("Caution", e.verdict.Caution)
	e.addFix()
	e.causes = map[int]string{}
	for i, gpu := range e.gpus {
		if cause := e.causeOn(gpu); cause != "" {
			e.causes[e.Targets[i]] = cause
		}
	}
	e.Reason = found.Reason // which is the verdict's, whatever was told
	return e.Finding
}

func lacksCodeBehindDriver(c gate.Case) bool {
	judged := c.Verdict()
	return driverLimits[judged.Reason] != "" && judged.Status == grade.Fail && judged.Driverless != nil &&
		judged.Driverless.Effect() == grade.Fail && judged.Driverless.Reason == grade.NoImage
}

func mostPTXFirst(a, b gate.Case) int { return cmp.Compare(b.Verdict().PTXBytes, a.Verdict().PTXBytes) }

// summary follows the package's name. A partial says what share runs.
func (e *explanation) summary() string {
	judged := e.pkg.Verdicts[e.target]
	if e.Status != grade.Partial || judged.LostKernels == 0 || len(e.main.Losses) == 0 || !e.isAboutOwnKernels() {
		return " " + e.predicate()
	}
	unit := "kernels"
	if judged.ByModules {
		unit = "modules"
	}
	// Rounding down keeps a small loss from showing as 100%.
	share := 100 * (judged.Kernels - judged.LostKernels) / judged.Kernels
	// A module whose kernels were not read counts as one, and has more.
	runsUnnamed := func(f rule.FileResult) bool { return !f.Shape.HasNames() && len(f.Verdicts[e.target].Running()) > 0 }
	bound := ""
	if !judged.ByModules && slices.ContainsFunc(e.part.OwnFiles(), runsUnnamed) {
		bound = "at least "
	}
	text := fmt.Sprintf(": %s%d%% of its %s run on %s", bound, share, unit, NameTargets(e.gpus, e.result.Targets))
	return text + prefixed("; for the rest, ", driverLimits[e.Reason])
}

func (e *explanation) isAboutOwnKernels() bool {
	return e.file.Shape.Owner == rule.Own && (len(e.main.Losses) == 0 || !e.main.Losses[0].Static)
}

var driverLimits = map[grade.Reason]string{
	grade.PTXTooNew:    "the PTX is too new for the driver",
	grade.DriverTooOld: "the driver is too old",
	grade.DriverTooNew: "the driver no longer supports it",
	grade.Compression:  "the driver cannot decompress the code",
}

func (e *explanation) predicate() string {
	gpu, verb := NameTargets(e.gpus, e.result.Targets), "cannot run on "
	if e.Status == grade.Partial {
		verb = "has some kernels that cannot run on "
	}
	if limit, isDrivers := driverLimits[e.Reason]; isDrivers {
		if e.Reason != grade.DriverTooNew && e.isPastLastDriver() {
			limit = "it needs a newer driver than any that supports the GPU"
		}
		return verb + gpu + ": " + limit
	}
	switch e.Reason {
	case grade.NoImage, grade.KernelAbsent:
		// A few stray kernels may run in a package that fails.
		if e.Status == grade.Fail && e.verdict.Lost == e.verdict.Modules && !e.otherFilesRun() {
			return "has no code that " + gpu + " can run"
		}
		return verb + gpu
	case grade.WrongVendor:
		if e.Status == grade.Unknown {
			return fmt.Sprintf("may or may not run on %s: it compiles its kernels at run time, and shows only %s's compiler", gpu, e.part.Vendor.Name)
		}
		return fmt.Sprintf("%s%s: it has code only for %s's GPUs", verb, gpu, e.part.Vendor.Name)
	case grade.GFXOverride:
		return fmt.Sprintf("%s%s while %s is %s", verb, gpu, advice.OverrideVariable, e.device().Override.Version())
	case grade.NoDevicePackage, grade.NoSideFiles:
		return e.sidePredicate(gpu, verb)
	case grade.Unlinked:
		return "cannot be loaded: it was compiled with -rdc, and never had its device link"
	case grade.NoBuildForCUDA:
		return fmt.Sprintf("has no build for CUDA %s, which is what is installed", e.result.Inventory.Source(e.pkg.Package).CUDA)
	case grade.RunTimeCode:
		return "compiles its kernels at run time, so the GPUs that it supports cannot be read"
	case grade.WrongCPU:
		return e.wrongCPU()
	case grade.RuntimeCompiler:
		if e.Status == grade.Unknown {
			return "has a run-time compiler whose version could not be read"
		}
		return "has a run-time compiler that cannot compile for " + gpu
	case grade.JITSetting:
		if e.Status == grade.Unknown {
			return "cannot be judged with both CUDA_FORCE_PTX_JIT and CUDA_DISABLE_PTX_JIT set"
		}
		return verb + gpu + " while " + e.jitVariable() + " is set"
	case grade.DependsOnDriver:
		return "may or may not run on " + gpu + ", depending on the driver"
	case grade.UnknownKind:
		return "may or may not run on " + gpu + ": the targets of some of its code are not known"
	case grade.Concatenated:
		return "may or may not run on " + gpu + ": it was built with nvcc --concat, which this driver is not known to read"
	case grade.TileIR:
		if e.Status == grade.Unknown {
			return "may or may not run on " + gpu + ": the driver is not known to compile its Tile IR for it"
		}
		return "runs on " + gpu + " after the driver compiles its Tile IR"
	case grade.BeyondTables:
		return "cannot be judged for " + gpu + ": archscan's tables do not reach this far"
	case grade.LTOOnly:
		return "has only LTO IR, which must be linked before it can run"
	}
	return fmt.Sprintf("runs on %s after %s compiles its %s", gpu, e.maker.Compiler, e.maker.Portable)
}

func (e *explanation) device() arch.Target { return e.result.Targets[e.target] }

// isPastLastDriver reports whether the file does no better with the last driver for the GPU, which stands in where none is given.
func (e *explanation) isPastLastDriver() bool {
	driverless := e.verdict.Driverless
	return !e.device().Capability.LastDriver().IsZero() && (!e.device().HasDriver() || driverless != nil && driverless.Status == grade.Fail)
}

func (e *explanation) otherFilesRun() bool {
	return slices.ContainsFunc(e.part.OwnFiles(), func(f rule.FileResult) bool {
		judged := cmp.Or(f.Verdicts[e.target].Driverless, &f.Verdicts[e.target])
		return judged.Exemption == "" && judged.Lost < judged.Modules
	})
}

// choice says that the file is one of several builds.
func (e *explanation) choice() string {
	if e.verdict.Alternatives == 0 || e.file.Compiler != nil || e.Reason == grade.NoBuildForCUDA {
		return ""
	}
	return fmt.Sprintf(" (one of %s, %s)", words.Count(e.verdict.Alternatives, "build"), chosenFor(e.part, e.file))
}

// described returns the modules that the finding is about.
func (e *explanation) described() []*inventory.Variant {
	if len(e.main.Losses) == 0 {
		return e.verdict.Described()
	}
	// Many of a library's modules are for one GPU each, and say nothing of its range.
	if e.vendor && e.verdict.Rule == rule.Backbone {
		return variantsOf(e.file.Shape.Kernels)
	}
	return variantsOf(rule.SetsOf(e.main.Losses))
}

func (e *explanation) contains() string {
	switch {
	case e.file.Compiler != nil:
		return CompilerName(e.file.Compiler)
	case e.Reason == grade.RuntimeCompiler:
		return fmt.Sprintf("%s, whose CUDA is %d", runTimeMeans[e.file.Shape.MakesCode], e.file.UsedCompiler().CUDA.Major)
	case e.Reason == grade.NoBuildForCUDA:
		return "builds for CUDA " + strings.Join(buildVersions(e.part, e.file), ", ")
	case e.Reason == grade.RunTimeCode, e.Reason == grade.WrongVendor && e.file.Shape.Rule == "" && e.file.Shape.MakesCode != "":
		return runTimeMeans[e.file.Shape.MakesCode]
	case e.Reason == grade.NoDevicePackage, e.file.Side != nil:
		return e.sideContents()
	case len(inventory.ImagesIn(e.file.Shape.Variants)) == 0:
		return ""
	case e.Reason == grade.WrongVendor:
		return Contents(e.file.Shape.Variants)
	case e.verdict.Rule == rule.Pool:
		return Images(inventory.ImagesIn(e.described()))
	}
	return Contents(e.described())
}

var runTimeMeans = map[string]string{
	inventory.WithNVRTC: "calls to NVRTC", inventory.WithNVVM: "calls to NVVM", inventory.WithNVPTX: "LLVM's back end for PTX",
	inventory.WithLLVM: "a compiler for both vendors' GPUs", inventory.ThroughTorch: "CUDA source code for PyTorch to compile",
	inventory.WithHIPRTC: "a link to hipRTC", inventory.FromSources: "CUDA source code", inventory.AsDeclared: "a requirement for NVRTC or NVVM",
}

// onTarget says which GPU a figure is for, if the finding has several.
func (e *explanation) onTarget() string {
	if len(e.gpus) == 1 {
		return ""
	}
	return " on " + NameTargets([]arch.Target{e.device()}, e.result.Targets)
}

// addLoss says what is lost, in all of the finding's files. Of a package that fails, a count is enough.
func (e *explanation) addLoss() {
	sets := lists.Gather(e.casesOn(e.target), func(c gate.Case) []*rule.KernelSet { return rule.SetsOf(c.Losses) })
	lost, unit := sizeOf(sets)
	switch {
	case lost == 0 || e.Status == grade.Unknown:
		return
	case e.Status == grade.Fail && e.verdict.Lost < e.verdict.Modules && !e.vendor:
		all, unit := sizeOf(slices.Concat(e.verdict.Running(), rule.SetsOf(e.main.Losses)))
		e.Add("Lost", fmt.Sprintf("%s of %s", words.Number(all-rule.CountKernels(e.verdict.Running())), words.Count(all, unit)))
		return
	case e.Status == grade.Fail && e.Waived == "":
		return
	case sets[0].Static:
		e.Add("Lost", fmt.Sprintf("the kernels of a library of %s's that is linked into the file", e.maker.Name))
	case unit == "module":
		e.Add("Lost", words.Count(lost, unit))
	default:
		var newest arch.Capability
		if e.Reason == grade.NoImage {
			newest = e.capabilities()[len(e.capabilities())-1]
		}
		e.Add("Lost", describeTopics(topicsOf(sets, commonNamespaces(e.pkg.Name, e.casesOn(e.target))), newest))
	}
	e.Add("Kernels", kernelExamples(sets))
}

// casesOn returns the finding's cases on one target, without those of files that are copies.
func (e *explanation) casesOn(target int) []gate.Case {
	cases := lists.Filter(e.Found.Cases, func(c gate.Case) bool { return c.Target == target })
	return lists.FirstOfEach(cases, func(c gate.Case) *rule.Shape { return c.File.Shape.Original() })
}

func (e *explanation) addCompilation() {
	if e.Reason == grade.RunTimeCode {
		e.Minor = true // a note says it
	}
	if e.Status != grade.JIT || e.Minor || e.Reason == grade.TileIR {
		return
	}
	totals := map[int]int64{}
	for _, t := range e.Targets {
		for _, c := range e.casesOn(t) {
			totals[t] += c.Verdict().PTXBytes
		}
	}
	// A vendor's pools hold far more than any program uses, and each piece is compiled when it is asked for.
	largest := slices.MinFunc(e.Found.Cases, mostPTXFirst)
	onDemand, owner := largest.Verdict().Rule == rule.Pool, largest.File.Shape.Owner
	e.Minor = onDemand && owner == rule.Vendor || !slices.ContainsFunc(e.Targets, func(t int) bool { return totals[t] >= minorPTX })
	// So it is with the few kernels that a build for this GPU leaves to the driver.
	if owner == rule.Own && e.isBuiltForGPUs() {
		onDemand, e.Minor = true, true
	}
	amount, effect := "up to "+words.Bytes(totals[e.target])+" of "+e.maker.Portable, "the first use of each kernel is slower"
	const slowPTX = 20_000_000
	if totals[e.target] >= slowPTX && !onDemand {
		effect = "the first start can take minutes and look like a hang"
	}
	if e.verdict.Reason == grade.Relink {
		amount += ", and links it again"
	}
	e.Add("Compiles", fmt.Sprintf("%s%s; %s", amount, e.onTarget(), effect))
}
