package rule

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// Rule says which of a file's modules count.
type Rule string

// The rules. RuntimeSelection is EveryModule with some kernels set aside.
const (
	EveryModule      Rule = "every-module"
	Pool             Rule = "embedded-pool"
	Backbone         Rule = "backbone"
	RuntimeSelection Rule = "runtime-selection"
)

// Exemption says why a file has less effect on its package than its own status.
type Exemption string

// The exemptions.
const (
	NotLoaded       Exemption = "not-loaded"
	NoKernels       Exemption = "no-kernels"
	OtherCPU        Exemption = "other-cpu"
	OtherSystem     Exemption = "other-system"
	OtherGeneration Exemption = "other-generation"
	EmbeddedOnly    Exemption = "embedded-only"
	Alternative     Exemption = "alternative"
	Optional        Exemption = "optional-feature"
	// Specialised is the one that leaves an effect: the file fails, and its package is partial.
	Specialised Exemption = "specialised"
)

// FileVerdict is the answer for a file on one target, with its evidence.
type FileVerdict struct {
	grade.Verdict
	Rule      Rule      `json:"rule,omitempty"`
	Exemption Exemption `json:"exemption,omitempty"`
	// Modules is how many count, and Lost how many of those cannot load or may not.
	Modules int `json:"modules,omitempty"`
	Lost    int `json:"lost_modules,omitempty"`
	// Uncounted is how many others have no image for this GPU, and are taken to be for other GPUs.
	Uncounted int `json:"uncounted_modules,omitempty"`
	// PTXBytes is the PTX that the driver must compile.
	PTXBytes int64 `json:"ptx_bytes,omitempty"`
	// NeedsCUDA is the CUDA version of the oldest driver that would lift this driver's limits on the file.
	NeedsCUDA arch.Version `json:"needs_cuda,omitzero"`
	// Alternatives counts the builds from which this one was chosen, if there are several.
	Alternatives int `json:"alternatives,omitempty"`
	// Caution is a doubt that does not change the status.
	Caution string `json:"caution,omitempty"`

	// Step is the last one that had a say on the file.
	Step *Step `json:"-"`
	// Assumes has the modes of the GPU that nobody named and that its code needs. With one of CuredBy the other way, all of it would load.
	Assumes, CuredBy []vendors.Mode `json:"-"`
	// Counted are the variants behind Modules, and Blocked those behind Lost.
	Counted, Blocked []*inventory.Variant `json:"-"`
	// Losses are the kernels that do not run, or may not.
	Losses []Loss `json:"-"`
	// SetAside are the kernels that were made for another generation of GPU.
	SetAside []*KernelSet `json:"-"`
	// Unserved are ordinary embedded kernels with no image for this GPU, which the file may never ask for.
	Unserved []*KernelSet `json:"-"`
	// Hollow has the mangled names of the kernels that only trap or return on this GPU.
	Hollow []string `json:"-"`
	// Driver is the driver that was judged by. A container's cuda-compat package can change it, and
	// where none was given it is the last one for a GPU that has been dropped.
	Driver arch.Driver `json:"-"`
	// Driverless is the verdict with no driver given. It is set if the package fails then too, so that no driver helps.
	Driverless *FileVerdict `json:"-"`

	// split has the kernels that decide, and beside the embedded ones that are lost, which at worst give a partial.
	split  split
	beside []*KernelSet
	// oldest is the CUDA version of the oldest driver that runs as much.
	oldest arch.Version
	// forOtherGPUs is true if every kernel was made for another generation.
	forOtherGPUs bool
	// hasMachineCode is true if some ordinary kernels need no compiling.
	hasMachineCode bool
	// optional is true for a library that serves one optional feature.
	optional bool
}

// Loss is some kernels that do not run, and why.
type Loss struct {
	*KernelSet
	Reason grade.Reason
}

// SetsOf returns the kernels of some losses.
func SetsOf(losses []Loss) []*KernelSet {
	return lists.Map(losses, func(loss Loss) *KernelSet { return loss.KernelSet })
}

// Described returns the modules that a finding on the file is about: the blocked ones, or else all that count.
func (v *FileVerdict) Described() []*inventory.Variant {
	if len(v.Blocked) > 0 {
		return v.Blocked
	}
	return v.Counted
}

// Effect is the status that the file gives its package.
func (v *FileVerdict) Effect() grade.Status {
	switch v.Exemption {
	case "":
		return v.Status
	case Specialised:
		return grade.Partial
	}
	return grade.Native
}

func (v *FileVerdict) decides() bool { return v.Exemption == "" || v.Exemption == Specialised }

func (v *FileVerdict) losesEmbeddedPTX() bool {
	return v.Exemption == EmbeddedOnly && v.Reason == grade.PTXTooNew
}

// whole is the split with the embedded kernels that are lost.
func (v *FileVerdict) whole() split {
	return split{v.split.running, slices.Concat(v.split.lost, v.beside)}
}

// runsMoreThan compares two verdicts on one file.
func (v *FileVerdict) runsMoreThan(other *FileVerdict) bool {
	return v.Status < other.Status || tallyOf(v.whole()).lostInstances < tallyOf(other.whole()).lostInstances
}

// Running returns the kernels that count and load.
func (v *FileVerdict) Running() []*KernelSet { return v.split.running }

// tooFew is the rule's threshold: code of which a quarter or less runs does not run. Real packages that are
// dead on a GPU keep at most an eighth of their kernels there, and those that work at least a third.
func tooFew(running, all int) bool { return 4*running <= all }

// split is the kernels of one file that count on a target, by whether they load.
type split struct{ running, lost []*KernelSet }

// tally weighs the kernels of a file or a package on one target.
type tally struct {
	// all and lost count kernels as they were written. A module whose names are not known stands for one.
	all, lost int
	// lostInstances counts them as they were compiled.
	lostInstances int
	hasNames      bool
}

// tallyOf counts each file's kernels apart, since no file launches another's.
func tallyOf(files ...split) (t tally) {
	for _, file := range files {
		running := CountKernels(file.running)
		all := CountKernels(file.running, file.lost)
		t.all, t.lost = t.all+all, t.lost+all-running
		for _, set := range file.lost {
			t.lostInstances += set.Size()
		}
		t.hasNames = t.hasNames || hasNames(file.running) || hasNames(file.lost)
	}
	return t
}

// fails reports whether too little is left to be of use.
func (t tally) fails() bool { return t.lost > 0 && tooFew(t.all-t.lost, t.all) }

// describe gives a partial its counts.
func (t tally) describe(verdict *grade.Verdict) {
	verdict.Kernels, verdict.LostKernels, verdict.ByModules = t.all, t.lost, !t.hasNames
}
