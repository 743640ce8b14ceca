package rule

import (
	"cmp"
	"slices"
	"sync"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/inventory"
)

// hearing is one package on its way through the steps on one target.
type hearing struct {
	// Part is the one for the target's vendor.
	*Part
	pkg    *PackageResult
	target arch.Target
	// t is the place of the target in each list of verdicts.
	t    int
	step *Step
	// isLeft is true if another GPU of the same machine is the one for the package.
	isLeft bool
	// isOver is true once the package has its verdict.
	isOver bool
	// unlinked is the worst that the faults of its links do to it.
	unlinked grade.Verdict
	// trial is PackageResult.Trial, which a step cannot name, since it names the steps.
	trial func(*PackageResult, ...arch.Target) *PackageResult
}

func (h *hearing) conclude(verdict grade.Verdict) {
	if h.unlinked.Status > verdict.Status {
		verdict = h.unlinked
	}
	h.pkg.asRead[h.t] = verdict
	if h.Incomplete && verdict.Status < grade.Unknown && !h.isLeft {
		verdict = grade.Of(grade.Unknown, grade.Unreadable)
	}
	h.pkg.Verdicts[h.t], h.isOver = verdict, true
}

func (h *hearing) exempt(judged *FileVerdict, exemption Exemption) {
	judged.Exemption, judged.Step = exemption, h.step
}

// deciding yields the files that still have an effect on the package, with their verdicts.
func (h *hearing) deciding(yield func(*FileResult, *FileVerdict) bool) {
	for i := range h.Files {
		if judged := &h.Files[i].Verdicts[h.t]; judged.decides() && !yield(&h.Files[i], judged) {
			return
		}
	}
}

func (h *hearing) anyDecides(test func(*FileResult, *FileVerdict) bool) bool {
	for file, judged := range h.deciding {
		if test(file, judged) {
			return true
		}
	}
	return false
}

func (h *hearing) setAside(exemption Exemption, test func(*FileResult, *FileVerdict) bool) {
	for file, judged := range h.deciding {
		if test(file, judged) {
			h.exempt(judged, exemption)
		}
	}
}

func (h *hearing) loadFiles() {
	device := h.Vendor.Device(h.target, h.source)
	for _, file := range h.Files {
		judged := &file.Verdicts[h.t]
		*judged = judgeFile(file, h.target, device)
		judged.Exemption, judged.Step = file.Exemption, cmp.Or(file.step, h.step)
	}
}

// standOnCompilers gives a package with no kernels the fate of its compilers.
func (h *hearing) standOnCompilers() {
	if !h.livesOnCompiler {
		return
	}
	anyKnowsGPU := h.anyDecides(func(f *FileResult, v *FileVerdict) bool { return f.Compiler != nil && v.Status != grade.Partial })
	for file, judged := range h.deciding {
		switch {
		case file.Compiler == nil:
		case judged.Status == grade.Native:
			judged.Verdict, judged.Step = grade.Of(grade.JIT, grade.RunTimeCode), h.step
		case !anyKnowsGPU:
			judged.Status, judged.Step = grade.Fail, h.step
		}
	}
}

func (h *hearing) setAsideOtherCPU() {
	if h.anyDecides(func(f *FileResult, v *FileVerdict) bool { return f.Compiler == nil && v.Reason != grade.WrongCPU }) {
		h.setAside(OtherCPU, func(_ *FileResult, v *FileVerdict) bool { return v.Reason == grade.WrongCPU })
	}
}

// setAsideOptional judges a library for an optional feature in full only where it is wanted for its own sake.
func (h *hearing) setAsideOptional() {
	hasMore := h.anyDecides(func(f *FileResult, v *FileVerdict) bool { return f.Shape.Feature == "" || v.Status.Loads() })
	if hasMore || h.hasCallers || len(h.NeededBy) > 0 || h.Outside {
		h.setAside(Optional, func(f *FileResult, v *FileVerdict) bool { return f.Shape.Feature != "" && !v.Status.Loads() })
	}
}

func (h *hearing) setAsideOtherGeneration() {
	h.setAsideUnopened()
	if h.anyDecides(func(f *FileResult, v *FileVerdict) bool { return f.Shape.Rule != "" && h.isOwn(*f) && !v.forOtherGPUs }) {
		h.setAside(OtherGeneration, func(_ *FileResult, v *FileVerdict) bool { return v.forOtherGPUs })
	}
	// The ordinary code that goes with a package of loose kernels is in those that pull it in.
	isSpare := func(f *FileResult, v *FileVerdict) bool { return v.forOtherGPUs && isAddition(*f) }
	if len(h.NeededBy) > 0 && h.anyDecides(isSpare) && h.hasWorkingUser() {
		h.setAside(OtherGeneration, isSpare)
	}
}

func (h *hearing) softenFailures() {
	own := sync.OnceValue(func() tally { return h.weighOwn(h.t, func(v *FileVerdict) split { return v.split }) })
	// An extension that was made for this very GPU shows that a file which starts at a later one is an addition to it.
	hasOneForGPU := sync.OnceValue(func() bool { return h.anyDecides(h.isMadeForGPU) })
	h.setAside(Specialised, func(f *FileResult, v *FileVerdict) bool {
		if v.Status != grade.Fail || h.isEssential(f, v) {
			return false
		}
		return own().all > 0 && !own().fails() || startsAfter(f, h.target) && hasOneForGPU()
	})
	// Own PTX that fits the GPU was meant for it, although its file gave way to others.
	for _, file := range h.Files {
		if judged := &file.Verdicts[h.t]; judged.losesEmbeddedPTX() && file.Shape.Owner == Own {
			h.exempt(judged, Specialised)
		}
	}
}

// isEssential reports whether a file that fails takes its package with it, whatever else runs.
func (h *hearing) isEssential(file *FileResult, judged *FileVerdict) bool {
	// Such a fault is not in its kernels: the file cannot be loaded at all.
	if judged.Reason == grade.WrongCPU || judged.Reason == grade.NoDevicePackage {
		return true
	}
	isNeeded := file.Linked || file.Named || file.isFolder()
	if file.Shape.Owner == Vendor && (h.isVendors || isNeeded) {
		return true
	}
	return isNeeded && len(judged.split.running) == 0
}

func (h *hearing) isMadeForGPU(file *FileResult, judged *FileVerdict) bool {
	return h.isOwn(*file) && file.Shape.Rule == EveryModule && file.Shape.hasOnlySuffixedImages() && judged.Status.Loads()
}

// startsAfter reports whether all the code of a file is for later GPUs than the target.
func startsAfter(file *FileResult, target arch.Target) bool {
	return !slices.ContainsFunc(inventory.ImagesIn(file.Shape.Variants), func(image arch.Image) bool {
		return image.Arch.Number() <= target.Capability.Number()
	})
}

// weighOwn weighs some kernels of each of the package's own files that decide. Copies count once.
func (p *Part) weighOwn(t int, kernelsOf func(*FileVerdict) split) tally {
	var files []split
	seen := map[*Shape]bool{}
	for _, file := range p.Files {
		if judged := &file.Verdicts[t]; judged.decides() && p.isOwn(file) && !seen[file.Shape.original] {
			seen[file.Shape.original], files = true, append(files, kernelsOf(judged))
		}
	}
	return tallyOf(files...)
}

// takeWorst takes, of several files with the worst status, the reason of the one that loses most.
func (h *hearing) takeWorst() {
	var worst *FileVerdict
	for _, judged := range h.deciding {
		if worst == nil || cmp.Or(cmp.Compare(judged.Effect(), worst.Effect()), cmp.Compare(judged.Lost, worst.Lost)) > 0 {
			worst = judged
		}
	}
	if worst == nil {
		h.conclude(grade.Of(grade.Native, h.whyNothingCounts()))
		return
	}
	verdict := grade.Of(worst.Effect(), worst.Reason)
	if verdict.Status == grade.Partial {
		h.weighOwn(h.t, (*FileVerdict).whole).describe(&verdict)
	}
	h.conclude(verdict)
}

func (h *hearing) whyNothingCounts() (reason grade.Reason) {
	for _, file := range h.Files {
		if exemption := file.Verdicts[h.t].Exemption; exemption == Optional || exemption == OtherGeneration {
			return grade.Unused
		}
		reason = cmp.Or(reason, foreignReason(file))
	}
	return cmp.Or(reason, grade.NothingToLoad)
}
