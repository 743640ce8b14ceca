package finding

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// This file spells the commands that a finding suggests.

// nextCommand mends the whole input where fix can. Otherwise it searches for a version of the one package.
func (e *explanation) nextCommand() string {
	source := e.result.Inventory.Source(e.pkg.Package)
	isMendable := e.Status == grade.Fail && e.Waived == "" && e.pkg.Kind != inventory.Unowned && !e.pkg.Outside
	oneBuildCanServe := len(vendors.Among(e.result.Targets)) == 1 && vendors.FitOneToolkit(e.result.Targets)
	if fix := fixCommand(e.result, &source); fix != "" && isMendable && oneBuildCanServe {
		return fix
	}
	// A package that was given as a file may be private, and a stranger's may have its name on an index.
	isLocalFile := source.Kind == inventory.Archive && !strings.Contains(source.Name, "://")
	if isLocalFile || e.pkg.Kind != inventory.Conda && e.pkg.Kind != inventory.Pip || strings.HasPrefix(e.pkg.Name, "-") {
		return ""
	}
	// A version that mends one GPU must not break another.
	gpus := e.gpus
	if oneBuildCanServe && !isSurvey(e.result.Targets) {
		gpus = e.result.Targets
	}
	return joinSome(" ", "archscan find --"+string(e.pkg.Kind), words.ShellQuote(e.pkg.Name), searchFlags(gpus),
		platformFlag(e.result, gpus, e.file.File), e.result.Asked.Options, thresholdFlag(e.Status))
}

// fixCommand is for an input and GPUs that the command can be given again, and else "".
func fixCommand(result *gate.Result, source *inventory.Source) string {
	input := result.Asked.Inputs[source.Name]
	if isEnvironment(source) && !strings.HasPrefix(source.Name, "-") {
		input = words.ShellQuote(source.Name)
	}
	isPacked := slices.ContainsFunc(result.Inventory.Sources, func(outer inventory.Source) bool {
		return (outer.Kind == inventory.Image || outer.Kind == inventory.Archive) && strings.HasPrefix(source.Name, outer.Name+"/")
	})
	if input == "" || isPacked || result.NoGPU || isSurvey(result.Targets) {
		return ""
	}
	// This machine's GPUs need no flags, unless the search is for another driver than theirs.
	needsNaming := func(gpu arch.Target) bool { return !gpu.IsHere() || !hasWorkingDriver(gpu) }
	machine := ""
	if slices.ContainsFunc(result.Targets, needsNaming) || result.Asked.HasDriver {
		machine = joinSome(" ", searchFlags(result.Targets), platformFlag(result, result.Targets, &inventory.File{}))
	}
	return joinSome(" ", "archscan fix", input, machine, result.Asked.Options, result.Asked.Ignored)
}

func hasWorkingDriver(gpu arch.Target) bool {
	return advice.WithWorkingDriver(gpu).Driver == gpu.Driver
}

func isEnvironment(source *inventory.Source) bool {
	return source.Kind == inventory.PipEnvironment || source.Kind == inventory.CondaEnvironment
}

// isSurvey reports whether there are more kinds of GPU than anyone needs one build for.
func isSurvey(gpus []arch.Target) bool {
	const mostNamed = 10
	return len(lists.Set(gpus, arch.Target.Architecture)) > mostNamed
}

// GPUFlags names some GPUs and their drivers for another command.
func GPUFlags(gpus []arch.Target) string {
	if len(gpus) == 0 {
		return ""
	}
	gpus = slices.SortedStableFunc(slices.Values(gpus), func(a, b arch.Target) int { return a.Capability.Compare(b.Capability) })
	driven := lists.Filter(gpus, vendors.DriverMatters)
	for _, spell := range []func(arch.Target) string{driverNumber, driverCUDA} {
		if drivers := lists.Distinct(lists.Map(driven, spell)); len(drivers) <= 1 {
			names := lists.Distinct(lists.Map(gpus, arch.Target.Architecture))
			return "--gpu " + strings.Join(names, ",") + prefixed(" --driver ", strings.Join(drivers, ""))
		}
	}
	withDriver := func(gpu arch.Target) string { return gpu.Architecture() + prefixed("@", driverCUDA(gpu)) }
	return "--gpu " + strings.Join(lists.Distinct(lists.Map(gpus, withDriver)), ",")
}

// searchFlags are for the drivers that the GPUs will have, since no build runs with one that does not take its GPU.
func searchFlags(gpus []arch.Target) string {
	return GPUFlags(lists.Map(gpus, advice.WithWorkingDriver))
}

// driverNumber falls back on the CUDA version where the number does not tell it.
func driverNumber(gpu arch.Target) string {
	if derived, err := arch.ParseDriver(gpu.Version); err == nil && derived == gpu.Driver {
		return words.ShellQuote(gpu.Version)
	}
	return driverCUDA(gpu)
}

func driverCUDA(gpu arch.Target) string {
	if gpu.CUDA.IsZero() {
		return ""
	}
	return gpu.CUDA.String()
}

// platformFlag keeps a search on Windows or Arm, which a bare compute capability does not imply.
func platformFlag(result *gate.Result, gpus []arch.Target, file *inventory.File) string {
	isOtherThanArm := func(gpu arch.Target) bool { return cmp.Or(gpu.CPU, file.CPU) != "aarch64" }
	switch {
	case result.Asked.HasPlatform, len(gpus) == 0:
		return ""
	case file.OS == "windows":
		return "--platform win-64"
	case slices.ContainsFunc(gpus, isOtherThanArm):
		return ""
	}
	return "--platform linux-aarch64"
}

// thresholdFlag keeps a search from taking the same loss of kernels for a success.
func thresholdFlag(status grade.Status) string {
	if status == grade.Partial {
		return "--fail-on partial"
	}
	return ""
}
