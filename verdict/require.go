package verdict

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
)

// subject is a file that requirements apply to, with its builds for other architectures: any of them may meet one.
type subject []FileResult

// ownFiles picks the files of a package that requirements apply to.
func ownFiles(pkg *PackageResult) (subjects []subject) {
	vendorIsOwn := IsVendorPackage(pkg.Package)
	files := slices.DeleteFunc(slices.Clone(pkg.Files), func(f FileResult) bool {
		return len(f.Shape.Variants) == 0 || f.Compiler != nil || f.Shape.Vendor && !vendorIsOwn || pkg.Outside
	})
	// Static archives and embedded code count only where the package ships nothing else.
	for _, isLesser := range []func(FileResult) bool{
		func(f FileResult) bool { return !f.Type.IsLoaded() },
		func(f FileResult) bool { return f.Shape.Rule == Pool },
	} {
		if others := slices.DeleteFunc(slices.Clone(files), isLesser); len(others) > 0 {
			files = others
		}
	}
	index := map[string]int{}
	for _, file := range files {
		key := WithoutArchitecture(file.Path)
		if file.Type == inventory.DeviceCode {
			key = AlternativeKey(pkg.Package, file.File)
		}
		if _, known := index[key]; !known {
			index[key], subjects = len(subjects), append(subjects, nil)
		}
		subjects[index[key]] = append(subjects[index[key]], file)
	}
	return subjects
}

// lacking returns the modules that count and fail a test, in the alternative that has the fewest.
func (s subject) lacking(passes func(*Shape, *inventory.Variant) bool) (best FileResult, variants []*inventory.Variant) {
	for i, file := range s {
		failing := slices.DeleteFunc(slices.Clone(file.Shape.Core), func(v *inventory.Variant) bool { return passes(file.Shape, v) })
		if file.Shape.Rule == Pool && len(failing) < len(file.Shape.Core) {
			failing = nil
		}
		if i == 0 || CountModules(failing) < CountModules(variants) {
			best, variants = file, failing
		}
	}
	return best, variants
}

// has tests for an image. The PTX of a device link is in the modules that it was linked from.
func has(wanted arch.Image) func(*Shape, *inventory.Variant) bool {
	holds := func(v *inventory.Variant) bool {
		return slices.ContainsFunc(v.Entries, func(e inventory.Entry) bool { return meets(e.Image, wanted) })
	}
	return func(shape *Shape, variant *inventory.Variant) bool {
		inputs := shape.WithInputs([]*inventory.Variant{variant})[1:]
		return holds(variant) || wanted.Kind == arch.PTX && len(inputs) > 0 &&
			!slices.ContainsFunc(inputs, func(v *inventory.Variant) bool { return !holds(v) })
	}
}

type packageCheck struct {
	Requirements
	pkg      *PackageResult
	subjects []subject
	result   *Result
}

// leftToAnother reports whether a file's CUDA release cannot build for a GPU, and its build for another release passes.
func (c packageCheck) leftToAnother(file FileResult, gpu arch.Capability, passes func(*Shape, *inventory.Variant) bool) bool {
	return !gpu.IsTargetOf(file.Shape.Toolkit) && slices.ContainsFunc(c.subjects, func(other subject) bool {
		_, failing := other.lacking(passes)
		return len(failing) == 0 && BuildOf(other[0].Path) == BuildOf(file.Path)
	})
}

// Breach is a requirement that one package, or one input, does not meet.
type Breach struct {
	Reason Reason
	// Package is nil if Source, an input, has no GPU code.
	Package *PackageResult
	Source  string
	Gaps    []Gap
	// Lowest is the lowest capability that the package supports, if the reason is MinArch and there is one.
	Lowest arch.Capability
	// Waived is the reason of the waiver that covers it, and Gates is true if it gives exit code 1.
	Waived string
	Gates  bool
}

// Gap is one image that one file lacks, or has too many.
type Gap struct {
	File     FileResult
	Image    arch.Image
	Variants []*inventory.Variant
}

func (r *Result) addBreaches() {
	if r.Policy.Require.IsZero() {
		return
	}
	withCode := map[string]bool{}
	for i := range r.Packages {
		pkg := &r.Packages[i]
		c := packageCheck{r.Policy.Require, pkg, ownFiles(pkg), r}
		if len(c.subjects) > 0 {
			withCode[pkg.Source] = true
		}
		c.add(Breach{Reason: MissingImage}, c.missing())
		c.add(Breach{Reason: ExtraImage}, c.extra())
		c.checkMinArch()
	}
	// Only an input that was read in full is known to be empty.
	if r.ReadAll() && !r.Policy.Require.AllowEmpty {
		for _, name := range emptyInputs(r.Inventory, withCode) {
			r.Breaches = append(r.Breaches, Breach{Reason: NoGPUCode, Source: name, Gates: r.Policy.Gates(Fail, "")})
		}
	}
}

// add records one breach for the gaps that no waiver covers, and one for each waiver.
func (c packageCheck) add(breach Breach, gaps []Gap) {
	r, first := c.result, len(c.result.Breaches)
	breach.Package, breach.Source = c.pkg, c.pkg.Source
	for _, gap := range gaps {
		breach.Waived = r.waive(Subject{c.pkg.Name, gap.File.Path, gap.Image.Arch})
		breach.Gates = r.Policy.Gates(Fail, breach.Waived)
		at := slices.IndexFunc(r.Breaches[first:], func(b Breach) bool { return b.Waived == breach.Waived })
		if at < 0 {
			at = len(r.Breaches) - first
			r.Breaches = append(r.Breaches, breach)
		}
		r.Breaches[first+at].Gaps = append(r.Breaches[first+at].Gaps, gap)
	}
}

func (c packageCheck) missing() []Gap {
	var gaps []Gap
	for _, s := range c.subjects {
		for _, wanted := range c.Images {
			if file, variants := s.lacking(has(wanted)); len(variants) > 0 && !c.leftToAnother(file, wanted.Arch, has(wanted)) {
				gaps = append(gaps, Gap{file, wanted, variants})
			}
		}
	}
	return gaps
}

func (c packageCheck) extra() []Gap {
	if !c.Exact || len(c.Images) == 0 {
		return nil
	}
	var gaps []Gap
	for _, file := range slices.Concat(c.subjects...) {
		all := file.Shape.WithInputs(file.Shape.Variants)
		for _, image := range inventory.ImagesIn(all) {
			if image.Kind != arch.LTO && !slices.ContainsFunc(c.Images, func(wanted arch.Image) bool { return meets(image, wanted) }) {
				gaps = append(gaps, Gap{file, image, all})
			}
		}
	}
	return gaps
}

// gapsOn returns the files that do not load whole on a GPU.
func (c packageCheck) gapsOn(gpu arch.Capability) (gaps []Gap) {
	loads := func(shape *Shape, v *inventory.Variant) bool { return shape.Status(v, gpu).Loads() }
	for _, s := range c.subjects {
		if file, variants := s.lacking(loads); len(variants) > 0 && !c.leftToAnother(file, gpu, loads) {
			gaps = append(gaps, Gap{file, arch.Image{Arch: gpu}, variants})
		}
	}
	return gaps
}

func (c packageCheck) checkMinArch() {
	if c.MinArch.IsZero() || len(c.subjects) == 0 {
		return
	}
	breach := Breach{Reason: MinArch}
	for _, info := range arch.Capabilities() {
		if len(c.gapsOn(info.Capability)) == 0 {
			breach.Lowest = info.Capability
			break
		}
	}
	gaps := c.gapsOn(c.MinArch)
	if len(gaps) == 0 && c.Exact && breach.Lowest.Compare(c.MinArch) < 0 {
		gaps = []Gap{{File: c.subjects[0][0], Image: arch.Image{Arch: breach.Lowest}}}
	}
	c.add(breach, gaps)
}

// emptyInputs names each input with no GPU code, and each wheel or conda package inside one: a
// build that found no CUDA compiler and fell back to the CPU looks just like that.
func emptyInputs(inv *inventory.Inventory, withCode map[string]bool) (names []string) {
	sources := inv.Sources
	if len(sources) == 0 && len(withCode) == 0 {
		sources = []inventory.Source{{Name: "the input"}}
	}
	outerOf, holdsCode := inv.OuterSources(), map[string]bool{}
	for name := range withCode {
		for _, holder := range append(outerOf(name), name) {
			holdsCode[holder] = true
		}
	}
	for _, source := range sources {
		isPackage := source.Kind == inventory.Archive && source.Packages > 0
		if holdsCode[source.Name] || len(outerOf(source.Name)) > 0 && !isPackage {
			continue
		}
		names = append(names, source.Name)
	}
	return names
}

// meets reports whether an image is the one that was asked for. SASS with a suffix meets a request
// without one, since it runs on that GPU. PTX with a suffix does not: plain PTX is asked for to reach later GPUs.
func meets(image, wanted arch.Image) bool {
	return image == wanted || image.Kind == arch.SASS && wanted == arch.Image{Kind: arch.SASS, Arch: image.Arch}
}
