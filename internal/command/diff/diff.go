// Package diff compares two inventories: which GPUs a release lost or gained, and what else got
// worse. It does no I/O.
package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// The reasons of the findings that this package makes. The last three are no regressions.
const (
	GPULost      compat.Reason = "gpu-lost"
	NativeToJIT  compat.Reason = "native-to-jit"
	DriverFloor  compat.Reason = "driver-floor"
	ModulesLost  compat.Reason = "modules-lost"
	KernelsLost  compat.Reason = "kernels-lost"
	GPUGained    compat.Reason = "gpu-gained"
	JITToNative  compat.Reason = "jit-to-native"
	OtherChanges compat.Reason = "other-changes"
)

// Options adjusts a comparison.
type Options struct {
	// Targets are the GPUs to compare on; none means every known compute capability.
	Targets []arch.Target
	// Kernels also compares kernel by kernel. Both inventories must list their kernels.
	Kernels bool
	Waive   finding.Waive
}

// Result is a comparison.
type Result struct {
	Targets  []arch.Target
	Pairs    []Pair
	Findings []finding.Finding
}

// Pair is one package in both releases. A side that does not have it has no name and fails everywhere.
type Pair struct {
	Old Side `json:"old"`
	New Side `json:"new"`
}

// Side is one release of a package.
type Side struct {
	Name     string           `json:"name,omitempty"`
	Version  string           `json:"version,omitempty"`
	Verdicts []compat.Verdict `json:"verdicts"`
	// CUDA is the CUDA version of the oldest driver that it runs on.
	CUDA arch.Version `json:"needs_cuda,omitzero"`

	inv *inventory.Inventory
	pkg *compat.PackageResult
}

// Compare compares two finished inventories.
func Compare(before, after *inventory.Inventory, options Options) *Result {
	result := &Result{Targets: options.Targets}
	if len(result.Targets) == 0 {
		for _, info := range arch.Capabilities() {
			if info.Example != "" {
				result.Targets = append(result.Targets, arch.Target{Name: info.Example, Capability: info.Capability})
			}
		}
	}
	olds, news := sidesOf(before, result.Targets), sidesOf(after, result.Targets)
	absent := Side{Verdicts: slices.Repeat([]compat.Verdict{{Status: compat.Fail, Reason: compat.NoImage}}, len(result.Targets))}
	name := func(s Side) string { return inventory.NormalName(s.Name) }
	flavour := func(s Side) string { return name(s) + " " + s.pkg.Files[0].OS + " " + s.pkg.Files[0].CPU }
	build := func(s Side) string { return flavour(s) + " " + s.pkg.Files[0].Path }
	// A wheel for one more Python, or one fewer, is compared with its sibling on the other side.
	sideOf := func(matched, other *Side, all []Side) Side {
		if matched != nil {
			return *matched
		}
		if i := slices.IndexFunc(all, func(s Side) bool { return flavour(s) == flavour(*other) }); i >= 0 {
			return all[i]
		}
		return absent
	}
	for _, match := range matchUp(olds, news, build, flavour, name, func(s Side) string { return stem(s.Name) }) {
		pair := Pair{sideOf(match.before, match.after, olds), sideOf(match.after, match.before, news)}
		c := comparison{Pair: &pair, Options: options, targets: result.Targets}
		result.Findings = append(result.Findings, c.run()...)
		result.Pairs = append(result.Pairs, pair)
	}
	finding.Sort(result.Findings)
	return result
}

func sidesOf(inv *inventory.Inventory, targets []arch.Target) (sides []Side) {
	judged := compat.Judge(inv, targets)
	for i := range judged.Packages {
		pkg := &judged.Packages[i]
		if !pkg.HasCUDA() {
			continue
		}
		side := Side{Name: pkg.Name, Version: pkg.Version, Verdicts: slices.Clone(pkg.Verdicts), inv: inv, pkg: pkg}
		for t, verdict := range side.Verdicts {
			// A release cannot promise what depends on the driver, nor what it does not offer.
			if verdict.Reason == compat.DependsOnDriver || verdict.Reason == compat.Unused {
				side.Verdicts[t] = compat.Verdict{Status: compat.Fail, Reason: compat.NoImage}
			}
		}
		sides = append(sides, side)
	}
	return sides
}

// Label is the package's name and version, or "none".
func (s Side) Label() string { return cmp.Or(strings.TrimSpace(s.Name+" "+s.Version), "none") }

// comparison is the work on one pair.
type comparison struct {
	*Pair
	Options
	targets []arch.Target
}

func (c comparison) run() (findings []finding.Finding) {
	changes := map[compat.Reason][]int{}
	for t := range c.targets {
		before, after := c.Old.Verdicts[t].Status, c.New.Verdicts[t].Status
		switch {
		case before == after, c.New.Verdicts[t].Reason == compat.Unreadable, c.Old.Verdicts[t].Reason == compat.Unreadable:
		case before == compat.Native && after == compat.JIT:
			changes[NativeToJIT] = append(changes[NativeToJIT], t)
		case before == compat.JIT && after == compat.Native:
			changes[JITToNative] = append(changes[JITToNative], t)
		case after > before:
			changes[GPULost] = append(changes[GPULost], t)
		default:
			changes[GPUGained] = append(changes[GPUGained], t)
		}
	}
	for _, reason := range []compat.Reason{GPULost, NativeToJIT, GPUGained, JITToNative} {
		findings = append(findings, c.gpuChanges(reason, changes[reason])...)
	}
	if c.Old.pkg != nil && c.New.pkg != nil {
		findings = slices.Concat(findings, c.driverFloor(), c.files(), c.kernels())
	}
	return findings
}

// start begins a finding. Regressions have the status that a check would give them.
func (c comparison) start(status compat.Status, reason compat.Reason, label string) finding.Finding {
	f := finding.About(c.subject(), status, reason)
	f.Label = label
	return f
}

func (c comparison) subject() *inventory.Package {
	if c.New.pkg != nil {
		return c.New.pkg.Package
	}
	return c.Old.pkg.Package
}

// byWaiver splits targets by the waiver that covers them in a file; "" stands for none.
func (c comparison) byWaiver(file func(t int) string, targets []int, each func(waiver string, targets []int)) {
	var waivers []string
	groups := map[string][]int{}
	for _, t := range targets {
		waiver := ""
		if c.Waive != nil {
			waiver = c.Waive(c.subject(), file(t), &c.targets[t])
		}
		if groups[waiver] == nil {
			waivers = append(waivers, waiver)
		}
		groups[waiver] = append(groups[waiver], t)
	}
	for _, waiver := range waivers {
		each(waiver, groups[waiver])
	}
}

// decidingFile is the worst of the new release's files that do worse on a target than the old release
// did. A file that no waiver covers comes first, so that a waiver on one does not hide another's loss.
func (c comparison) decidingFile(t int) (deciding compat.FileResult, found bool) {
	if c.New.pkg == nil {
		return deciding, false
	}
	rank := func(file compat.FileResult) int {
		effect := file.Verdicts[t].Effect()
		if effect > c.Old.Verdicts[t].Status && (c.Waive == nil || c.Waive(c.subject(), file.Path, &c.targets[t]) == "") {
			return int(effect + compat.Fail)
		}
		return int(effect)
	}
	return slices.MaxFunc(c.New.pkg.Files, func(a, b compat.FileResult) int { return rank(a) - rank(b) }), true
}

func (c comparison) gpuChanges(reason compat.Reason, targets []int) (findings []finding.Finding) {
	describe := func(waiver string, targets []int) {
		var f finding.Finding
		switch name, gpus := c.subject().Label(), c.capabilities(targets); reason {
		case GPULost:
			f = c.start(compat.Fail, reason, "LOST")
			if f.Summary = name + " lost " + gpus; c.New.pkg == nil {
				f.Summary += ": the new release has no GPU code for it"
			}
		case NativeToJIT:
			f = c.start(compat.JIT, reason, "SLOWER")
			f.Summary = name + " went from native to JIT on " + gpus
		case GPUGained:
			f = c.start(compat.Native, reason, "GAINED")
			f.Summary = name + " gained " + gpus
		default:
			f = c.start(compat.Native, reason, "FASTER")
			f.Summary = name + " went from JIT to native on " + gpus
		}
		f.Targets, f.Waived = targets, waiver
		c.addTransitions(&f)
		if file, found := c.decidingFile(targets[0]); found && f.Status != compat.Native {
			f.Files = []string{file.Path}
			f.Add("File", file.Path)
			if old := c.counterpart(file); old != nil {
				f.Add("Had", finding.Contents(old.Verdicts[targets[0]].Counted))
			}
			f.Add("Has", finding.Contents(file.Verdicts[targets[0]].Described()))
		}
		findings = append(findings, f)
	}
	switch {
	case len(targets) == 0:
	case reason == GPUGained || reason == JITToNative:
		describe("", targets)
	default:
		c.byWaiver(func(t int) string {
			if file, found := c.decidingFile(t); found {
				return file.Path
			}
			return ""
		}, targets, describe)
	}
	return findings
}

// addTransitions names the GPUs, one line for each kind of change.
func (c comparison) addTransitions(f *finding.Finding) {
	var kinds []string
	names := map[string][]string{}
	for _, t := range f.Targets {
		kind := fmt.Sprintf("%s to %s", c.Old.Verdicts[t].Status, c.New.Verdicts[t].Status)
		if names[kind] == nil {
			kinds = append(kinds, kind)
		}
		name := c.targets[t].ShortName()
		if capability := c.targets[t].Capability.String(); name != capability {
			name += " (" + capability + ")"
		}
		names[kind] = append(names[kind], name)
	}
	for _, kind := range kinds {
		f.Add("GPUs", kind+": "+strings.Join(names[kind], ", "))
	}
}

func (c comparison) capabilities(targets []int) string {
	var names []string
	for _, t := range targets {
		names = append(names, c.targets[t].Capability.String())
	}
	return "compute capability " + words.List(slices.Compact(names), "and")
}

// driverFloor compares the oldest driver that each release runs on, on the GPUs that both serve in the same way.
func (c comparison) driverFloor() (findings []finding.Finding) {
	var raised []int
	var before, after arch.Version
	for t, target := range c.targets {
		if status := c.Old.Verdicts[t].Status; status > compat.Partial || status != c.New.Verdicts[t].Status {
			continue
		}
		oldCUDA := compat.OldestDriver(c.Old.inv, c.Old.pkg.Package, target.Capability)
		newCUDA := compat.OldestDriver(c.New.inv, c.New.pkg.Package, target.Capability)
		c.Old.CUDA, c.New.CUDA = older(c.Old.CUDA, oldCUDA), older(c.New.CUDA, newCUDA)
		// Zero means that no driver runs it on this GPU any more: the last one for the GPU is too old.
		if !oldCUDA.IsZero() && (oldCUDA.Less(newCUDA) || newCUDA.IsZero()) {
			raised, before, after = append(raised, t), older(before, oldCUDA), after.Max(newCUDA)
		}
	}
	c.byWaiver(func(int) string { return "" }, raised, func(waiver string, targets []int) {
		f := c.start(compat.Partial, DriverFloor, "DRIVER")
		f.Targets, f.Waived = targets, waiver
		f.Summary = c.subject().Label() + " needs a newer driver on " + c.capabilities(targets)
		f.Add("Was", c.driverFor(before))
		f.Add("Now", c.driverFor(after))
		findings = append(findings, f)
	})
	return findings
}

func older(a, b arch.Version) arch.Version {
	if a.IsZero() || !b.IsZero() && b.Less(a) {
		return b
	}
	return a
}

func (c comparison) driverFor(cuda arch.Version) string {
	release, _ := arch.ReleaseAtLeast(cuda)
	if cuda.IsZero() {
		return "newer than the last one for these GPUs"
	}
	return fmt.Sprintf("%s or later (CUDA %s)", release.Driver(c.subject().Files[0].OS), cuda)
}

// DropUnpaired forgets the packages that only one side has.
func (r *Result) DropUnpaired() {
	r.Pairs = slices.DeleteFunc(r.Pairs, func(p Pair) bool { return p.Old.pkg == nil || p.New.pkg == nil })
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		return !slices.ContainsFunc(r.Pairs, func(p Pair) bool { return p.New.Name == f.Package && p.New.pkg.Source == f.Source })
	})
}
