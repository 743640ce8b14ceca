package fix

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/inventory"
)

// DriverChange is a driver with which everything runs on a target.
type DriverChange struct {
	// Target indexes the result's targets.
	Target int `json:"target"`
	arch.Driver
}

// driversFor judges again with other drivers. It returns nil unless each target that fails has one that helps.
func driversFor(rules trial.Rules, inv *inventory.Inventory, faults []trial.VerdictOn) (changes []DriverChange) {
	systems := map[int]string{}
	for _, fault := range faults {
		systems[fault.Target] = fault.Package.Files[0].OS
	}
	for i, target := range rules.Targets {
		system, fails := systems[i]
		if !fails {
			continue
		}
		drivers := otherDrivers(target, system)
		helps := slices.IndexFunc(drivers, func(driver arch.Driver) bool {
			changed := rules
			changed.Targets = []arch.Target{target}
			changed.Targets[0].Driver = driver
			faults, _, doubts := assess(changed, inv)
			return len(faults)+len(doubts) == 0
		})
		if helps < 0 {
			return nil
		}
		changes = append(changes, DriverChange{i, drivers[helps]})
	}
	return changes
}

// otherDrivers lists the drivers that a target could move to, nearest first. A Jetson's driver comes with its system.
func otherDrivers(target arch.Target, system string) (drivers []arch.Driver) {
	info, _ := target.Capability.Info()
	if !target.HasDriver() || info.Tegra {
		return nil
	}
	if target.Dropped(target.Capability) {
		return []arch.Driver{target.Capability.LastDriver()}
	}
	supported, _, _ := target.Limits()
	for _, release := range arch.Releases() {
		driver := arch.Driver{Version: release.Driver(system), CUDA: release.CUDA}
		if supported.Less(release.CUDA) && driver.Knows(target.Capability) && !driver.Dropped(target.Capability) {
			drivers = append(drivers, driver)
		}
	}
	return drivers
}

// unserved returns the targets that fail with a driver that is too old or too new for the GPU itself.
func unserved(targets []arch.Target, faults []trial.VerdictOn) (indexes []int) {
	for i, target := range targets {
		fails := slices.ContainsFunc(faults, func(on trial.VerdictOn) bool { return on.Target == i })
		if fails && target.HasDriver() && (!target.Knows(target.Capability) || target.Dropped(target.Capability)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
