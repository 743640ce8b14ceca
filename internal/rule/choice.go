package rule

import (
	"cmp"
	"path"
	"slices"

	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
)

// option is a file or a folder that a package could load.
type option struct {
	vendors.Build
	status grade.Status
	// running counts the files of a folder that load.
	running int
}

// choose returns the index of the option that the package would load, or else of the best. Options for different frameworks
// make up for nothing: each framework has its own best, and the worst of those decides.
func (h *hearing) choose(options []option) int {
	gpu := h.target.Capability
	rank := func(o option) int { return nearness(o.Build, h.Installed, gpu) }
	// Of builds that do equally well, packages take the highest that is not above the GPU.
	reach := func(o option) int {
		if o.GPU.Compare(gpu) <= 0 {
			return o.GPU.Number()
		}
		return 0
	}
	// A framework for a CUDA version that does not have the GPU would not run there itself.
	isUnusable := func(o option) bool { return o.Framework != "" && !gpu.IsTargetOf(o.Version) }
	// A target that names its CPU has already set the others aside.
	isForRarerCPU := func(o option) bool { return o.CPU != "x86_64" }
	var best []option
	for _, rivals := range lists.GroupBy(options, func(o option) string { return o.Framework + " " + o.CPU }) {
		best = append(best, slices.MinFunc(rivals, func(a, b option) int {
			return cmp.Or(cmp.Compare(rank(b), rank(a)), lists.FalseFirst(isUnusable(a), isUnusable(b)), cmp.Compare(a.status, b.status),
				cmp.Compare(reach(b), reach(a)), cmp.Compare(b.running, a.running))
		}))
	}
	return slices.Index(options, slices.MinFunc(best, func(a, b option) int {
		return cmp.Or(lists.FalseFirst(isForRarerCPU(a), isForRarerCPU(b)), cmp.Compare(rank(b), rank(a)),
			lists.FalseFirst(isUnusable(a), isUnusable(b)), cmp.Compare(b.status, a.status))
	}))
}

// buildFolder returns the nearest folder above a file that is named for a version of the platform, or "".
func (h *hearing) buildFolder(name string) string {
	for folder := path.Dir(name); folder != "." && folder != "/"; folder = path.Dir(folder) {
		if !h.Vendor.BuildOf(path.Base(folder)).Version.IsZero() {
			return folder
		}
	}
	return ""
}

// chooseFolders picks between folders that hold builds of one file, such as cuda_v12 and cuda_v13, and returns the others.
// A package loads such a folder whole, with the vendor's libraries in it.
func (h *hearing) chooseFolders() (isPassedOver map[string]bool) {
	var rivals []string
	for _, set := range h.alternatives {
		set = lists.Filter(set, func(i int) bool { return h.Files[i].Shape.Owner != Vendor && h.Files[i].Verdicts[h.t].decides() })
		folders := lists.Distinct(lists.Map(set, func(i int) string { return h.buildFolder(h.Files[i].Path) }))
		if len(folders) > 1 && !slices.Contains(folders, "") {
			rivals = append(rivals, folders...)
		}
	}
	if len(rivals) == 0 {
		return nil
	}
	isPassedOver, options := map[string]bool{}, h.folderOptions()
	for _, folders := range lists.GroupBy(lists.SortedSet(rivals), func(folder string) string { return options[folder].Family }) {
		chosen := h.choose(lists.Map(folders, func(folder string) option { return options[folder] }))
		for i, folder := range folders {
			isPassedOver[folder] = i != chosen
		}
	}
	return isPassedOver
}

// folderOptions gives each build folder the status of the worst file that would be loaded from it.
func (h *hearing) folderOptions() map[string]option {
	options, folders := map[string]option{}, lists.Map(h.Files, func(f FileResult) string { return h.buildFolder(f.Path) })
	for i, file := range h.Files {
		judged, folder := &file.Verdicts[h.t], options[folders[i]]
		folder.Build = h.Vendor.BuildOf(folders[i])
		isBetter := func(other int) bool {
			return folders[other] == folders[i] && h.Files[other].Verdicts[h.t].Status < judged.Status
		}
		if judged.decides() && !judged.forOtherGPUs && !slices.ContainsFunc(file.builds, isBetter) {
			folder.status = max(folder.status, judged.Status)
		}
		if judged.decides() && judged.Status.Loads() {
			folder.running++
		}
		options[folders[i]] = folder
	}
	for name, folder := range options {
		if folder.running == 0 { // all of it may be for other GPUs
			folder.status = grade.Fail
			options[name] = folder
		}
	}
	return options
}
