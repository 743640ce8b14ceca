package finding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// This file makes one block of the failures that have one cause. The others stay in the document, marked as folded.

// causeOn is the same for two findings that fail on a GPU for one reason. It is "" for one that stands alone.
func (e *explanation) causeOn(gpu arch.Target) string {
	toolkit := e.file.Shape.Toolkit
	if e.Reason == grade.RuntimeCompiler {
		toolkit = e.file.UsedCompiler().CUDA
	}
	info, isKnown := gpu.Capability.Info()
	switch {
	case e.Status != grade.Fail && (e.Status != grade.Partial || e.Reason != grade.RuntimeCompiler):
		return "" // which kernels are lost is news about each package
	case e.cure != "":
		return fmt.Sprint(e.Reason, ": ", e.cure)
	case e.Reason != grade.NoImage && e.Reason != grade.RuntimeCompiler && driverLimits[e.Reason] == "":
		return ""
	case isKnown && !toolkit.IsZero() && !gpu.Capability.IsTargetOf(toolkit):
		return fmt.Sprint("the toolkit lacks the GPU, and is older: ", toolkit.Less(info.FirstCUDA))
	case e.Reason == grade.NoImage:
		return "the list of GPUs ends at " + nearestImages(gpu, inventory.ImagesIn(e.described()))
	}
	return ""
}

// nearestImages is how close a build comes to a GPU. Builds that follow one list of GPUs agree in it, whatever else they add.
func nearestImages(gpu arch.Target, images []arch.Image) string {
	if !vendors.Of(gpu.Vendor()).Ordered {
		override, _ := advice.Override(gpu, lists.Map(images, func(image arch.Image) arch.GFX { return image.GFX }))
		return override
	}
	var below, above int
	for _, image := range images {
		if number := image.Arch.Number(); number <= gpu.Capability.Number() {
			below = max(below, number)
		} else {
			above = min(cmp.Or(above, number), number)
		}
	}
	return fmt.Sprint(below, above)
}

// fold takes findings in the order of a report.
func fold(findings []Finding, targets []arch.Target) {
	var scopes lists.Groups[[2]string, *Finding]
	for i := range findings {
		if f := &findings[i]; len(f.causes) > 0 {
			scopes.Add([2]string{f.Source, f.Waived}, f)
		}
	}
	for _, scope := range scopes.All() {
		kin := kinOf(scope)
		leads := lists.Filter(scope, func(f *Finding) bool { return f.Status == grade.Fail })
		slices.SortStableFunc(leads, func(a, b *Finding) int {
			// Of a framework and its extension, which each bring the same libraries, it is the framework that others need.
			return cmp.Or(lists.FalseFirst(a.vendor, b.vendor), len(kin[b])-len(kin[a]), len(b.Targets)-len(a.Targets), len(b.neededBy)-len(a.neededBy))
		})
		platform := lists.Filter(scope, func(f *Finding) bool { return f.vendor || vendors.IsPlatformPackage(f.Package) })
		for _, lead := range leads {
			if lead.Folded {
				continue
			}
			// One driver or setting mends every package. Another build mends only what goes with it.
			others := scope
			if lead.cure == "" {
				others = lists.Distinct(slices.Concat(kin[lead], lists.Filter(platform, lead.comesWith)))
			}
			lead.speakFor(lists.Filter(others, func(f *Finding) bool { return f != lead && !f.Folded && f.likewise == 0 && lead.covers(f) }), targets)
		}
	}
}

// comesWith reports whether a part of the platform is installed along with a finding's package: both are
// the vendor's libraries, or a third package needs both.
func (f *Finding) comesWith(part *Finding) bool {
	return f.vendor && part.vendor || slices.ContainsFunc(part.neededBy, func(name string) bool { return slices.Contains(f.neededBy, name) })
}

// kinOf gives each finding those with its cause whose packages need its own, or are needed by it.
func kinOf(findings []*Finding) map[*Finding][]*Finding {
	places := map[string][]int{}
	for i, f := range findings {
		name := spec.NormalName(f.Package)
		places[name] = append(places[name], i)
	}
	related := make([][]int, len(findings))
	for i, f := range findings {
		for _, name := range f.neededBy {
			for _, j := range places[spec.NormalName(name)] {
				related[i], related[j] = append(related[i], j), append(related[j], i)
			}
		}
	}
	kin := map[*Finding][]*Finding{}
	for i, f := range findings {
		kin[f] = lists.Filter(lists.Map(lists.SortedSet(related[i]), func(j int) *Finding { return findings[j] }), f.covers)
	}
	return kin
}

// covers reports whether a finding has another's cause, on each of the other's GPUs.
func (f *Finding) covers(other *Finding) bool {
	return !slices.ContainsFunc(other.Targets, func(t int) bool { return other.causes[t] == "" || other.causes[t] != f.causes[t] })
}

// speakFor folds others into a finding, which then names them.
func (f *Finding) speakFor(others []*Finding, targets []arch.Target) {
	const mostNamed = 12
	var names lists.Groups[string, string]
	for _, other := range others {
		other.Folded, f.likewise = true, f.likewise+1
		where, name := "", other.Package
		if len(other.Targets) < len(f.Targets) {
			where = "on " + NameTargets(lists.Map(other.Targets, func(t int) arch.Target { return targets[t] }), targets)
		}
		if other.Status == grade.Partial {
			where = joinSome(" ", "in part", where)
		}
		if !other.vendor {
			name = joinSome(" ", name, other.Version)
		}
		names.Add(where, name)
	}
	var lines render.Details
	for where, group := range names.All() {
		lines.Add("Likewise", joinSome(": ", where, words.Some(lists.Distinct(group), mostNamed)))
	}
	f.Details = slices.Insert(f.Details, f.fixAt, lines...)
}
