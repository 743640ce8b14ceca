package verdict

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
)

func judgePackages(inv *inventory.Inventory, targets []arch.Target) []PackageResult {
	results := make([]PackageResult, len(inv.Packages))
	// Metadata does not always tell who needs a library, but a source with other GPU code has callers for it.
	hasCallers := map[string]bool{}
	for _, pkg := range inv.Packages {
		if slices.ContainsFunc(pkg.Files, func(f inventory.File) bool { return len(f.Groups) > 0 && f.Type.IsLoaded() && !IsVendorLibrary(&f) }) {
			hasCallers[pkg.Source] = true
		}
	}
	for i := range inv.Packages {
		pkg, source := &inv.Packages[i], inv.Source(&inv.Packages[i])
		judged := PackageResult{Package: pkg, Verdicts: make([]Verdict, len(targets)), Files: make([]FileResult, len(pkg.Files))}
		for j := range pkg.Files {
			file := &pkg.Files[j]
			judged.Files[j] = FileResult{File: file, Shape: ShapeOf(file), Verdicts: make([]FileVerdict, len(targets))}
		}
		alternatives := findAlternatives(pkg, source.CUDA)
		for t, target := range targets {
			d := deviceIn(source, target)
			for _, file := range judged.Files {
				file.Verdicts[t] = judgeFile(file.File, file.Shape, d)
			}
			judged.exempt(t, alternatives, hasCallers[pkg.Source])
			judged.Verdicts[t] = judged.worst(t)
		}
		results[i] = judged
	}
	return results
}

// deviceIn applies a container's cuda-compat package, which stands in for an older driver's CUDA part.
func deviceIn(source inventory.Source, target arch.Target) device {
	d := newDevice(target)
	if !target.IsZero() && d.cuda.Less(source.CompatCUDA) && target.Knows(target.Capability) && takesCompat(target) {
		target.CUDA = source.CompatCUDA
		return newDevice(target)
	}
	return d
}

// takesCompat reports whether forward compatibility is offered for a GPU: data-centre cards and
// Jetson boards. Given only a capability, it is true if no other kind of GPU has that capability.
func takesCompat(target arch.Target) bool {
	name := strings.ToUpper(target.Name)
	if info, _ := target.Capability.Info(); !strings.ContainsAny(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") || strings.HasPrefix(name, "SM") {
		return info.Tegra || slices.Contains([]int{60, 70, 80, 90}, target.Capability.Number()) || target.Capability.Major == 10
	}
	return strings.Contains(name, "SERVER") || !slices.ContainsFunc([]string{"GEFORCE", "GTX", "RTX", "TITAN", "QUADRO", "LAPTOP"},
		func(brand string) bool { return strings.Contains(name, brand) })
}

// exempt marks the files that do not decide the package's verdict on target t.
func (p *PackageResult) exempt(t int, alternatives [][]alternative, hasCallers bool) {
	counts := func(file FileResult) bool { return file.Verdicts[t].Exemption == "" }
	// exemptIfOthers exempts the files that match, unless they are all that the package has.
	exemptIfOthers := func(exemption Exemption, matches func(FileResult) bool) {
		if slices.ContainsFunc(p.Files, func(f FileResult) bool { return counts(f) && f.Compiler == nil && !matches(f) }) {
			for _, file := range p.Files {
				if counts(file) && matches(file) {
					file.Verdicts[t].Exemption = exemption
				}
			}
		}
	}
	exemptIfOthers(OtherCPU, func(f FileResult) bool { return f.Verdicts[t].Reason == WrongCPU })
	// A library for an optional feature is judged in full only where it is wanted for its own sake.
	isDependency := hasCallers || len(p.NeededBy) > 0 || p.Outside ||
		slices.ContainsFunc(p.Files, func(f FileResult) bool { return counts(f) && f.Shape.Feature == "" })
	for _, file := range p.Files {
		if isDependency && counts(file) && file.Shape.Feature != "" && !file.Verdicts[t].Status.Loads() {
			file.Verdicts[t].Exemption = Optional
		}
	}
	exemptIfOthers(EmbeddedOnly, func(f FileResult) bool { return f.Shape.Rule == Pool && f.Compiler == nil })
	for _, set := range alternatives {
		p.chooseAlternative(t, slices.DeleteFunc(slices.Clone(set), func(a alternative) bool { return !counts(p.Files[a.file]) }))
	}
	widestThatRuns := -1
	for _, file := range p.Files {
		if counts(file) && file.Compiler == nil && !file.Shape.Vendor && file.Verdicts[t].Status <= Partial {
			widestThatRuns = max(widestThatRuns, file.Shape.Width)
		}
	}
	for _, file := range p.Files {
		// A package of loose kernels serves those that pull it in, as an extension serves its package.
		onDemand := !file.Linked && file.Shape.Width < widestThatRuns || file.Type == inventory.DeviceCode && len(p.NeededBy) > 0
		if counts(file) && file.Verdicts[t].Status == Fail && onDemand {
			file.Verdicts[t].Exemption = Specialised
		}
	}
}

// chooseAlternative exempts all but one of a set: the best of those for the environment's CUDA version, or of all.
func (p *PackageResult) chooseAlternative(t int, set []alternative) {
	if len(set) < 2 {
		return
	}
	chosen := slices.MinFunc(set, func(a, b alternative) int {
		if a.match != b.match {
			return b.match - a.match
		}
		return int(p.Files[a.file].Verdicts[t].Status - p.Files[b.file].Verdicts[t].Status)
	})
	for _, other := range set {
		if other != chosen {
			p.Files[other.file].Verdicts[t].Exemption = Alternative
		}
	}
}

func (p *PackageResult) worst(t int) Verdict {
	verdict, counted := Verdict{Reason: NothingToLoad}, false
	for _, file := range p.Files {
		switch v := &file.Verdicts[t]; {
		case v.Exemption == "" || v.Exemption == Specialised:
			if !counted || v.Effect() > verdict.Status {
				verdict, counted = Verdict{v.Effect(), v.Reason}, true
			}
		case counted:
		case v.Exemption == Optional:
			verdict.Reason = Unused
		case file.AMD && verdict.Reason == NothingToLoad:
			verdict.Reason = AMDCode
		}
	}
	if p.Incomplete && verdict.Status < Unknown {
		return Verdict{Unknown, Unreadable}
	}
	return verdict
}

// HasCUDA reports whether any file of the package is judged: it has kernels that get loaded, or a compiler.
func (p *PackageResult) HasCUDA() bool {
	return slices.ContainsFunc(p.Files, func(f FileResult) bool {
		return (f.Type.IsLoaded() || f.Named) && (f.Compiler != nil || len(f.Shape.Variants) > 0 || f.Shape.LTO && f.Named)
	})
}

// OldestDriver returns the CUDA version of the oldest driver on which a package does as well on a
// GPU as it does with no driver limits, or zero if it cannot run there or needs nothing of the driver.
func OldestDriver(inv *inventory.Inventory, pkg *inventory.Package, gpu arch.Capability) arch.Version {
	targets := []arch.Target{{Capability: gpu}}
	for _, release := range arch.Releases() {
		targets = append(targets, arch.Target{Capability: gpu, Driver: arch.Driver{CUDA: release.CUDA}})
	}
	verdicts := judgePackages(&inventory.Inventory{Sources: inv.Sources, Packages: []inventory.Package{*pkg}}, targets)[0].Verdicts
	for i, verdict := range verdicts[1:] {
		if verdicts[0].Status <= Partial && verdict.Status <= verdicts[0].Status {
			return targets[i+1].CUDA
		}
	}
	return arch.Version{}
}
