// Package diff compares two inventories: which GPUs a release lost or gained, and what else got
// worse. It does no I/O.
package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// Options adjusts a comparison.
type Options struct {
	// Targets are the GPUs to compare on; none means every known compute capability.
	Targets []arch.Target
	// Kernels also compares kernel by kernel. Both inventories must list their kernels.
	Kernels bool
	// Policy gives the threshold and the waivers.
	Policy verdict.Policy
}

// Result is a comparison.
type Result struct {
	Targets  []arch.Target
	Pairs    []*Pair
	Changes  []Change
	Problems []verdict.Problem
}

// ReadAll reports whether every problem, if there is any, is waived.
func (r *Result) ReadAll() bool { return (&verdict.Result{Problems: r.Problems}).ReadAll() }

// ExitCode is 1 for a regression that gates, and 2 if something could not be read.
func (r *Result) ExitCode() int {
	return command.ExitCode(slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Gates }), !r.ReadAll())
}

// Pair is one package in both releases. A side that does not have it has no name and fails everywhere.
type Pair struct {
	Old Side `json:"old"`
	New Side `json:"new"`
}

// Side is one release of a package.
type Side struct {
	Name     string            `json:"name,omitempty"`
	Version  string            `json:"version,omitempty"`
	Verdicts []verdict.Verdict `json:"verdicts"`
	// CUDA is the CUDA version of the oldest driver that it runs on.
	CUDA arch.Version `json:"needs_cuda,omitzero"`

	inv *inventory.Inventory
	pkg *verdict.PackageResult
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
	options.Targets = result.Targets
	judgedBefore, judgedAfter := verdict.Judge(before, result.Targets, options.Policy), verdict.Judge(after, result.Targets, options.Policy)
	result.Problems = slices.Concat(judgedBefore.Problems, judgedAfter.Problems)
	olds, news := sidesOf(judgedBefore), sidesOf(judgedAfter)
	absent := Side{Verdicts: slices.Repeat([]verdict.Verdict{{Status: verdict.Fail, Reason: verdict.NoImage}}, len(result.Targets))}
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
		pair := &Pair{sideOf(match.before, match.after, olds), sideOf(match.after, match.before, news)}
		if !result.ReadAll() && (pair.Old.pkg == nil || pair.New.pkg == nil) {
			continue // what could not be read would show as lost or gained
		}
		result.Changes = append(result.Changes, comparison{pair, options}.run()...)
		result.Pairs = append(result.Pairs, pair)
	}
	return result
}

func sidesOf(result *verdict.Result) (sides []Side) {
	for i := range result.Packages {
		pkg := &result.Packages[i]
		if !pkg.HasCUDA() {
			continue
		}
		side := Side{Name: pkg.Name, Version: pkg.Version, Verdicts: slices.Clone(pkg.Verdicts), inv: result.Inventory, pkg: pkg}
		for t, judged := range side.Verdicts {
			// A release cannot promise what depends on the driver, nor what it does not offer.
			if judged.Reason == verdict.DependsOnDriver || judged.Reason == verdict.Unused {
				side.Verdicts[t] = verdict.Verdict{Status: verdict.Fail, Reason: verdict.NoImage}
			}
		}
		sides = append(sides, side)
	}
	return sides
}

// Label is the package's name and version, or "none".
func (s Side) Label() string { return cmp.Or(strings.TrimSpace(s.Name+" "+s.Version), "none") }

// Package is the newer of the releases that exist.
func (p *Pair) Package() *inventory.Package { return cmp.Or(p.New.pkg, p.Old.pkg).Package }

// comparison is the work on one pair.
type comparison struct {
	*Pair
	Options
}

func (c comparison) run() (changes []Change) {
	moved := map[verdict.Reason][]int{}
	for t := range c.Targets {
		before, after := c.Old.Verdicts[t].Status, c.New.Verdicts[t].Status
		switch {
		case before == after, c.New.Verdicts[t].Reason == verdict.Unreadable, c.Old.Verdicts[t].Reason == verdict.Unreadable:
		case before == verdict.Native && after == verdict.JIT:
			moved[NativeToJIT] = append(moved[NativeToJIT], t)
		case before == verdict.JIT && after == verdict.Native:
			moved[JITToNative] = append(moved[JITToNative], t)
		case after > before:
			moved[GPULost] = append(moved[GPULost], t)
		default:
			moved[GPUGained] = append(moved[GPUGained], t)
		}
	}
	for _, reason := range []verdict.Reason{GPULost, NativeToJIT, GPUGained, JITToNative} {
		changes = append(changes, c.gpuChanges(reason, moved[reason])...)
	}
	if c.Old.pkg != nil && c.New.pkg != nil {
		changes = slices.Concat(changes, c.driverFloor(), c.files(), c.kernels())
	}
	return changes
}

// decidingFile is the worst of the new release's files that do worse on a target than the old release
// did. A file that no waiver covers comes first, so that a waiver on one does not hide another's loss.
func (c comparison) decidingFile(t int) (deciding verdict.FileResult, found bool) {
	if c.New.pkg == nil {
		return deciding, false
	}
	rank := func(file verdict.FileResult) int {
		effect := file.Verdicts[t].Effect()
		if effect > c.Old.Verdicts[t].Status && c.waiver(file.Path, c.Targets[t].Capability) == "" {
			return int(effect + verdict.Fail)
		}
		return int(effect)
	}
	return slices.MaxFunc(c.New.pkg.Files, func(a, b verdict.FileResult) int { return rank(a) - rank(b) }), true
}

func (c comparison) gpuChanges(reason verdict.Reason, targets []int) []Change {
	if len(targets) > 0 && statusOf[reason] == verdict.Native {
		return []Change{c.change(reason, "", "", targets)}
	}
	changes := c.byWaiver(reason, targets, func(t int) string {
		if file, found := c.decidingFile(t); found {
			return file.Path
		}
		return ""
	})
	for i := range changes {
		t := changes[i].Targets[0]
		if file, found := c.decidingFile(t); found {
			changes[i].Has = file.Verdicts[t].Described()
			if old := c.counterpart(file); old != nil {
				changes[i].Had = old.Verdicts[t].Counted
			}
		}
	}
	return changes
}

// driverFloor compares the oldest driver that each release runs on, on the GPUs that both serve in the same way.
func (c comparison) driverFloor() (changes []Change) {
	var raised []int
	var before, after arch.Version
	for t, target := range c.Targets {
		if status := c.Old.Verdicts[t].Status; status > verdict.Partial || status != c.New.Verdicts[t].Status {
			continue
		}
		oldCUDA := verdict.OldestDriver(c.Old.inv, c.Old.pkg.Package, target.Capability)
		newCUDA := verdict.OldestDriver(c.New.inv, c.New.pkg.Package, target.Capability)
		c.Old.CUDA, c.New.CUDA = older(c.Old.CUDA, oldCUDA), older(c.New.CUDA, newCUDA)
		// Zero means that no driver runs it on this GPU any more: the last one for the GPU is too old.
		if !oldCUDA.IsZero() && (oldCUDA.Less(newCUDA) || newCUDA.IsZero()) {
			raised, before, after = append(raised, t), older(before, oldCUDA), after.Max(newCUDA)
		}
	}
	changes = c.inFile(DriverFloor, raised, "")
	for i := range changes {
		changes[i].WasCUDA, changes[i].NowCUDA = before, after
	}
	return changes
}

func older(a, b arch.Version) arch.Version {
	if a.IsZero() || !b.IsZero() && b.Less(a) {
		return b
	}
	return a
}
