package finding

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// addFix gives the next step that fits the cause.
func (e *explanation) addFix() {
	driver := e.verdict.Driver
	supported, _, _ := driver.Limits()
	otherBuildHelps := true
	switch e.Reason {
	case verdict.NoImage:
		e.Add("Fix", e.otherBuild()+e.rebuild()+prefixed(", or ", e.driverUpdate()))
	case verdict.PTXTooNew, verdict.Compression, verdict.DriverTooOld:
		update, older := e.driverUpdate(), fmt.Sprintf("install a build for CUDA %s or older", supported)
		switch {
		case update == "" && !driver.Knows(e.device().Capability):
			e.Add("Fix", "update the driver, and "+e.otherBuild())
		case update == "":
			e.Add("Fix", fmt.Sprintf("%s that includes %s; no driver can run this one on this GPU", older, e.wantedSASS()))
		case !driver.Knows(e.device().Capability):
			e.Add("Fix", update)
			otherBuildHelps = false
		default:
			e.Add("Fix", update+", or "+older)
		}
	case verdict.RuntimeCompiler:
		if need := e.compilerNeed(); need != "" {
			e.Add("Fix", "install a version of "+e.pkg.Name+" with "+need)
		}
		otherBuildHelps = e.Status != verdict.Unknown
	default:
		e.Add("Fix", e.otherFix())
		otherBuildHelps = false
	}
	if otherBuildHelps {
		e.Add("Try", e.findCommand())
	}
}

func (e *explanation) otherFix() string {
	switch e.Reason {
	case verdict.DriverTooNew:
		info, _ := e.device().Capability.Info()
		return fmt.Sprintf("install a driver of the %d branch", info.LastDriver)
	case verdict.JITSetting:
		return "unset " + e.jitVariable()
	case verdict.WrongCPU:
		return "install the build for " + e.device().CPU + ", or name the other machine's GPU with --gpu"
	case verdict.DependsOnDriver:
		if e.verdict.Driver.IsZero() {
			return "name the driver with --driver"
		}
		return "update the driver, or install a build for its CUDA version"
	case verdict.UnknownKind, verdict.BeyondTables:
		return "try a newer archscan"
	case verdict.LTOOnly:
		return "check the library or program that is linked from it"
	}
	if e.Minor {
		return ""
	}
	return "nothing, if the wait is acceptable: the driver caches the result (raise CUDA_CACHE_MAXSIZE if it recurs); or " + e.otherBuild()
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// otherBuild says whether to look back or ahead for a build that includes the GPU.
func (e *explanation) otherBuild() string {
	var built []arch.Capability
	for _, variant := range e.verdict.Described() {
		for _, entry := range variant.Entries {
			built = append(built, entry.Image.Arch)
		}
	}
	wanted, build, toolkit := e.capabilities(), "a build", ""
	oldest, newest := wanted[0], wanted[len(wanted)-1]
	switch {
	case len(built) == 0:
	case newest.Compare(slices.MinFunc(built, arch.Capability.Compare)) < 0:
		build = "an older build"
		if info, _ := oldest.Info(); info.LastCUDA != 0 && e.file.Shape.Toolkit.Major > info.LastCUDA {
			toolkit = fmt.Sprintf(" (CUDA %d or older)", info.LastCUDA)
		}
	case oldest.Compare(slices.MaxFunc(built, arch.Capability.Compare)) > 0:
		build = "a newer build"
		if info, known := newest.Info(); known {
			toolkit = fmt.Sprintf(" (CUDA %s or later)", info.FirstToolkit())
		}
	}
	return fmt.Sprintf("install %s that includes %s%s", build, e.wantedSASS(), toolkit)
}

// rebuild gives the setting that adds the GPU to a build from source.
func (e *explanation) rebuild() string {
	if e.file.Shape.Vendor {
		return ""
	}
	var numbers []string
	for _, capability := range e.capabilities() {
		numbers = append(numbers, strconv.Itoa(capability.Number()))
	}
	variable := "CUDAARCHS"
	// PyTorch and its extensions ignore CMake's variable.
	if slices.ContainsFunc(append([]string{e.pkg.Name}, e.pkg.Depends...), func(name string) bool { return strings.HasSuffix(name, "torch") }) {
		variable, numbers = "TORCH_CUDA_ARCH_LIST", words.Strings(e.capabilities())
	}
	return fmt.Sprintf(", or rebuild with %s=%s", variable, words.ShellQuote(strings.Join(numbers, ";")))
}

// driverUpdate names the oldest driver that helps on all the finding's GPUs, or "" if none does.
func (e *explanation) driverUpdate() string {
	var cuda arch.Version
	for _, o := range e.cases {
		cuda = cuda.Max(o.Verdict().NeedsCUDA)
	}
	release, known := arch.ReleaseAtLeast(cuda)
	if cuda.IsZero() || !known {
		return ""
	}
	if info, _ := e.device().Capability.Info(); info.Tegra {
		return fmt.Sprintf("update JetPack to one with CUDA %s or later", cuda)
	}
	return fmt.Sprintf("update the driver to %s or later (CUDA %s)", release.Driver(e.file.OS), cuda)
}

// findCommand is the command that searches for a version that runs.
func (e *explanation) findCommand() string {
	if e.pkg.Kind != inventory.Conda && e.pkg.Kind != inventory.Pip || strings.HasPrefix(e.pkg.Name, "-") {
		return ""
	}
	command := fmt.Sprintf("archscan find --%s %s --gpu %s", e.pkg.Kind, words.ShellQuote(e.pkg.Name), strings.Join(words.Strings(e.capabilities()), ","))
	if driver := e.device().Driver; !driver.CUDA.IsZero() {
		command += " --driver " + driver.CUDA.String()
	}
	return command
}
