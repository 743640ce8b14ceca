package diff

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// The reasons of a change. The last four are no regressions.
const (
	GPULost      verdict.Reason = "gpu-lost"
	NativeToJIT  verdict.Reason = "native-to-jit"
	DriverFloor  verdict.Reason = "driver-floor"
	ModulesLost  verdict.Reason = "modules-lost"
	KernelsLost  verdict.Reason = "kernels-lost"
	ImageLost    verdict.Reason = "image-lost"
	KernelsAdded verdict.Reason = "kernels-added"
	GPUGained    verdict.Reason = "gpu-gained"
	JITToNative  verdict.Reason = "jit-to-native"
	OtherChanges verdict.Reason = "other-changes"
)

// A regression has the status that a check would give it. Any other change is native.
var statusOf = map[verdict.Reason]verdict.Status{
	GPULost: verdict.Fail, NativeToJIT: verdict.JIT,
	DriverFloor: verdict.Partial, ModulesLost: verdict.Partial, KernelsLost: verdict.Partial, ImageLost: verdict.Partial,
}

// Change is one difference between two releases of a package.
type Change struct {
	verdict.Verdict
	Pair *Pair
	// Targets indexes the result's targets. It is empty for a file that is gone, and for OtherChanges.
	Targets []int
	Waived  string
	Gates   bool

	// File is where the change lies, and Had and Has are its modules before and after.
	File     string
	Had, Has []*inventory.Variant
	// Modules is the worst loss of modules, for ModulesLost.
	Modules ModuleLoss
	// Kernels are the mangled names of those that got worse, where they are known.
	Kernels []string
	// WasCUDA and NowCUDA are the oldest drivers, for DriverFloor.
	WasCUDA, NowCUDA arch.Version
	// Images, Added and Removed are the OtherChanges.
	Images         []ImageChange
	Added, Removed []string
}

// ModuleLoss is how many of a file's modules got worse on a GPU, at least.
type ModuleLoss struct {
	Lost, Of int
	GPU      string
}

// ImageChange is the images that one file dropped and added.
type ImageChange struct {
	File           string
	Dropped, Added []arch.Image
}

// change starts a change in one file, or with "" in the package. waiver is the reason of the one that covers it.
func (c *comparison) change(reason verdict.Reason, file, waiver string, targets []int) Change {
	status := statusOf[reason]
	return Change{
		Verdict: verdict.Verdict{Status: status, Reason: reason}, Pair: c.Pair, File: file, Targets: targets,
		Waived: waiver, Gates: c.Policy.Gates(status, waiver),
	}
}

func (c *comparison) waiver(file string, gpu arch.Target) string {
	return c.Policy.Waiver(verdict.Subject{Package: c.Package().Name, File: file, GPU: gpu.Capability, GFX: gpu.GFX})
}

// byWaiver starts one change for the targets that no waiver covers, and one for each waiver.
func (c *comparison) byWaiver(reason verdict.Reason, targets []int, fileOn func(t int) string) (changes []Change) {
	for _, t := range targets {
		file := fileOn(t)
		waiver := c.waiver(file, c.Targets[t])
		if at := slices.IndexFunc(changes, func(other Change) bool { return other.Waived == waiver }); at >= 0 {
			changes[at].Targets = append(changes[at].Targets, t)
		} else {
			changes = append(changes, c.change(reason, file, waiver, []int{t}))
		}
	}
	return changes
}

// inFile is byWaiver for a change that lies in the same file on every target.
func (c *comparison) inFile(reason verdict.Reason, targets []int, file string) []Change {
	return c.byWaiver(reason, targets, func(int) string { return file })
}
