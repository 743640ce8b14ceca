package finding

import (
	"fmt"
	"path"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// amdNotes lists what a reader should know about AMD's GPUs although it changes no verdict.
func amdNotes(result *gate.Result) (notes []string) {
	if !slices.ContainsFunc(result.Targets, func(t arch.Target) bool { return t.Vendor() == arch.AMD }) {
		return notes
	}
	notes = slices.Concat(notes, OverrideNotes(result), rocmNotes(result), folderNotes(result), systemNotes(result))
	if !result.NoGPU && slices.ContainsFunc(result.Findings, func(f gate.Finding) bool { return hasRelatedCode(result, f) }) {
		notes = append(notes, "Debian, nixpkgs and Gentoo have patched their ROCm to load the code of a related processor, "+
			"such as gfx1030's on gfx1031. With such a runtime, this may run after all")
	}
	return notes
}

// OverrideNotes says where HSA_OVERRIDE_GFX_VERSION is in force, and whether it is needed.
func OverrideNotes(result *gate.Result) (notes []string) {
	for t, target := range result.Targets {
		if target.Override == "" || target.Override == target.GFX.Processor() || result.IsIdle(t) {
			continue
		}
		note := fmt.Sprintf("%s=%s makes %s pass for %s, which AMD does not support",
			advice.OverrideVariable, target.Override.Version(), target.GFX.Processor(), target.Override)
		isNeedless := len(result.Packages) > 0 && !slices.ContainsFunc(result.Packages, func(pkg rule.PackageResult) bool {
			setting, cures := result.BetterSetting(pkg.Source, t)
			return !cures || setting.Override != "" || !pkg.Verdicts[t].Status.Loads()
		})
		if isNeedless {
			note += ". Everything here has code for the GPU as it is, so unset it"
		}
		notes = append(notes, note)
	}
	return slices.Compact(notes)
}

// hasRelatedCode reports whether a finding lacks code for a processor, and has some for another whose instructions it has.
func hasRelatedCode(result *gate.Result, found gate.Finding) bool {
	return found.Reason == grade.NoImage && slices.ContainsFunc(found.Cases, func(c gate.Case) bool {
		gfx := result.Targets[c.Target].RunsAs().Processor()
		return slices.ContainsFunc(inventory.ImagesIn(c.Verdict().Blocked), func(image arch.Image) bool {
			return image.GFX.Processor() != gfx && vendors.CanPoseAs(gfx, image.GFX.Processor()) == arch.Yes
		})
	})
}

// rocmNeed is the oldest ROCm that is thought to read one form of code. None is sure enough to fail a package on.
type rocmNeed struct {
	version arch.Version
	what    string
}

func needOf(variant *inventory.Variant, gfx arch.GFX) rocmNeed {
	at := slices.IndexFunc(variant.Entries, func(e inventory.Entry) bool { return e.Image.GFX.Fits(gfx) == arch.Yes })
	switch {
	case at < 0:
	case variant.Compressed >= 3:
		return rocmNeed{arch.Version{Major: 7, Minor: 1}, "compressed bundles of version 3"}
	case variant.Entries[at].Image.Kind == arch.SPIRV:
		return rocmNeed{arch.Version{Major: 6, Minor: 4}, "SPIR-V"}
	case variant.Entries[at].Image.GFX.IsGeneric():
		return rocmNeed{arch.Version{Major: 6, Minor: 4}, "generic code"}
	case variant.Compressed > 0:
		return rocmNeed{arch.Version{Major: 6, Minor: 2}, "compressed bundles"}
	case variant.CodeObject >= 6:
		return rocmNeed{arch.Version{Major: 6, Minor: 2}, "code objects of version 6"}
	}
	return rocmNeed{}
}

// rocmNotes names the packages whose code asks more of ROCm than is known to be there.
func rocmNotes(result *gate.Result) (notes []string) {
	var packages lists.Groups[rocmNeed, string]
	for i := range result.Packages {
		pkg := &result.Packages[i]
		var most rocmNeed
		for t, target := range result.Targets {
			for _, file := range pkg.For(arch.AMD).Files {
				judged := &file.Verdicts[t]
				if target.Vendor() != arch.AMD || judged.Exemption != "" || judged.Status == grade.Fail {
					continue
				}
				// A file that links one major version of the runtime gets no older one.
				known := pkg.For(arch.AMD).Installed.Max(file.Runtime)
				for _, variant := range judged.Counted {
					if need := needOf(variant, target.RunsAs()); most.version.Max(known).Less(need.version) {
						most = need
					}
				}
			}
		}
		if most.what != "" {
			packages.Add(most, pkg.Label())
		}
	}
	for need, labels := range packages.All() {
		notes = append(notes, fmt.Sprintf("ROCm %s or later is probably needed for the %s in %s",
			need.version, need.what, words.Some(labels, 4)))
	}
	return notes
}

// folderNotes says where rocBLAS was judged without the files that hold most of its kernels.
func folderNotes(result *gate.Result) (notes []string) {
	isFolder := func(f rule.FileResult) bool { return f.Side != nil && f.Side.Kind == inventory.Tensile }
	hasFolder := map[string]bool{}
	for _, pkg := range result.Packages {
		hasFolder[pkg.Source] = hasFolder[pkg.Source] || slices.ContainsFunc(pkg.For(arch.AMD).Files, isFolder)
	}
	for _, pkg := range result.Packages {
		library, found := lists.Find(pkg.Files, func(f rule.JudgedFile) bool { return vendors.LibraryNamed(f.Path).Name == "rocblas" })
		if found && !hasFolder[pkg.Source] {
			notes = append(notes, path.Base(library.Path)+" also needs Tensile files for the GPU, "+
				"and its folder rocblas/library is not in this input, so they were not checked")
		}
	}
	return notes
}

// systemNotes says where an installed environment leans on a ROCm that lies elsewhere, which is not followed.
func systemNotes(result *gate.Result) (notes []string) {
	linksROCm, bringsROCm := map[string]bool{}, map[string]bool{}
	for i := range result.Packages {
		pkg := result.Packages[i].For(arch.AMD)
		for _, file := range pkg.Files {
			linksROCm[pkg.Source] = linksROCm[pkg.Source] || !file.Runtime.IsZero()
			if file.HasModules() && file.Shape.Owner == rule.Vendor || !pkg.Installed.IsZero() {
				bringsROCm[pkg.Source] = true
			}
		}
	}
	if slices.ContainsFunc(result.Inventory.Sources, func(source inventory.Source) bool {
		isInstalled := source.Kind == inventory.CondaEnvironment || source.Kind == inventory.PipEnvironment
		return isInstalled && linksROCm[source.Name] && !bringsROCm[source.Name]
	}) {
		notes = append(notes, "ROCm's own libraries are not in the environment. "+
			"To check them too, name their folder, such as /opt/rocm")
	}
	return notes
}
