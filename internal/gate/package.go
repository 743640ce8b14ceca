package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// subject is a file that requirements apply to, with its builds for other architectures: any of them may meet one.
type subject []compat.FileResult

// ownFiles picks the files of a package that requirements apply to.
func ownFiles(pkg *compat.PackageResult) (subjects []subject) {
	vendorIsOwn := compat.IsVendorPackage(pkg.Package)
	files := slices.DeleteFunc(slices.Clone(pkg.Files), func(f compat.FileResult) bool {
		return len(f.Shape.Variants) == 0 || f.Compiler != nil || f.Shape.Vendor && !vendorIsOwn || pkg.Outside
	})
	// Static archives and embedded code count only where the package ships nothing else.
	for _, isLesser := range []func(compat.FileResult) bool{
		func(f compat.FileResult) bool { return !f.Type.IsLoaded() },
		func(f compat.FileResult) bool { return f.Shape.Rule == compat.Pool },
	} {
		if others := slices.DeleteFunc(slices.Clone(files), isLesser); len(others) > 0 {
			files = others
		}
	}
	index := map[string]int{}
	for _, file := range files {
		key := compat.WithoutArchitecture(file.Path)
		if file.Type == inventory.DeviceCode {
			key = compat.AlternativeKey(pkg.Package, file.File)
		}
		if _, known := index[key]; !known {
			index[key], subjects = len(subjects), append(subjects, nil)
		}
		subjects[index[key]] = append(subjects[index[key]], file)
	}
	return subjects
}

// lacking returns the modules that count and fail a test, in the alternative that has the fewest.
func (s subject) lacking(passes func(*compat.Shape, *inventory.Variant) bool) (best compat.FileResult, variants []*inventory.Variant) {
	for i, file := range s {
		failing := slices.DeleteFunc(slices.Clone(file.Shape.Core), func(v *inventory.Variant) bool { return passes(file.Shape, v) })
		if file.Shape.Rule == compat.Pool && len(failing) < len(file.Shape.Core) {
			failing = nil
		}
		if i == 0 || compat.CountModules(failing) < compat.CountModules(variants) {
			best, variants = file, failing
		}
	}
	return best, variants
}

// has tests for an image. The PTX of a device link is in the modules that it was linked from.
func has(wanted arch.Image) func(*compat.Shape, *inventory.Variant) bool {
	holds := func(v *inventory.Variant) bool {
		return slices.ContainsFunc(v.Entries, func(e inventory.Entry) bool { return meets(e.Image, wanted) })
	}
	return func(shape *compat.Shape, variant *inventory.Variant) bool {
		inputs := shape.WithInputs([]*inventory.Variant{variant})[1:]
		return holds(variant) || wanted.Kind == arch.PTX && len(inputs) > 0 &&
			!slices.ContainsFunc(inputs, func(v *inventory.Variant) bool { return !holds(v) })
	}
}

type packageCheck struct {
	Requirements
	pkg      *compat.PackageResult
	subjects []subject
	waive    finding.Waive
}

// leftToAnother reports whether a file's CUDA release cannot build for a GPU, and its build for another release passes.
func (c packageCheck) leftToAnother(file compat.FileResult, gpu arch.Capability, passes func(*compat.Shape, *inventory.Variant) bool) bool {
	return !gpu.IsTargetOf(file.Shape.Toolkit) && slices.ContainsFunc(c.subjects, func(other subject) bool {
		_, failing := other.lacking(passes)
		return len(failing) == 0 && compat.BuildOf(other[0].Path) == compat.BuildOf(file.Path)
	})
}

// breach is one image that one file lacks, or has too many.
type breach struct {
	file     compat.FileResult
	image    arch.Image
	variants []*inventory.Variant
}

// report makes one finding of the breaches that no waiver covers, and one for each waiver.
func (c packageCheck) report(reason compat.Reason, breaches []breach, describe func(*finding.Finding, []breach)) (findings []finding.Finding) {
	var waivers []string
	byWaiver := map[string][]breach{}
	for _, b := range breaches {
		waiver := ""
		if c.waive != nil {
			waiver = c.waive(c.pkg.Package, b.file.Path, &arch.Target{Capability: b.image.Arch})
		}
		if byWaiver[waiver] == nil {
			waivers = append(waivers, waiver)
		}
		byWaiver[waiver] = append(byWaiver[waiver], b)
	}
	for _, waiver := range waivers {
		f := finding.About(c.pkg.Package, compat.Fail, reason)
		f.Waived = waiver
		for _, b := range byWaiver[waiver] {
			if !slices.Contains(f.Files, b.file.Path) {
				f.Files = append(f.Files, b.file.Path)
			}
		}
		describe(&f, byWaiver[waiver])
		findings = append(findings, f)
	}
	return findings
}

func imagesIn(breaches []breach) (images []arch.Image) {
	for _, b := range breaches {
		images = append(images, b.image)
	}
	return inventory.SortedImages(images)
}

// eachFile calls describe for the first few files of a finding, after naming each.
func eachFile(f *finding.Finding, breaches []breach, describe func([]breach)) {
	const shown = 5
	for _, path := range f.Files[:min(shown, len(f.Files))] {
		f.Add("File", path)
		describe(slices.DeleteFunc(slices.Clone(breaches), func(b breach) bool { return b.file.Path != path }))
	}
	f.Add("Also", words.Some(f.Files[min(shown, len(f.Files)):], 3))
}

func (c packageCheck) missing() []finding.Finding {
	var breaches []breach
	for _, s := range c.subjects {
		for _, wanted := range c.Images {
			if file, variants := s.lacking(has(wanted)); len(variants) > 0 && !c.leftToAnother(file, wanted.Arch, has(wanted)) {
				breaches = append(breaches, breach{file, wanted, variants})
			}
		}
	}
	return c.report(Missing, breaches, func(f *finding.Finding, breaches []breach) {
		f.Summary = c.pkg.Label() + " is missing " + finding.Images(imagesIn(breaches))
		eachFile(f, breaches, func(own []breach) { describeLack(f, own) })
		f.Add("Fix", "add the missing architectures to the build of these files; if that is intended, waive it")
	})
}

func describeLack(f *finding.Finding, breaches []breach) {
	total := compat.CountModules(breaches[0].file.Shape.Core)
	var everywhere []breach
	for _, b := range breaches {
		if compat.CountModules(b.variants) == total {
			everywhere = append(everywhere, b)
		}
	}
	f.Add("Contains", finding.Contents(breaches[0].file.Shape.Core))
	if len(everywhere) > 0 {
		f.Add("Missing", finding.Images(imagesIn(everywhere)))
	}
	for _, b := range breaches {
		if count := compat.CountModules(b.variants); count < total {
			text := fmt.Sprintf("%s in %s of %s", b.image, words.Number(count), words.Count(total, "module"))
			if kernels := finding.ExampleKernels(b.variants); kernels != "" {
				text += ", with " + kernels
			}
			f.Add("Missing", text)
		}
	}
}

func (c packageCheck) extra() []finding.Finding {
	if !c.Exact || len(c.Images) == 0 {
		return nil
	}
	var breaches []breach
	for _, file := range slices.Concat(c.subjects...) {
		all := file.Shape.WithInputs(file.Shape.Variants)
		for _, image := range inventory.ImagesIn(all) {
			if image.Kind != arch.LTO && !slices.ContainsFunc(c.Images, func(wanted arch.Image) bool { return meets(image, wanted) }) {
				breaches = append(breaches, breach{file, image, all})
			}
		}
	}
	return c.report(Extra, breaches, func(f *finding.Finding, breaches []breach) {
		f.Summary = fmt.Sprintf("%s has more than was asked for: %s, which takes %s",
			c.pkg.Label(), finding.Images(imagesIn(breaches)), words.Bytes(storedBytes(breaches...)))
		eachFile(f, breaches, func(own []breach) {
			var items []string
			for _, b := range own {
				items = append(items, fmt.Sprintf("%s (%s)", b.image, words.Bytes(storedBytes(b))))
			}
			f.Add("Extra", strings.Join(items, ", "))
		})
		f.Add("Fix", "remove them from the build, or add them to the requirement")
	})
}

func storedBytes(breaches ...breach) (total int64) {
	for _, b := range breaches {
		for _, variant := range b.variants {
			for _, entry := range variant.Entries {
				if entry.Image == b.image {
					total += entry.Stored
				}
			}
		}
	}
	return total
}

// breachesOn returns the files that do not load whole on a GPU.
func (c packageCheck) breachesOn(gpu arch.Capability) (breaches []breach) {
	loads := func(shape *compat.Shape, v *inventory.Variant) bool { return shape.Status(v, gpu).Loads() }
	for _, s := range c.subjects {
		if file, variants := s.lacking(loads); len(variants) > 0 && !c.leftToAnother(file, gpu, loads) {
			breaches = append(breaches, breach{file, arch.Image{Arch: gpu}, variants})
		}
	}
	return breaches
}

func (c packageCheck) lowest() []finding.Finding {
	if c.MinArch.IsZero() || len(c.subjects) == 0 {
		return nil
	}
	var lowest arch.Capability
	actual := "it runs whole on no GPU"
	for _, info := range arch.Capabilities() {
		if len(c.breachesOn(info.Capability)) == 0 {
			lowest, actual = info.Capability, "the lowest that it supports is "+info.Capability.String()
			break
		}
	}
	if breaches := c.breachesOn(c.MinArch); len(breaches) > 0 || !c.Exact || lowest.Compare(c.MinArch) >= 0 {
		return c.report(MinArch, breaches, func(f *finding.Finding, breaches []breach) {
			f.Summary = fmt.Sprintf("%s does not support compute capability %s: %s", c.pkg.Label(), c.MinArch, actual)
			eachFile(f, breaches, func(own []breach) { describeLack(f, own) })
			f.Add("Fix", fmt.Sprintf("build for sm_%d too, or raise the promised minimum", c.MinArch.Number()))
		})
	}
	return c.report(MinArch, []breach{{file: c.subjects[0][0], image: arch.Image{Arch: lowest}}}, func(f *finding.Finding, _ []breach) {
		f.Summary = fmt.Sprintf("%s reaches below compute capability %s: %s", c.pkg.Label(), c.MinArch, actual)
		f.Add("Fix", "lower the promised minimum, or drop the older architectures from the build")
	})
}
