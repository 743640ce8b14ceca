package finding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/vendors"
)

const deviceLinkFix = "link it with nvcc, or add the step nvcc -dlink; in CMake, set CUDA_RESOLVE_DEVICE_SYMBOLS"

// addFix gives the next step that fits the cause. It names a driver only if judging again with it passed.
func (e *explanation) addFix() {
	e.fixAt = len(e.Details)
	// Where kernels are lost for two reasons, a driver cures those that have an image.
	if e.Reason != grade.NoImage || e.pkg.Verdicts[e.target].Reason == grade.NoImage {
		e.cure = e.driverChange()
	}
	supported, _, _ := e.verdict.Driver.Limits()
	otherBuildHelps := true
	switch e.Reason {
	case grade.NoImage, grade.KernelAbsent, grade.GFXOverride:
		if e.addUnsetting() {
			return
		}
		e.Add("Fix", e.unlessUnused()+e.buildWithGPUs()+e.otherMode()+prefixed(", or ", e.cure))
		e.addOtherWays()
	case grade.NoDevicePackage, grade.NoSideFiles:
		e.addSideFix()
		return
	case grade.WrongVendor:
		e.cure = e.maker.Platform // one block speaks for a whole environment
		e.Add("Fix", "install its build for "+e.maker.Platform+", which may have another name or come from another index")
		return
	case grade.PTXTooNew, grade.Compression, grade.DriverTooOld, grade.DriverTooNew:
		older := fmt.Sprintf("install a build for CUDA %s or older", supported)
		switch takesGPU := e.Reason != grade.DriverTooNew && e.verdict.Driver.Knows(e.capabilities()[len(e.capabilities())-1]); {
		case e.cure == "" && !takesGPU:
			e.Add("Fix", e.otherBuild()+"; no driver alone will do")
		case e.cure == "":
			e.Add("Fix", fmt.Sprintf("%s that includes %s; no driver can run this one on %s", older, e.wanted(),
				NameTargets(e.gpus, e.result.Targets)))
		case !takesGPU:
			e.Add("Fix", e.cure)
			otherBuildHelps = false
		default:
			e.Add("Fix", e.cure+", or "+older)
		}
	case grade.RuntimeCompiler:
		e.Add("Fix", prefixed("install a version of "+e.pkg.Name+" with ", e.compilerNeed()))
		otherBuildHelps = e.Status != grade.Unknown
	case grade.JITSetting, grade.WrongCPU:
		e.cure = e.otherFix()
		e.Add("Fix", e.cure)
		return
	default:
		e.Add("Fix", e.otherFix())
		otherBuildHelps = false
	}
	// A driver that does not take the GPU stops every build.
	if e.cure == "" && e.Status == grade.Fail {
		e.Add("Fix", prefixed("also ", advice.Driver(e.device(), arch.Version{}, e.file.OS)))
	}
	if otherBuildHelps {
		if e.Status == grade.Fail && (e.Reason == grade.NoImage || e.Reason == grade.DriverTooOld) {
			e.Add("Where", e.build().Index(e.gpus))
		}
		e.AddAs(render.Command, "Try", e.nextCommand())
	}
}

func (e *explanation) otherFix() string {
	switch e.Reason {
	case grade.JITSetting:
		return "unset " + e.jitVariable()
	case grade.WrongCPU:
		return e.wrongCPUFix()
	case grade.DependsOnDriver:
		if !e.device().HasDriver() {
			return "name the driver with --driver"
		}
		return "install a build for the driver's CUDA version" + prefixed(", or ", e.cure)
	case grade.UnknownKind, grade.BeyondTables:
		return "scan the package itself, with the newest archscan"
	case grade.Concatenated:
		return "install a build made without --concat" + prefixed(", or ", e.cure)
	case grade.TileIR:
		return e.otherBuild() + prefixed(", or ", e.cure)
	case grade.LTOOnly:
		return "check the library or program that is linked from it"
	case grade.Unlinked:
		return deviceLinkFix
	case grade.NoBuildForCUDA:
		return "install a version that has one, or the packages for one of those CUDA versions. " +
			"It picks its build by the exact version, and will not load another unless it has a fallback"
	}
	if e.Minor {
		return ""
	}
	return e.maker.Wait + "; or " + e.otherBuild()
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// unlessUnused allows for kernels that were never meant for the GPU.
func (e *explanation) unlessUnused() string {
	if e.Status != grade.Partial {
		return ""
	}
	return "nothing, if you do not use these kernels; otherwise "
}

func (e *explanation) build() advice.Build {
	build := advice.Of(e.pkg.Package)
	build.Toolkit = e.file.Shape.Toolkit
	return build
}

func (e *explanation) otherBuild() string { return e.build().Other(e.gpus) }

// gpusToServe are those that another build must run on: all that were named, so that a cure for one is no
// harm to the next. A survey of every kind of GPU has no such build, so there it is the finding's alone.
func (e *explanation) gpusToServe() []arch.Target {
	named := slices.DeleteFunc(slices.Clone(e.result.Targets), func(t arch.Target) bool { return t.Vendor() != e.maker.Name })
	if isSurvey(named) {
		return e.gpus
	}
	return named
}

// isBuiltForGPUs reports whether the finding is about own kernels of a build that already had its GPUs in its list.
func (e *explanation) isBuiltForGPUs() bool {
	isLeftOut := func(t int) bool { return !e.part.IsBuiltFor(t) }
	return e.isAboutOwnKernels() && e.Status != grade.Fail && !slices.ContainsFunc(e.Targets, isLeftOut)
}

// buildWithGPUs offers a rebuild only where another list of GPUs would reach the lost kernels.
func (e *explanation) buildWithGPUs() string {
	switch {
	case e.Reason == grade.KernelAbsent, e.isBuiltForGPUs():
		return "install a version that has them for " + e.wanted() + "; this one leaves them out, although it was built for the GPU"
	case !e.isAboutOwnKernels():
		return e.otherBuild()
	}
	gpus := e.gpusToServe()
	if !vendors.FitOneToolkit(gpus) {
		gpus = e.gpus
	}
	switch recipe := e.build().FromSource(gpus); {
	case recipe.Obstacle != "":
		return e.otherBuild()
	case recipe.Variable == "":
		return e.otherBuild() + ", or make one from source"
	default:
		return e.otherBuild() + ", or rebuild with " + recipe.Setting()
	}
}

// driverChange names the driver that cures the finding, or gives "". One change should be enough, so
// where other packages beside this one need a newer driver still, it names that.
func (e *explanation) driverChange() string {
	if e.pkg.BetterDriver(e.target).IsZero() || e.Status == grade.JIT {
		return ""
	}
	oldest := slices.MinFunc(e.gpus, func(a, b arch.Target) int { return a.Capability.Compare(b.Capability) })
	cuda := e.result.DriverFor(e.pkg.Source, e.target).CUDA
	return cmp.Or(advice.Driver(oldest, cuda, e.file.OS), advice.Driver(e.device(), cuda, e.file.OS))
}
