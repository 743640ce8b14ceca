// Package verdict judges an inventory against GPUs and drivers. It does no I/O. docs/verdicts.md
// gives the rule in prose.
package verdict

import (
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
)

// Status is the answer for a module, a file or a package. A greater one is worse.
type Status int

// The statuses.
const (
	Native Status = iota
	JIT
	Partial
	Unknown
	Fail
)

var statusNames = []string{"native", "jit", "partial", "unknown", "fail"}

func (s Status) String() string { return statusNames[s] }

// MarshalText writes the status's name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a status's name.
func (s *Status) UnmarshalText(text []byte) error {
	index := slices.Index(statusNames, string(text))
	if index < 0 {
		return fmt.Errorf("unknown status %q", text)
	}
	*s = Status(index)
	return nil
}

// Loads reports whether all of the code will load.
func (s Status) Loads() bool { return s <= JIT }

// Reason says why a status is what it is. docs/json.md lists them all.
type Reason string

// The reasons.
const (
	NoImage         Reason = "no-image"
	PTXTooNew       Reason = "ptx-too-new"
	DriverTooOld    Reason = "driver-too-old"
	DriverTooNew    Reason = "driver-too-new"
	Compression     Reason = "compression"
	RuntimeCompiler Reason = "runtime-compiler"
	JITSetting      Reason = "jit-setting"
	WrongCPU        Reason = "wrong-cpu"
	Unlinked        Reason = "unlinked"
	KernelAbsent    Reason = "kernel-absent"
	NoBuildForCUDA  Reason = "no-build-for-cuda"
	WrongVendor     Reason = "wrong-vendor"
	GFXOverride     Reason = "gfx-override"
	NoDevicePackage Reason = "no-device-package"
	NoSideFiles     Reason = "no-side-files"

	DependsOnDriver Reason = "depends-on-driver"
	UnknownKind     Reason = "unknown-kind"
	BeyondTables    Reason = "beyond-tables"
	LTOOnly         Reason = "lto-only"
	Unreadable      Reason = "unreadable"

	Relink        Reason = "relink"
	RunTimeCode   Reason = "run-time-code"
	NothingToLoad Reason = "nothing-to-load"
	AMDCode       Reason = "amd-code"
	Unused        Reason = "unused"
	OtherGPU      Reason = "other-gpu"

	// These are the reasons of a Breach.
	MissingImage  Reason = "missing-architecture"
	ExtraImage    Reason = "extra-architecture"
	MinArch       Reason = "min-arch"
	NoGPUCode     Reason = "no-gpu-code"
	MissingFile   Reason = "missing-file"
	NoRequirement Reason = "no-requirement"
)

// Rule names the step that chose which of a file's modules count.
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

// Verdict is the answer for a package on one target.
type Verdict struct {
	Status Status `json:"status"`
	Reason Reason `json:"reason,omitempty"`
	// Kernels counts those that were judged, and LostKernels those of them that do not run. They are set
	// for a partial. Where the inventory lacks the names of some kernels they count modules, and ByModules is true.
	Kernels     int  `json:"kernels,omitempty"`
	LostKernels int  `json:"lost_kernels,omitempty"`
	ByModules   bool `json:"by_modules,omitempty"`
}

func answer(status Status, reason Reason) Verdict { return Verdict{Status: status, Reason: reason} }

// FileVerdict is the answer for a file on one target, with its evidence.
type FileVerdict struct {
	Verdict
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

	// Counted are the variants behind Modules, and Blocked those behind Lost.
	Counted, Blocked []*inventory.Variant `json:"-"`
	// Losses are the kernels that do not run, or may not.
	Losses []Loss `json:"-"`
	// SetAside are the kernels that were made for another generation of GPU.
	SetAside []*KernelSet `json:"-"`
	// Unserved are embedded kernels with no image for this GPU, which the file may never ask for.
	Unserved []*KernelSet `json:"-"`
	// Hollow has the mangled names of the kernels that only trap or return on this GPU.
	Hollow []string `json:"-"`
	// Driver is the driver that was judged by. A container's cuda-compat package can change it, and
	// where none was given it is the last one for a GPU that has been dropped.
	Driver arch.Driver `json:"-"`

	// tally weighs the kernels that decide, and beside the embedded ones that are lost, which at worst give a partial.
	tally, beside tally
	// oldest is the CUDA version of the oldest driver that runs as much.
	oldest arch.Version
	// forOtherGPUs is true if every kernel was made for another generation.
	forOtherGPUs bool
}

// Loss is some kernels that do not run, and why.
type Loss struct {
	*KernelSet
	Reason Reason
}

// Described returns the modules that a finding on the file is about: the blocked ones, or else all that count.
func (v *FileVerdict) Described() []*inventory.Variant {
	if len(v.Blocked) > 0 {
		return v.Blocked
	}
	return v.Counted
}

// Effect is the status that the file gives its package.
func (v *FileVerdict) Effect() Status {
	switch v.Exemption {
	case "":
		return v.Status
	case Specialised:
		return Partial
	}
	return Native
}

func (v *FileVerdict) decides() bool { return v.Exemption == "" || v.Exemption == Specialised }
