package rule

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
)

// findCures tries other drivers, settings and modes, so that the wording has only to read what would help.
func (r *Result) findCures() {
	r.drivers, r.settings = map[sourceOnTarget]arch.Driver{}, map[sourceOnTarget]arch.Target{}
	var sources lists.Groups[string, *PackageResult]
	for i := range r.Packages {
		sources.Add(r.Packages[i].Source, &r.Packages[i])
	}
	for t, target := range r.Targets {
		vendor := vendors.Of(target.Vendor())
		settings, modes := vendor.Settings(target), vendor.Modes(target)
		for source, members := range sources.All() {
			key := sourceOnTarget{source, t}
			for _, pkg := range members {
				pkg.tryDrivers(t, target)
				pkg.For(vendor.Name).tryModes(t, modes)
				if r.drivers[key].CUDA.Less(pkg.betterDrivers[t].CUDA) {
					r.drivers[key] = pkg.betterDrivers[t]
				}
			}
			isAmiss := func(pkg *PackageResult) bool { return pkg.Verdicts[t].Status != grade.Native }
			if target.Override == "" && !slices.ContainsFunc(members, isAmiss) {
				continue
			}
			if at := slices.IndexFunc(settings, func(setting arch.Target) bool { return losesNothing(members, setting) }); at >= 0 {
				r.settings[key] = settings[at]
			}
		}
	}
}

// BetterSetting returns target t with another setting of the environment, under which every package of a source
// has code for it. None is looked for where all is native and nothing is set.
func (r *Result) BetterSetting(source string, t int) (setting arch.Target, found bool) {
	setting, found = r.settings[sourceOnTarget{source, t}]
	return setting, found
}

// losesNothing allows for gaps in the side files of optional libraries.
func losesNothing(packages []*PackageResult, target arch.Target) bool {
	return !slices.ContainsFunc(packages, func(pkg *PackageResult) bool {
		if pkg.madeForOther(target.Vendor()) != nil {
			return false
		}
		return slices.ContainsFunc(pkg.Trial(target).For(target.Vendor()).Files, func(file FileResult) bool {
			judged := &file.Verdicts[0]
			return !judged.Effect().Loads() && (judged.Status != grade.Partial || file.Side == nil)
		})
	})
}

// tryModes tells each file which modes of the GPU its verdict on target t rests on.
func (p *Part) tryModes(t int, modes []vendors.Mode) {
	for _, mode := range modes {
		for _, file := range p.Files {
			judged := &file.Verdicts[t]
			if len(file.Shape.Kernels) == 0 {
				continue
			}
			now, otherwise := file.Shape.StatusesOn(mode.This), file.Shape.StatusesOn(mode.Other)
			isWorse := func(set *KernelSet) bool { return otherwise(set) > now(set) }
			isLost := func(set *KernelSet) bool { return !otherwise(set).Loads() }
			if mode.Assumed && slices.ContainsFunc(file.Shape.Kernels, isWorse) {
				judged.Assumes = append(judged.Assumes, mode)
			}
			if !judged.Status.Loads() && !slices.ContainsFunc(file.Shape.Kernels, isLost) {
				judged.CuredBy = append(judged.CuredBy, mode)
			}
		}
	}
}

// OldestDriver returns the CUDA version of the oldest driver on which as much of the package runs as does
// on target t. It is zero if the package does not run there, or needs nothing of the driver.
func (p *PackageResult) OldestDriver(t int) (cuda arch.Version) {
	if p.Verdicts[t].Status > grade.Partial {
		return cuda
	}
	for _, file := range p.Files {
		judged := &file.Verdicts[t]
		if isOptional := judged.optional && len(p.NeededBy) > 0; judged.Exemption == "" && !isOptional {
			cuda = cuda.Max(judged.oldest)
		}
	}
	return cuda
}

// BetterDriver returns a driver with which the package passes on target t and more of it runs. It is the
// oldest such, or the last branch for a GPU that the target's driver has dropped. It is zero if none would help.
func (p *PackageResult) BetterDriver(t int) arch.Driver { return p.betterDrivers[t] }

// tryDrivers judges the package again with other drivers, so that none is recommended on a guess.
func (p *PackageResult) tryDrivers(t int, target arch.Target) {
	current := p.Verdicts[t]
	if !target.HasDriver() || current.Status.Loads() {
		return
	}
	judgeWith := func(driver arch.Driver) *PackageResult {
		trial := target
		trial.Driver = driver
		return p.Trial(trial)
	}
	driver := target.Capability.LastDriver()
	if driver.IsZero() {
		driver.CUDA = vendors.NewestCUDA()
	}
	best := judgeWith(driver)
	if best.Verdicts[0].Status == grade.Fail {
		p.noteDriverless(t, judgeWith(arch.Driver{}))
	}
	if !target.Dropped(target.Capability) {
		p.noteNeededDrivers(t, best)
		driver = arch.Driver{CUDA: best.OldestDriver(0)}
		if cuda, _, _ := target.Limits(); !cuda.Less(driver.CUDA) {
			return
		}
		best = judgeWith(driver)
	}
	after, vendor := best.Verdicts[0], target.Vendor()
	if after.Status <= grade.Partial && (after.Status < current.Status || best.For(vendor).lostInstances(0) < p.For(vendor).lostInstances(t)) {
		p.betterDrivers[t] = driver
	}
}

// lostInstances is finer than a verdict's count, in which one instance that runs hides the others.
func (p *Part) lostInstances(t int) int { return p.weighOwn(t, (*FileVerdict).whole).lostInstances }

// IsBuiltFor reports whether ordinary kernels of the package's own have machine code for target t. Then its
// build had the GPU in its list, and left it out of the other kernels by itself.
func (p *Part) IsBuiltFor(t int) bool {
	return slices.ContainsFunc(p.Files, func(f FileResult) bool {
		return p.isOwn(f) && f.Verdicts[t].decides() && f.Verdicts[t].hasMachineCode
	})
}

// noteNeededDrivers tells each file that does better on the best driver what it needs.
func (p *PackageResult) noteNeededDrivers(t int, best *PackageResult) {
	for i, file := range p.Files {
		now, then := &file.Verdicts[t], &best.Files[i].Verdicts[0]
		if !now.Status.Loads() && then.Status <= grade.Partial && then.runsMoreThan(now) {
			now.NeedsCUDA = then.oldest
		}
	}
}

// noteDriverless tells each file what is wrong with it apart from the driver, whose limits come first in a verdict.
func (p *PackageResult) noteDriverless(t int, driverless *PackageResult) {
	if driverless.Verdicts[0].Status != grade.Fail {
		return
	}
	for i, file := range p.Files {
		file.Verdicts[t].Driverless = &driverless.Files[i].Verdicts[0]
	}
}

// DriverFor returns the one driver that serves all the packages of a source that a better driver would help on target t.
func (r *Result) DriverFor(source string, t int) arch.Driver {
	return r.drivers[sourceOnTarget{source, t}]
}

type sourceOnTarget struct {
	source string
	target int
}
