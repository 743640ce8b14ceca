package finding

import (
	"fmt"
	"path"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
)

// A remark is what there is to say of a package on one target. The GPUs go between its two halves.
type remark struct{ before, after string }

// packageNotes says what the verdicts on a package left out. Targets with the same remark share a note.
func packageNotes(result *gate.Result, pkg *rule.PackageResult) (notes []string) {
	var affected lists.Groups[remark, arch.Target]
	kernelNames := map[string]string{}
	for t, target := range result.Targets {
		if pkg.Verdicts[t].Status == grade.Fail {
			continue
		}
		view := pkg.For(target.Vendor())
		for _, r := range slices.Concat(optionalRemarks(view, t), kernelRemarks(view, t, kernelNames), modeRemarks(view, t)) {
			affected.Add(r, target)
		}
	}
	for r, gpus := range affected.All() {
		notes = append(notes, pkg.Label()+": "+r.before+NameTargets(gpus, result.Targets)+r.after)
	}
	notes = append(notes, choiceNotes(result, pkg)...)
	if note := setAsideNote(result, pkg); note != "" && isWorthSaying(result, pkg) {
		notes = append(notes, pkg.Label()+": "+note)
	}
	return notes
}

// isWorthSaying keeps what was set aside from the user of an environment, who cannot act on it, unless that is all of a package.
func isWorthSaying(result *gate.Result, pkg *rule.PackageResult) bool {
	isUnused := func(v grade.Verdict) bool { return v.Reason == grade.Unused }
	return result.Inventory.Source(pkg.Package).Packages <= 1 || slices.ContainsFunc(pkg.Verdicts, isUnused)
}

// optionalRemarks names the features that a package cannot offer, although nothing else is harmed.
// Of two copies of a library, it is enough that one runs.
func optionalRemarks(pkg *rule.Part, t int) (remarks []remark) {
	var seen []string
	for _, file := range pkg.Files {
		judged, feature := &file.Verdicts[t], file.Shape.Feature
		if judged.Exemption != rule.Optional || judged.Status == grade.Unknown || judged.Reason == grade.WrongCPU || slices.Contains(seen, feature) {
			continue
		}
		copyRuns := slices.ContainsFunc(pkg.Files, func(other rule.FileResult) bool {
			isCopy := other.Shape.Feature == feature && vendors.LibraryNamed(other.Path).Name == vendors.LibraryNamed(file.Path).Name
			return other.Shape.Rule != "" && other.Verdicts[t].Status.Loads() && isCopy
		})
		if !copyRuns {
			seen = append(seen, feature)
			remarks = append(remarks, remark{feature + " is not available on ", "; the rest is unharmed"})
		}
	}
	return remarks
}

// modeRemarks says where code loads only because a feature that was not given is taken to be as usual.
func modeRemarks(pkg *rule.Part, t int) (remarks []remark) {
	for _, file := range pkg.Files {
		for _, mode := range file.Verdicts[t].Assumes {
			if file.Verdicts[t].Exemption == "" {
				remarks = lists.AppendNew(remarks, remark{"its code needs " + mode.Setting + ", which is usual and was assumed for ", ""})
			}
		}
	}
	return remarks
}

// choiceNotes says which of the builds for several versions of the platform were judged, on all targets at once.
func choiceNotes(result *gate.Result, pkg *rule.PackageResult) (notes []string) {
	var byReason lists.Groups[string, gate.Case]
	for t, target := range result.Targets {
		part := pkg.For(target.Vendor())
		for i := range part.Files {
			file, judged := &part.Files[i], &part.Files[i].Verdicts[t]
			isChosen := judged.Alternatives > 0 && judged.Status.Loads() && pkg.Verdicts[t].Status != grade.Fail
			if isChosen && file.Compiler == nil && file.Shape.Feature == "" && !file.Build.Version.IsZero() {
				byReason.Add(chosenFor(part, file), gate.Case{File: file, Target: t})
			}
		}
	}
	for reason, cases := range byReason.All() {
		names := lists.Distinct(lists.Map(cases, func(c gate.Case) string { return c.File.Path }))
		targets := slices.Compact(lists.Map(cases, func(c gate.Case) int { return c.Target }))
		gpus := lists.Map(targets, func(t int) arch.Target { return result.Targets[t] })
		subject := words.Some(names, 2)
		if len(names) == 2 {
			subject = words.List(names, "and")
		}
		notes = append(notes, fmt.Sprintf("%s: of several builds, %s %s on %s, %s",
			pkg.Label(), subject, words.Pick(len(names), "decides", "decide"), NameTargets(gpus, result.Targets), reason))
	}
	return notes
}

// chosenFor says what picked a file from its alternatives.
func chosenFor(pkg *rule.Part, file *rule.FileResult) string {
	build, installed, platform := file.Build, pkg.Installed, pkg.Vendor.Platform
	switch {
	case build.NamesProcessor, build.Version.IsZero() && !build.GPU.IsZero():
		return "chosen for the GPU"
	case installed.IsZero() && build.Framework != "":
		return "chosen as the best for " + build.Framework
	case installed.IsZero():
		return "chosen as the best"
	case build.Version.Major != installed.Major:
		return fmt.Sprintf("chosen as the best, since there is none for the installed %s %s", platform, installed)
	case build.HasMinor && build.Version != installed:
		return fmt.Sprintf("chosen as the nearest, since there is none for the installed %s %s", platform, installed)
	}
	return fmt.Sprintf("chosen for the installed %s %s", platform, installed)
}

// buildVersions lists the CUDA versions of a file's alternatives.
func buildVersions(pkg *rule.Part, file *rule.FileResult) []string {
	var versions []arch.Version
	family := file.Build.Family
	for _, other := range pkg.Files {
		if build := pkg.Vendor.BuildOf(other.Path); build.Family == family {
			versions = append(versions, build.Version)
		}
	}
	slices.SortFunc(versions, arch.Version.Compare)
	return words.Strings(slices.Compact(versions))
}

// kernelRemarks names embedded kernels with no image, and kernels with no body. spelled remembers the
// names of the same kernels on other targets.
func kernelRemarks(pkg *rule.Part, t int, spelled map[string]string) (remarks []remark) {
	var unserved, unservedIn, hollow []string
	for _, file := range pkg.Files {
		judged := &file.Verdicts[t]
		if file.Shape.Owner != rule.Own || judged.Exemption != "" && judged.Exemption != rule.EmbeddedOnly {
			continue
		}
		hollow = append(hollow, judged.Hollow...)
		sets := judged.Unserved
		if judged.Exemption == rule.EmbeddedOnly && judged.Reason == grade.NoImage {
			sets = slices.DeleteFunc(rule.SetsOf(judged.Losses), func(set *rule.KernelSet) bool { return !set.IsOrdinary() })
		}
		unserved = append(unserved, lists.Gather(sets, (*rule.KernelSet).Sample)...)
		if len(sets) > 0 {
			unservedIn = append(unservedIn, path.Base(file.Path))
		}
	}
	spell := func(mangled []string) string {
		key := fmt.Sprint(len(mangled), mangled[:min(len(mangled), 8)])
		if _, known := spelled[key]; !known {
			spelled[key] = examples(mangled)
		}
		return spelled[key]
	}
	if len(unservedIn) > 0 {
		remarks = append(remarks, remark{
			"embedded code in " + words.Some(unservedIn, 2) + " has no image for ",
			", and fails if it is loaded" + prefixed(": ", spell(unserved)),
		})
	}
	if len(hollow) > 0 {
		verb := words.Pick(len(hollow), " only traps or returns on ", " only trap or return on ")
		remarks = append(remarks, remark{words.Count(len(hollow), "kernel") + verb, prefixed(": ", spell(hollow))})
	}
	return remarks
}

// setAsideNote counts the kernels that were taken to be for other GPUs, since one may be an accident.
func setAsideNote(result *gate.Result, pkg *rule.PackageResult) string {
	least, most, unit := 0, 0, ""
	var affected []arch.Target
	for t, target := range result.Targets {
		aside, itsUnit := sizeOf(setAside(pkg.For(target.Vendor()), t))
		if aside == 0 || pkg.Verdicts[t].Status == grade.Fail {
			continue
		}
		if len(affected) == 0 {
			least, unit = aside, itsUnit
		}
		least, most, affected = min(least, aside), max(most, aside), append(affected, target)
	}
	if most == 0 {
		return ""
	}
	count := words.Count(most, unit)
	if least < most {
		count = words.Number(least) + " to " + count
	}
	return fmt.Sprintf("%s made for other generations than %s %s set aside",
		count, NameTargets(affected, result.Targets), words.Pick(most, "was", "were"))
}

func setAside(pkg *rule.Part, t int) (sets []*rule.KernelSet) {
	seen := map[*rule.Shape]bool{}
	for _, file := range pkg.Files {
		judged := &file.Verdicts[t]
		switch {
		case seen[file.Shape.Original()]:
			continue
		case judged.Exemption == rule.OtherGeneration:
			sets = append(sets, file.Shape.Kernels...)
		case judged.Exemption == "" || judged.Exemption == rule.Specialised:
			sets = append(sets, judged.SetAside...)
		default:
			continue
		}
		seen[file.Shape.Original()] = true
	}
	return sets
}

// runTimeNote names the packages whose verdict rests on no image.
func runTimeNote(result *gate.Result) []string {
	var names []string
	hasCompiler := false
	for i := range result.Packages {
		pkg := &result.Packages[i]
		if slices.ContainsFunc(pkg.Verdicts, func(v grade.Verdict) bool { return v.Reason == grade.RunTimeCode }) {
			names = append(names, pkg.Label())
			hasCompiler = slices.ContainsFunc(pkg.For(result.Targets[0].Vendor()).Files, func(f rule.FileResult) bool { return f.Compiler != nil })
		}
	}
	switch {
	case len(names) == 0:
		return nil
	case len(names) > 1:
		return []string{words.Some(names, 4) + " compile their kernels at run time, so their limits cannot be read"}
	case hasCompiler && len(result.Targets) == 1:
		return []string{names[0] + " compiles its kernels at run time. Its compiler knows this GPU; its other limits cannot be read"}
	}
	return []string{names[0] + " compiles its kernels at run time, so its limits cannot be read"}
}
