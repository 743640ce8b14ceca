package doctor

import (
	"cmp"
	"strings"

	"github.com/archscan/archscan/arch"
)

// ROCm says which versions of AMD's runtime are at hand. A wheel may bring its own, which then is the one that counts.
type ROCm struct {
	// InEnvironment is zero if its packages do not show one.
	InEnvironment arch.Version
	// OnMachine is the version in Folder, or "" if there is none.
	OnMachine, Folder string
}

func (r *Result) findROCm() (found ROCm) {
	if r.Detected {
		found.Folder = cmp.Or(r.System.Env("ROCM_PATH"), "/opt/rocm")
		found.OnMachine, _, _ = strings.Cut(strings.TrimSpace(r.System.ReadFile(found.Folder+"/.info/version")), "\n")
	}
	if r.Judged != nil && len(r.Judged.Packages) > 0 {
		found.InEnvironment = r.Judged.Packages[0].ROCm()
	}
	return found
}
