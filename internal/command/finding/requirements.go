package finding

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// Requirements spells what a policy asks of a build.
func Requirements(policy gate.Policy) string {
	r := policy.Require
	parts := []string{spellPromise(r.Images, r.MinArch)}
	var scoped []string
	for _, scope := range r.Scopes {
		if promise := spellPromise(scope.Images, scope.MinArch); promise != "" && !slices.Contains(parts, promise) {
			parts, scoped = append(parts, promise), append(scoped, promise+prefixed(" for ", nameScope(scope)))
		}
	}
	const mostScopes = 2
	parts = append(parts[:1], scoped[:min(len(scoped), mostScopes)]...)
	if len(scoped) > mostScopes {
		parts = append(parts, words.Count(len(scoped)-mostScopes, "other list")+" for certain builds or files")
	}
	if r.Exact {
		parts = append(parts, "no other architecture"+prefixed(" but ", spellPromise(r.Allowed, arch.Capability{})))
	}
	if slices.ContainsFunc(r.Scopes, func(scope gate.Scope) bool { return scope.MustExist }) {
		parts = append(parts, "the files that the policy names")
	}
	if r.AllowEmpty && !r.IsZero() {
		parts = append(parts, "a build with no GPU code is allowed")
	}
	if r.Declared {
		parts = append(parts, "a true declaration")
	}
	if r.MaxSize > 0 {
		parts = append(parts, "at most "+words.Bytes(r.MaxSize)+" as shipped")
	}
	if policy.Baseline != nil {
		parts = append(parts, "no regression from the baseline")
	}
	return joinSome("; ", parts...)
}

func spellPromise(images []arch.Image, minArch arch.Capability) string {
	var built, supported string
	if len(images) > 0 {
		built = Images(images)
	}
	if !minArch.IsZero() {
		supported = "support from compute capability " + minArch.String()
	}
	return joinSome("; ", built, supported)
}

// nameScope spells the globs of a [[requirement]], of which it may have none.
func nameScope(s gate.Scope) string {
	return joinSome(", ", prefixed("package ", s.Package), prefixed("version ", s.Version), prefixed("tag ", s.Tag),
		prefixed("build ", s.Build), prefixed("file ", s.File))
}

func joinSome(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// BrokenRequirements says who does not meet the requirements, and how. It is "" if all that is broken is waived.
func BrokenRequirements(breaches []gate.Breach, regressions []Finding) string {
	faults := lists.Map(breaches, ofBreach)
	faults = slices.DeleteFunc(append(faults, regressions...), func(f Finding) bool { return f.Waived != "" })
	if len(faults) == 0 {
		return ""
	}
	broken := lists.Set(faults, func(f Finding) [2]string { return [2]string{f.Source, f.Package} })
	return fmt.Sprintf("%s %s not meet the requirements: %s%s.", words.Count(len(broken), "package"), words.Pick(len(broken), "does", "do"),
		faults[0].Summary, words.Pick(len(broken), "", ", among others"))
}

func ofBreach(breach gate.Breach) Finding {
	pkg := &inventory.Package{Name: breach.Source, Source: breach.Source}
	if breach.Package != nil {
		pkg = breach.Package.Package
	}
	f := About(pkg, grade.Fail, breach.Reason)
	f.Waived, f.Gates = breach.Waived, breach.Gates
	f.Files = lists.Distinct(lists.Map(breach.Gaps, func(gap gate.Gap) string { return gap.File.Path }))
	switch breach.Reason {
	case grade.MissingImage:
		f.Summary = pkg.Label() + " is missing " + imagesOf(breach.Gaps)
		f.addFiles(breach.Gaps, f.addLack)
		if slices.ContainsFunc(breach.Gaps, func(gap gate.Gap) bool { return !gap.File.Unlinked }) {
			f.Add("Fix", "add the missing architectures to the build of these files; if that is intended, waive it")
		} else {
			f.Add("Fix", deviceLinkFix)
		}
	case grade.ExtraImage:
		f.Summary = fmt.Sprintf("%s has more than was asked for: %s, which takes %s",
			pkg.Label(), imagesOf(breach.Gaps), storedBytes(breach.Gaps...))
		f.addFiles(breach.Gaps, f.addExtra)
		f.Add("Fix", "remove them from the build, or add them to the requirement or to --allow")
	case grade.MinArch:
		f.describeMinArch(breach, breach.Promised)
	case grade.Undeclared, grade.DeclaredGPU, grade.DeclaredDriver:
		f.describeDeclared(breach)
	case grade.MaxSize:
		f.describeSize(pkg, breach)
	case grade.MissingFile:
		f.Summary = fmt.Sprintf("%s has no file with GPU code that matches %s", breach.Source, breach.Pattern)
		f.Add("Fix", "check that the build made it, with CUDA; if it has another name now, correct the policy")
	case grade.NoRequirement:
		f.Summary = pkg.Label() + " has GPU code, and none of the policy's requirements is for it"
		f.Add("Fix", "add a [[requirement]] that matches it, or a require key for all")
	default:
		f.Summary = breach.Source + " has no GPU code of its own"
		f.Add("Fix", "check that the build found CUDA or ROCm; if it is meant to have none, add --allow-empty")
	}
	return f
}

func (f *Finding) describeMinArch(breach gate.Breach, promised arch.Capability) {
	actual := "the lowest that it supports is " + breach.Lowest.String()
	if breach.Lowest.IsZero() {
		actual = "it runs whole on no GPU"
	}
	if breach.Gaps[0].Image.Arch != promised {
		f.Summary = fmt.Sprintf("%s reaches below compute capability %s: %s", breach.Package.Label(), promised, actual)
		f.Add("Fix", "lower the promised minimum, or drop the older architectures from the build")
		return
	}
	otherWay := "raise the promised minimum"
	if !breach.Lowest.IsZero() && breach.Lowest.Compare(promised) < 0 {
		actual, otherWay = "it supports older GPUs, from "+breach.Lowest.String(), "add PTX"
	}
	f.Summary = fmt.Sprintf("%s does not support compute capability %s: %s", breach.Package.Label(), promised, actual)
	f.addFiles(breach.Gaps, f.addLack)
	f.Add("Fix", fmt.Sprintf("build for sm_%d too, or %s", promised.Number(), otherWay))
}

func imagesOf(gaps []gate.Gap) string { return Images(sortedImages(gaps)) }

func sortedImages(gaps []gate.Gap) []arch.Image {
	return inventory.SortedImages(lists.Map(gaps, func(gap gate.Gap) arch.Image { return gap.Image }))
}

// addFiles names each of the first few files of a finding, and has its gaps described.
func (f *Finding) addFiles(gaps []gate.Gap, describe func([]gate.Gap)) {
	shown := min(5, len(f.Files))
	for _, path := range f.Files[:shown] {
		f.AddAs(render.Path, "File", path)
		describe(slices.DeleteFunc(slices.Clone(gaps), func(gap gate.Gap) bool { return gap.File.Path != path }))
	}
	f.Add("Also", words.Some(f.Files[shown:], 3))
}

func (f *Finding) addLack(gaps []gate.Gap) {
	counted := gaps[0].File.Shape.Kernels
	total, unit := sizeOf(counted)
	var everywhere []gate.Gap
	var inPart []string
	for _, gap := range gaps {
		lacking, _ := sizeOf(gap.Kernels)
		if lacking == 0 || slices.Equal(gap.Kernels, counted) {
			everywhere = append(everywhere, gap)
			continue
		}
		text := fmt.Sprintf("%s in %s of %s", gap.Image, words.Number(lacking), words.Count(total, unit))
		inPart = append(inPart, text+prefixed(", with ", kernelExamples(gap.Kernels)))
	}
	f.Add("Contains", Contents(gaps[0].File.Shape.OwnModules()))
	if gaps[0].File.Unlinked {
		f.Add("Unlinked", "it was compiled with -rdc, and never had its device link")
	}
	if len(everywhere) > 0 {
		f.Add("Missing", imagesOf(everywhere))
	}
	for _, text := range inPart {
		f.Add("Missing", text)
	}
}

func (f *Finding) addExtra(gaps []gate.Gap) {
	items := lists.Map(gaps, func(gap gate.Gap) string { return fmt.Sprintf("%s (%s)", gap.Image, storedBytes(gap)) })
	f.Add("Extra", strings.Join(items, ", "))
}

func storedBytes(gaps ...gate.Gap) string {
	var total int64
	for _, gap := range gaps {
		for _, variant := range gap.File.Shape.OwnModules() {
			for _, entry := range variant.Entries {
				if entry.Image == gap.Image {
					total += entry.Stored
				}
			}
		}
	}
	return words.Bytes(total)
}

func (f *Finding) describeSize(pkg *inventory.Package, breach gate.Breach) {
	size, budget := words.Bytes(breach.Size), words.Bytes(breach.Budget)
	if size == budget {
		size, budget = strconv.FormatInt(breach.Size, 10)+" bytes", strconv.FormatInt(breach.Budget, 10)+" bytes"
	}
	excess := words.Bytes(breach.Size - breach.Budget)
	f.Summary = fmt.Sprintf("%s is %s as shipped, which is %s over the budget of %s", pkg.Label(), size, excess, budget)
	f.Add("Fix", "make it smaller, or raise max-size; `archscan list --sizes` shows what each architecture takes")
}
