package finding

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/verdict"
)

// Notes lists what a reader should know although it changes no verdict. hostCPU is this machine's.
func Notes(result *verdict.Result, hostCPU string) (notes []string) {
	var amd, notLoaded, otherCPU []string
	// Beside code that is judged, a toolkit's static libraries are not worth a line.
	hasJudgedCode := map[string]bool{}
	for i := range result.Packages {
		if result.Packages[i].HasCUDA() {
			hasJudgedCode[result.Packages[i].Source] = true
		}
	}
	for i := range result.Packages {
		pkg := &result.Packages[i]
		if slices.ContainsFunc(pkg.Files, func(f verdict.FileResult) bool { return f.AMD }) {
			amd = append(amd, pkg.Label())
		}
		if !hasJudgedCode[pkg.Source] && slices.ContainsFunc(pkg.Files, func(f verdict.FileResult) bool { return len(f.Shape.Variants) > 0 || f.Shape.LTO }) {
			notLoaded = append(notLoaded, pkg.Label())
		}
		if at := slices.IndexFunc(pkg.Files, func(f verdict.FileResult) bool { return f.CPU != "" && f.CPU != hostCPU }); at >= 0 &&
			!slices.ContainsFunc(result.Targets, func(t arch.Target) bool { return t.CPU == pkg.Files[at].CPU }) {
			otherCPU = append(otherCPU, fmt.Sprintf("%s (%s)", pkg.Label(), pkg.Files[at].CPU))
		}
		notes = append(notes, optionalNotes(pkg, result.Targets)...)
		for _, file := range pkg.Files {
			if note := uncountedNote(file, result.Targets); note != "" {
				notes = append(notes, pkg.Label()+": "+note)
			}
		}
	}
	if len(amd) > 0 {
		notes = append(notes, "Code for AMD GPUs, which NVIDIA GPUs cannot run and archscan does not judge: "+words.Some(amd, 4))
	}
	if len(otherCPU) > 0 {
		notes = append(notes, fmt.Sprintf("Built for another CPU than this machine's %s: %s", hostCPU, words.Some(otherCPU, 4)))
	}
	if len(notLoaded) > 0 {
		notes = append(notes, "Not judged, since static archives, objects and LTO IR are not loaded at run time (name such a file to check it): "+
			words.Some(notLoaded, 4))
	}
	for _, source := range result.Inventory.Sources {
		notes = append(notes, source.Notes...)
	}
	for _, waiver := range result.UnusedWaivers {
		notes = append(notes, nameWaiver(waiver)+" matches nothing, and can be removed")
	}
	return notes
}

func nameWaiver(waiver verdict.Waiver) string {
	if waiver.Either {
		return waiver.Reason
	}
	gpus := strings.Join(words.Strings(waiver.GPUs), ",")
	parts := []string{prefixed("package ", waiver.Package), prefixed("file ", waiver.File), prefixed("GPU ", gpus)}
	return "The waiver for " + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// optionalNotes names the features that a package cannot offer, although nothing else is harmed.
func optionalNotes(pkg *verdict.PackageResult, targets []arch.Target) (notes []string) {
	var seen []string
	for _, file := range pkg.Files {
		var affected []arch.Target
		for t, judged := range file.Verdicts {
			if judged.Exemption == verdict.Optional && judged.Status != verdict.Unknown {
				affected = append(affected, targets[t])
			}
		}
		if len(affected) > 0 && !slices.Contains(seen, file.Shape.Feature) {
			seen = append(seen, file.Shape.Feature)
			notes = append(notes, fmt.Sprintf("%s: %s is not available on %s; nothing else needs %s",
				pkg.Label(), file.Shape.Feature, NameTargets(affected, targets), path.Base(file.Path)))
		}
	}
	return notes
}

// uncountedNote reports the modules that were taken to be for other GPUs, since one may be an accident.
func uncountedNote(file verdict.FileResult, targets []arch.Target) string {
	least, most := 0, 0
	var affected []arch.Target
	for t, judged := range file.Verdicts {
		if judged.Rule == verdict.RuntimeSelection && judged.Uncounted > 0 && judged.Exemption == "" {
			if affected = append(affected, targets[t]); least == 0 {
				least = judged.Uncounted
			}
			least, most = min(least, judged.Uncounted), max(most, judged.Uncounted)
		}
	}
	if most == 0 {
		return ""
	}
	count := words.Count(most, "module")
	if least < most {
		count = words.Number(least) + " to " + count
	}
	return fmt.Sprintf("%s picks kernels at run time; %s with no image for %s %s not counted",
		file.Path, count, NameTargets(affected, targets), words.Pick(most, "was", "were"))
}

var (
	ruleTexts = map[verdict.Rule]string{
		verdict.EveryModule:      "every module must load",
		verdict.Pool:             "its modules are a pool that it picks from, so the best decides",
		verdict.Backbone:         "an NVIDIA library that picks kernels at run time, so its backbone decides",
		verdict.RuntimeSelection: "no GPU is served by all its modules, so it picks kernels at run time",
	}
	exemptionTexts = map[verdict.Exemption]string{
		verdict.NotLoaded:    "does not count: it is not loaded at run time",
		verdict.NoKernels:    "does not count: it has no CUDA kernels",
		verdict.OtherCPU:     "does not count: it is for another CPU",
		verdict.EmbeddedOnly: "does not count: it has only embedded modules, and the package has others",
		verdict.Alternative:  "does not count: the package uses another build of it",
		verdict.Optional:     "does not count: it serves one optional feature",
		verdict.Specialised:  "makes the package only partial: nothing links it, and a wider file runs",
	}
)

// Rule says in a line how a file came by its verdict.
func Rule(file verdict.FileResult, judged *verdict.FileVerdict) string {
	var text string
	switch {
	case file.Compiler != nil:
		text = CompilerName(file.Compiler) + " must know the GPU"
	case judged.Rule != "":
		text = fmt.Sprintf("%s (%s of %s counted)", ruleTexts[judged.Rule], words.Number(judged.Modules),
			words.Count(verdict.CountModules(file.Shape.Variants), string(file.Shape.Role)+" module"))
	default:
		return exemptionTexts[judged.Exemption]
	}
	if judged.Reason == verdict.Relink {
		text += "; the driver links it again from relocatable PTX"
	}
	return text + prefixed("; ", exemptionTexts[judged.Exemption])
}
