package verdict

import "github.com/archscan/archscan/arch"

// Policy says what passes. The zero value is the command's default: only a fail gives exit code 1.
type Policy struct {
	FailOn  Threshold
	Require Requirements
	Waivers []Waiver
}

// Threshold is the mildest status that gives exit code 1. The zero value is FailOnFail.
type Threshold string

// The thresholds.
const (
	FailOnFail    Threshold = "fail"
	FailOnPartial Threshold = "partial"
	FailOnJIT     Threshold = "jit"
	FailNever     Threshold = "never"
)

// Gates reports whether a finding gives exit code 1. waiver is the reason of the waiver that covers it, or "".
// Unknown never gates: it is no answer, not a finding.
func (p Policy) Gates(status Status, waiver string) bool {
	if waiver != "" || status == Unknown {
		return false
	}
	switch p.FailOn {
	case FailNever:
		return false
	case FailOnJIT:
		return status >= JIT
	case FailOnPartial:
		return status >= Partial
	}
	return status == Fail
}

// Requirements is what a release promises.
type Requirements struct {
	// Images must all be in the code that counts.
	Images []arch.Image
	// MinArch, unless zero, is a compute capability on which that code must run.
	MinArch arch.Capability
	// Exact forbids any other image, and support for a capability below MinArch.
	Exact bool
	// AllowEmpty lets an input without GPU code pass.
	AllowEmpty bool
}

// IsZero reports whether nothing is required.
func (r Requirements) IsZero() bool { return len(r.Images) == 0 && r.MinArch.IsZero() }
