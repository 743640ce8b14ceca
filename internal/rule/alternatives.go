package rule

import (
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

func buildOf(file FileResult) vendors.Build {
	return file.Shape.vendor.BuildOfFile(file.Path, inventory.ImagesIn(file.Shape.Variants))
}

// family is what the alternatives of one set have in common.
type family struct{ compiler, path, kernels string }

func familyOfFile(file FileResult) family {
	switch {
	case file.Compiler != nil:
		return family{compiler: file.Compiler.Name}
	case file.Type == inventory.DeviceCode && file.Shape.HasNames() && file.Build.Family == file.Path:
		// A compiler's cache has the same kernel as PTX and as machine code, and again for each GPU.
		names := lists.Gather(file.Shape.Kernels, func(set *KernelSet) []string { return set.Names })
		name := path.Base(file.Path)
		return family{path: strings.TrimSuffix(name, path.Ext(name)), kernels: strings.Join(names, " ")}
	}
	return family{path: file.Build.Family}
}

// findAlternatives returns, by their indexes, the sets of files of which the package uses one: its run-time compilers of one kind,
// loose code with the same name and kernels, and files with largely the same kernels whose paths differ in the
// platform's version or an architecture.
func findAlternatives(files []FileResult) (sets [][]int) {
	if len(files) < 2 {
		return nil
	}
	byFamily := map[family][]int{}
	for i, file := range files {
		if file.Shape.Rule == "" && file.Compiler == nil {
			continue
		}
		key := familyOfFile(file)
		at := slices.IndexFunc(byFamily[key], func(set int) bool {
			return slices.ContainsFunc(sets[set], func(other int) bool { return holdSameKernels(file, files[other]) })
		})
		if at < 0 {
			byFamily[key], sets = append(byFamily[key], len(sets)), append(sets, []int{i})
		} else {
			sets[byFamily[key][at]] = append(sets[byFamily[key][at]], i)
		}
	}
	return slices.DeleteFunc(sets, func(set []int) bool { return len(set) < 2 })
}

// holdSameKernels reports whether most kernels of the smaller file are in the larger. Without names, the paths decide.
func holdSameKernels(a, b FileResult) bool {
	if !a.Shape.HasNames() || !b.Shape.HasNames() {
		return true
	}
	shared, fewer, _ := sharedKernels(a, b)
	return 2*shared > fewer
}

// sharedKernels counts the kernels that two files both have, and those of the smaller and of the larger.
func sharedKernels(a, b FileResult) (shared, fewer, more int) {
	inA, inB := templatesOf(a.Shape.Kernels), templatesOf(b.Shape.Kernels)
	for name := range inA {
		if inB[name] {
			shared++
		}
	}
	return shared, min(len(inA), len(inB)), max(len(inA), len(inB))
}

// nearness ranks how well a build's name suits the installed version of the platform and a GPU. Greater is better.
func nearness(a vendors.Build, installed arch.Version, gpu arch.Capability) (rank int) {
	const (
		sameGeneration = 1 << iota
		sameGPU
		nearerVersion
	)
	rank = nearerVersion * a.Nearness(installed)
	switch {
	case a.GPU.IsZero():
	case a.GPU == gpu:
		rank += sameGPU
	case arch.Image{Arch: a.GPU}.Fits(gpu, arch.Version{}) == arch.Yes:
		rank += sameGeneration
	}
	return rank
}

// chooseTwins finds the files for one version of the platform whose names differ by an added word, as
// libops_cuda110.so and libops_cuda110_nolt.so do.
func (h *hearing) chooseTwins() {
	versioned := map[string]int{}
	for i, file := range h.Files {
		if !file.Build.Version.IsZero() && file.Shape.HasNames() {
			versioned[file.Path] = i
		}
	}
	for name, long := range versioned {
		for _, twin := range vendors.WithoutOneWord(name) {
			if short, found := versioned[twin]; found {
				h.preferTwin(&h.Files[long], &h.Files[short])
				h.preferTwin(&h.Files[short], &h.Files[long])
			}
		}
	}
}

// preferTwin exempts a file that does not load, if its twin does, and each has most of the other's kernels.
func (h *hearing) preferTwin(twin, file *FileResult) {
	judged := &file.Verdicts[h.t]
	if file.Linked || !judged.decides() || judged.Status.Loads() || !twin.Verdicts[h.t].Status.Loads() {
		return
	}
	if shared, _, more := sharedKernels(*twin, *file); 2*shared > more && twin.Build.Version == file.Build.Version {
		h.exempt(judged, Alternative)
	}
}

func (h *hearing) chooseAlternatives() {
	h.chooseTwins()
	isPassedOver := h.chooseFolders()
	for _, set := range h.alternatives {
		h.chooseAlternative(set, isPassedOver)
	}
	if len(isPassedOver) > 0 {
		h.setAside(Alternative, func(f *FileResult, _ *FileVerdict) bool { return isPassedOver[h.buildFolder(f.Path)] })
	}
}

// chooseAlternative exempts all but one of a set: the one that the package would load, or else the best.
func (h *hearing) chooseAlternative(set []int, isPassedOver map[string]bool) {
	verdictOf := func(i int) *FileVerdict { return &h.Files[i].Verdicts[h.t] }
	builds := lists.Map(set, func(i int) vendors.Build { return h.Files[i].Build })
	set = slices.DeleteFunc(slices.Clone(set), func(i int) bool { return !verdictOf(i).decides() })
	if len(set) < 2 {
		return
	}
	left := lists.Filter(set, func(i int) bool { return !isPassedOver[h.buildFolder(h.Files[i].Path)] })
	if len(left) == 0 {
		return
	}
	chosen := left[h.choose(lists.Map(left, func(i int) option { return option{Build: h.Files[i].Build, status: verdictOf(i).Status} }))]
	for _, i := range set {
		if i != chosen {
			h.exempt(verdictOf(i), Alternative)
		}
	}
	judged := verdictOf(chosen)
	judged.Alternatives = len(set)
	if judged.Status.Loads() && h.Vendor.PicksByVersion && lacksBuildFor(h.Installed, builds) {
		judged.Verdict = grade.Of(grade.Partial, grade.NoBuildForCUDA)
	}
}

// lacksBuildFor reports whether a package picks its build by the platform's version, and has none that it would take.
// Two builds for one major version show that it picks by version, since either would run on the other's runtime.
// Builds for one release after another show that it takes no near one in place of the exact one.
func lacksBuildFor(installed arch.Version, set []vendors.Build) bool {
	var picksByVersion, picksExactly, hasMajor bool
	for _, a := range set {
		if installed.IsZero() || a.Version == installed || !a.HasMinor && a.Version.Major == installed.Major {
			return false
		}
		hasMajor = hasMajor || a.Version.Major == installed.Major
		for _, b := range set {
			if a.Version.Major == b.Version.Major {
				picksByVersion = picksByVersion || a.Version.Minor != b.Version.Minor
				picksExactly = picksExactly || a.Version.Minor+1 == b.Version.Minor
			}
		}
	}
	return picksExactly || picksByVersion && !hasMajor
}
