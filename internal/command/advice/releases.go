package advice

import (
	"cmp"
	"fmt"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
)

// Toolkits names the releases whose builds can run on all of some GPUs, with their drivers: "CUDA 8.0 to 12.x", or
// "CUDA 12.8 or later". It is "" where there is none, or the tables do not say.
func Toolkits(gpus []arch.Target) string { return toolkitsFrom(arch.Version{}, gpus) }

// toolkitsFrom leaves out the releases before the oldest that a project takes.
func toolkitsFrom(oldest arch.Version, gpus []arch.Target) string {
	switch first, last := firstToolkit(gpus).Max(oldest), lastToolkit(gpus); {
	case firstToolkit(gpus).IsZero(), last != 0 && last < first.Major:
		return ""
	case last == 0:
		return fmt.Sprintf("CUDA %s or later", first)
	default:
		return fmt.Sprintf("CUDA %s to %d.x", first, last)
	}
}

// firstToolkit is the first that knows all the GPUs. It is zero if one is beyond the tables.
func firstToolkit(gpus []arch.Target) (first arch.Version) {
	for _, gpu := range gpus {
		info, known := gpu.Capability.Info()
		if !known {
			return arch.Version{}
		}
		first = first.Max(info.FirstToolkit())
	}
	return first
}

// lastToolkit is the last major version that the GPUs and their drivers all take, or 0.
func lastToolkit(gpus []arch.Target) int {
	last := vendors.LastCUDA(gpus)
	for _, gpu := range withWorkingDrivers(gpus) {
		if cuda, _, exact := gpu.Limits(); exact {
			last = min(cmp.Or(last, cuda.Major), cuda.Major)
		}
	}
	return last
}

// withWorkingDrivers replaces each driver that does not take its GPU. No build runs with it, so it sets no limit.
func withWorkingDrivers(gpus []arch.Target) []arch.Target { return lists.Map(gpus, WithWorkingDriver) }

// WithWorkingDriver returns a GPU as it will be once a driver that is too old or too new for it has been replaced.
func WithWorkingDriver(gpu arch.Target) arch.Target {
	if gpu.Dropped(gpu.Capability) || !gpu.Knows(gpu.Capability) {
		gpu.Driver = gpu.Capability.LastDriver()
	}
	return gpu
}

// Driver advises the driver with which a GPU runs builds for a release of CUDA, on "windows" or another system.
// With a zero release, it is one that takes the GPU at all. It is "" if the GPU's own will do, or if none would.
func Driver(gpu arch.Target, cuda arch.Version, system string) string {
	info, _ := gpu.Capability.Info()
	last := gpu.Capability.LastDriver()
	release, isKnown := arch.ReleaseAtLeast(cuda.Max(info.FirstCUDA))
	supported, _, _ := gpu.Limits()
	switch {
	case gpu.Dropped(gpu.Capability):
		return fmt.Sprintf("install a driver of the %s branch", last.Version)
	case !vendors.DriverMatters(gpu), !isKnown, !supported.Less(release.CUDA), !last.IsZero() && last.CUDA.Less(release.CUDA):
		return ""
	case cuda.IsZero() && gpu.Knows(gpu.Capability):
		return ""
	case info.Tegra:
		return fmt.Sprintf("update JetPack to one with CUDA %s or later", release.CUDA)
	}
	text := fmt.Sprintf("update the driver to %s or later (CUDA %s)", release.Driver(system), release.CUDA)
	if !last.IsZero() {
		text += fmt.Sprintf(", but not past the %s branch", last.Version)
	}
	return text
}
