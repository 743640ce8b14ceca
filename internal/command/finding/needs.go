package finding

import (
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// needs says what the GPU or the file would have to have.
func (e *explanation) needs() string {
	device, driver := e.device(), e.verdict.Driver
	_, readable, _ := driver.Limits()
	which := "the driver is"
	if !device.HasDriver() {
		which = "the last driver for this GPU is"
	}
	switch e.Reason {
	case grade.NoImage:
		return e.maker.Needs(e.gpus, inventory.ImagesIn(e.described()))
	case grade.NoDevicePackage, grade.NoSideFiles:
		return e.sideNeeds()
	case grade.GFXOverride:
		return overrideNeeds(device)
	case grade.KernelAbsent:
		return "these kernels in the image that this GPU uses; an #if has left them out of it"
	case grade.PTXTooNew:
		return fmt.Sprintf("a driver that reads PTX ISA %s; %s %s, which reads up to %s", e.newestISA(), which, driver, readable)
	case grade.DriverTooOld:
		newest := e.capabilities()[len(e.capabilities())-1]
		if info, _ := newest.Info(); !driver.Knows(newest) {
			return fmt.Sprintf("a driver for CUDA %s, the first that knows sm_%d; the driver is %s", info.FirstCUDA, newest.Number(),
				driver)
		}
		return fmt.Sprintf("a driver for CUDA %s; %s %s", runtimeNeed(e.file.Shape.Toolkit, driver), which, driver)
	case grade.DriverTooNew:
		info, _ := device.Capability.Info()
		return fmt.Sprintf("driver %d or older, the last for %s GPUs; the driver is %s", info.LastDriver, info.Generation, driver)
	case grade.Compression:
		return fmt.Sprintf("a driver for CUDA %s, which reads zstd; %s %s", vendors.ZstdCUDA, which, driver)
	case grade.RuntimeCompiler:
		return e.compilerNeed()
	case grade.DependsOnDriver:
		if !driver.IsZero() {
			return fmt.Sprintf("perhaps a newer driver than %s: it was built by a later major release of CUDA", driver)
		}
		return e.wanted() + ", or a driver for CUDA 13.2 or later"
	}
	return ""
}

// runtimeNeed names the CUDA version that a runtime asks of the driver: from CUDA 11, only its major number.
func runtimeNeed(toolkit arch.Version, driver arch.Driver) string {
	if cuda, _, _ := driver.Limits(); toolkit.Major > max(cuda.Major, 10) {
		return fmt.Sprint(toolkit.Major)
	}
	return toolkit.String()
}

func (e *explanation) compilerNeed() string {
	// The GPUs are all too new for the compiler or all too old, and the farthest asks the most.
	gpus := e.capabilities()
	info, known := gpus[len(gpus)-1].Info()
	oldest, _ := gpus[0].Info()
	switch {
	case e.file.UsedCompiler().CUDA.IsZero():
		return ""
	case !known:
		return "a compiler that knows " + e.wanted()
	case e.file.UsedCompiler().CUDA.Less(info.FirstCUDA):
		return fmt.Sprintf("CUDA %s or later, for %s", info.FirstToolkit(), e.wanted())
	}
	return fmt.Sprintf("CUDA %d or older, for %s", oldest.LastCUDA, e.wanted())
}

// capabilities returns the distinct ones of the finding's GPUs, oldest first.
func (e *explanation) capabilities() []arch.Capability {
	all := lists.Map(e.gpus, func(gpu arch.Target) arch.Capability { return gpu.Capability })
	slices.SortFunc(all, arch.Capability.Compare)
	return slices.Compact(all)
}

// wanted names the machine code for the finding's GPUs.
func (e *explanation) wanted() string { return vendors.Spell(advice.Images(e.gpus)) }

// newestISA is the highest version among the PTX that fits the GPU, in the modules that are blocked or are linked into those.
func (e *explanation) newestISA() (isa arch.Version) {
	for _, variant := range e.file.Shape.WithInputs(e.described()) {
		for _, entry := range variant.Entries {
			if entry.Image.Fits(e.device().Capability, arch.Version{}) == arch.Yes {
				isa = isa.Max(entry.PTXISA)
			}
		}
	}
	return isa
}
