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

	DependsOnDriver Reason = "depends-on-driver"
	UnknownKind     Reason = "unknown-kind"
	BeyondTables    Reason = "beyond-tables"
	LTOOnly         Reason = "lto-only"
	Unreadable      Reason = "unreadable"

	Relink        Reason = "relink"
	NothingToLoad Reason = "nothing-to-load"
	AMDCode       Reason = "amd-code"
	Unused        Reason = "unused"

	// These are the reasons of a Breach.
	MissingImage Reason = "missing-architecture"
	ExtraImage   Reason = "extra-architecture"
	MinArch      Reason = "min-arch"
	NoGPUCode    Reason = "no-gpu-code"
)

// Rule names the step that chose which of a file's modules count.
type Rule string

// The rules.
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
	NotLoaded    Exemption = "not-loaded"
	NoKernels    Exemption = "no-kernels"
	OtherCPU     Exemption = "other-cpu"
	EmbeddedOnly Exemption = "embedded-only"
	Alternative  Exemption = "alternative"
	Optional     Exemption = "optional-feature"
	// Specialised is the one that leaves an effect: the package is partial.
	Specialised Exemption = "specialised"
)

// Verdict is the answer for a package on one target.
type Verdict struct {
	Status Status `json:"status"`
	Reason Reason `json:"reason,omitempty"`
}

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
	// Caution is a doubt that does not change the status.
	Caution string `json:"caution,omitempty"`

	// Counted are the variants behind Modules, and Blocked those behind Lost.
	Counted, Blocked []*inventory.Variant `json:"-"`
	// Driver is the driver that was judged by, which a container's cuda-compat package can change.
	Driver arch.Driver `json:"-"`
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
