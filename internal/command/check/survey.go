package check

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// Survey is what a check against every kind of GPU adds to its result.
type Survey struct {
	// LeftOut counts the kinds of GPU that are not found beside the files' CPU.
	LeftOut int
	// Drivers has, for each environment by name, the oldest driver that it needs on each target. That is zero
	// where it does not run, where a driver was given, and on Jetson boards, whose drivers are numbered separately.
	Drivers map[string][]arch.Driver
}

// CanHost reports whether a machine with this GPU has a CPU that every package of an inventory has files for.
func CanHost(inv *inventory.Inventory, target arch.Target) bool {
	fits := map[string]bool{}
	for _, pkg := range inv.Packages {
		hasCPU, hosted := false, false
		for _, file := range pkg.Files {
			if file.CPU == "" {
				continue
			}
			if _, known := fits[file.CPU]; !known {
				fits[file.CPU] = target.FitsCPU(file.CPU)
			}
			hasCPU, hosted = true, hosted || fits[file.CPU]
		}
		if hasCPU && !hosted {
			return false
		}
	}
	return true
}

// NewSurvey finds the drivers that each environment of a result needs.
func NewSurvey(result *verdict.Result, leftOut int) *Survey {
	survey := &Survey{LeftOut: leftOut, Drivers: map[string][]arch.Driver{}}
	for _, environment := range Environments(result) {
		survey.Drivers[environment.Name] = oldestDrivers(result, environment)
	}
	return survey
}

// oldestDrivers bisects the drivers of all targets at once, for the oldest with which no package does worse than with none.
func oldestDrivers(result *verdict.Result, environment Environment) []arch.Driver {
	inv := &inventory.Inventory{Sources: result.Inventory.Sources}
	for _, pkg := range environment.Members {
		inv.Packages = append(inv.Packages, *pkg.Package)
	}
	released := releasedDrivers(inv)
	untried := make([][]arch.Driver, len(result.Targets))
	for t, target := range result.Targets {
		info, known := target.Capability.Info()
		if known && !info.Tegra && !target.HasDriver() && environment.Worst(t).Status <= verdict.Partial {
			untried[t] = slices.DeleteFunc(slices.Clone(released), func(driver arch.Driver) bool {
				return !driver.Knows(target.Capability) || driver.Dropped(target.Capability)
			})
		}
	}
	oldest := make([]arch.Driver, len(result.Targets))
	for {
		var open []int
		var trials []arch.Target
		for t, drivers := range untried {
			if len(drivers) > 0 {
				trial := result.Targets[t]
				trial.Driver = drivers[len(drivers)/2]
				open, trials = append(open, t), append(trials, trial)
			}
		}
		if len(open) == 0 {
			return oldest
		}
		judged := verdict.Judge(inv, trials, verdict.Policy{Waivers: result.Policy.Waivers})
		for i, t := range open {
			middle := len(untried[t]) / 2
			if doesAsWell(judged.Packages, i, environment.Members, t) {
				oldest[t], untried[t] = untried[t][middle], untried[t][:middle]
			} else {
				untried[t] = untried[t][middle+1:]
			}
		}
	}
}

func doesAsWell(tried []verdict.PackageResult, trial int, before []*verdict.PackageResult, target int) bool {
	for i := range tried {
		if tried[i].Verdicts[trial].Status > max(before[i].Verdicts[target].Status, verdict.JIT) {
			return false
		}
	}
	return true
}

// releasedDrivers lists the first driver of each CUDA release, for the system that an inventory's files are for.
func releasedDrivers(inv *inventory.Inventory) (drivers []arch.Driver) {
	systems := map[string]bool{}
	for _, pkg := range inv.Packages {
		for _, file := range pkg.Files {
			systems[file.OS] = true
		}
	}
	// The later drivers for CUDA 11.0 are the first that run every release of CUDA 11.
	system, anyCUDA11 := "linux", "450.80.02"
	if systems["windows"] && !systems["linux"] {
		system, anyCUDA11 = "windows", "452.39"
	}
	for _, release := range arch.Releases() {
		drivers = append(drivers, arch.Driver{Version: release.Driver(system), CUDA: release.CUDA})
		if release.CUDA == (arch.Version{Major: 11}) {
			drivers = append(drivers, arch.Driver{Version: anyCUDA11, CUDA: release.CUDA})
		}
	}
	return drivers
}
