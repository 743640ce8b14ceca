package verdict

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
)

// judgeFile gives the verdict on a file by itself. Its package may exempt it.
func judgeFile(file *inventory.File, shape *Shape, d device) FileVerdict {
	var verdict FileVerdict
	switch {
	case file.Compiler != nil:
		verdict.Verdict = judgeCompiler(file.Compiler, d.Capability)
	case len(shape.Variants) > 0:
		verdict = shape.judge(d)
		if !verdict.Status.Loads() && !d.IsZero() {
			verdict.NeedsCUDA = shape.driverThatHelps(d, verdict)
		}
	case shape.LTO:
		verdict.Verdict = Verdict{Unknown, LTOOnly}
		if !file.Named {
			verdict.Exemption = NotLoaded
		}
	case file.AMD:
		verdict.Reason, verdict.Exemption = AMDCode, NoKernels
	default:
		verdict.Reason, verdict.Exemption = NothingToLoad, NoKernels
	}
	if verdict.Exemption == "" && d.CPU != "" && file.CPU != "" && d.CPU != file.CPU {
		verdict.Verdict = Verdict{Fail, WrongCPU}
	}
	if verdict.Exemption == "" && !file.Type.IsLoaded() && !file.Named {
		verdict.Exemption = NotLoaded
	}
	verdict.Driver = d.Driver
	return verdict
}

// judgeCompiler asks whether a run-time compiler has the GPU among its targets.
func judgeCompiler(compiler *inventory.Compiler, gpu arch.Capability) Verdict {
	_, known := gpu.Info()
	switch {
	case compiler.CUDA.IsZero():
		return Verdict{Unknown, RuntimeCompiler}
	case !known && arch.Releases()[len(arch.Releases())-1].CUDA.Less(compiler.CUDA):
		return Verdict{Unknown, BeyondTables}
	case !gpu.IsTargetOf(compiler.CUDA):
		return Verdict{Partial, RuntimeCompiler}
	}
	return Verdict{}
}

func (s *Shape) judge(d device) FileVerdict {
	verdict := s.judgeModules(d)
	if blocked := s.driverVerdict(d); blocked.Status > verdict.Status || blocked.Status == Fail {
		verdict.Verdict, verdict.PTXBytes = blocked, 0
	}
	return verdict
}

// driverVerdict is what the driver rules out whatever the images.
func (s *Shape) driverVerdict(d device) Verdict {
	switch {
	case d.IsZero():
	case d.Dropped(d.Capability):
		return Verdict{Fail, DriverTooNew}
	case !d.Knows(d.Capability):
		return Verdict{Fail, DriverTooOld}
	case !d.Runs(s.Toolkit) && d.exact:
		return Verdict{Fail, DriverTooOld}
	case !d.Runs(s.Toolkit):
		return Verdict{Unknown, BeyondTables}
	}
	return Verdict{}
}

// A file fails, and is not merely partial, if no more than one module in this many loads.
const leftoverShare = 50

func (s *Shape) judgeModules(d device) FileVerdict {
	loader := s.loader(d)
	loads := make(map[*inventory.Variant]load, len(s.Variants))
	for _, variant := range s.Variants {
		loads[variant] = loader(variant)
	}
	verdict := FileVerdict{Rule: s.Rule, Counted: s.counted(loads)}
	verdict.Modules = CountModules(verdict.Counted)
	if s.Rule != Pool {
		withoutImage := func(variants []*inventory.Variant) (count int) {
			for _, variant := range variants {
				if loads[variant].Reason == NoImage {
					count += variant.WithKernels()
				}
			}
			return count
		}
		verdict.Uncounted = withoutImage(s.Variants) - withoutImage(verdict.Counted)
	}
	for _, variant := range verdict.Counted {
		result := loads[variant]
		if verdict.PTXBytes += result.ptxBytes; result.caution != "" {
			verdict.Caution = result.caution
		}
		if !result.Status.Loads() {
			verdict.Blocked = append(verdict.Blocked, variant)
		}
	}
	verdict.Lost = CountModules(verdict.Blocked)
	verdict.Verdict = summarise(verdict.Counted, loads)
	// What is left may be only a library that was linked in, such as the device runtime.
	if verdict.Status == Partial && verdict.Modules-verdict.Lost <= verdict.Modules/leftoverShare {
		verdict.Status = Fail
	}
	// Whether a driver takes SASS from a later major release, loaded with no runtime, is not documented.
	if s.Rule == Pool && !s.Vendor && verdict.Status == Native && !d.IsZero() &&
		!slices.ContainsFunc(verdict.Counted, func(v *inventory.Variant) bool { return v.Toolkit.Major <= d.cuda.Major }) {
		verdict.Verdict = Verdict{Unknown, DependsOnDriver}
	}
	return verdict
}

// counted picks the modules that decide the verdict on one device.
func (s *Shape) counted(loads map[*inventory.Variant]load) []*inventory.Variant {
	except := func(drop func(load) bool) []*inventory.Variant {
		return slices.DeleteFunc(slices.Clone(s.Variants), func(v *inventory.Variant) bool { return drop(loads[v]) })
	}
	switch s.Rule {
	case Pool:
		best := Fail
		for _, result := range loads {
			best = min(best, result.Status)
		}
		return except(func(result load) bool { return result.Status > best })
	case Backbone:
		// A library with separate modules for each GPU may have one stray wide module, which says nothing about the rest.
		if CountModules(s.Variants) >= leftoverShare && CountModules(except(func(result load) bool { return result.Reason == NoImage })) == 1 {
			return s.Variants
		}
	case RuntimeSelection:
		if slices.ContainsFunc(s.Core, func(v *inventory.Variant) bool { return !loads[v].Status.Loads() }) {
			return s.Variants
		}
		return except(func(result load) bool { return result.Reason == NoImage })
	}
	return s.Core
}

// summarise gives the status of a set of modules. Of two reasons, one that a driver can cure is the more useful.
func summarise(variants []*inventory.Variant, loads map[*inventory.Variant]load) (verdict Verdict) {
	var unknown Verdict
	someLoad := false
	for _, variant := range variants {
		result := loads[variant]
		someLoad = someLoad || result.Status.Loads()
		if result.Status == Unknown {
			unknown = result.Verdict
		} else if result.Status > verdict.Status || result.Status == verdict.Status && verdict.Reason == NoImage {
			verdict = result.Verdict
		}
	}
	switch {
	case unknown.Status == Unknown:
		return unknown
	case verdict.Status == Fail && someLoad:
		verdict.Status = Partial
	}
	return verdict
}

// driverThatHelps returns the CUDA version of the oldest driver on which the file does as well as
// it can on this GPU, or zero if no driver would do better than this one.
func (s *Shape) driverThatHelps(d device, current FileVerdict) (cuda arch.Version) {
	best := current
	for _, release := range arch.Releases() {
		if !d.cuda.Less(release.CUDA) {
			continue
		}
		target := d.Target
		target.Driver = arch.Driver{CUDA: release.CUDA}
		verdict := s.judge(newDevice(target))
		if verdict.Status != Unknown && (verdict.Status < best.Status || verdict.Status == Partial && verdict.Lost < best.Lost) {
			best, cuda = verdict, release.CUDA
		}
		if best.Status.Loads() {
			break
		}
	}
	return cuda
}
