package trial

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/lazy"
)

// lastCUDA is the last major version of CUDA that supports every target, or 0 if none has been dropped.
func (r Rules) lastCUDA() (last int) {
	for _, target := range r.Targets {
		if info, _ := target.Capability.Info(); info.LastCUDA > 0 {
			last = min(cmp.Or(last, info.LastCUDA), info.LastCUDA)
		}
	}
	return last
}

// isTooNew reports whether a target or its driver rules out a major version of CUDA. It guides a search, and proves nothing.
func (r Rules) isTooNew(major int) bool {
	if last := r.lastCUDA(); last > 0 && major > last {
		return true
	}
	return slices.ContainsFunc(r.Targets, func(target arch.Target) bool {
		supported, _, exact := target.Limits()
		return target.HasDriver() && exact && major > supported.Major
	})
}

// cudaTag finds the CUDA version in a name: cupy-cuda12x, cudf-cu12, jax-cuda12-plugin, spconv-cu118.
var cudaTag = lazy.Regexp(`(?i)(?:^|[-_.\[,])(?:cu|cuda)(\d{2,3})x?(?:$|[-_.\],])`)

// mostSiblings bounds the names that an index is asked about.
const mostSiblings = 8

// Siblings returns the names under which a package may be published for other versions of CUDA that suit
// the targets, newest first. The name may have extras, as in jax[cuda13]. Whether they exist is not known.
func (r Rules) Siblings(name string) (names []string) {
	if slices.ContainsFunc(r.Targets, arch.Target.IsAMD) && rocmTag().MatchString(name) {
		return rocmSiblings(name)
	}
	if !slices.ContainsFunc(r.Targets, func(t arch.Target) bool { return !t.IsAMD() }) && len(r.Targets) > 0 {
		return nil
	}
	tag := cudaTag().FindStringSubmatchIndex(name)
	if tag == nil && !strings.HasPrefix(name, "nvidia-") {
		return nil
	}
	for _, release := range slices.Backward(arch.Releases()) {
		major := release.CUDA.Major
		if r.isTooNew(major) || r.isTooOld(major) {
			continue
		}
		// NVIDIA's own wheels had the suffix up to CUDA 12, and dropped it after that.
		sibling := fmt.Sprintf("%s-cu%d", name, major)
		if tag != nil {
			digits := strconv.Itoa(major)
			if hasMinor := tag[3]-tag[2] > len(digits); hasMinor {
				digits += strconv.Itoa(release.CUDA.Minor)
			}
			sibling = name[:tag[2]] + digits + name[tag[3]:]
		}
		if sibling != name && !slices.Contains(names, sibling) {
			names = append(names, sibling)
		}
	}
	return names[:min(len(names), mostSiblings)]
}

// firstNamedCUDA is the first major version that packages commonly put in their names.
const firstNamedCUDA = 11

func (r Rules) isTooOld(major int) bool {
	if major < min(firstNamedCUDA, cmp.Or(r.lastCUDA(), firstNamedCUDA)) {
		return true
	}
	return slices.ContainsFunc(r.Targets, func(target arch.Target) bool {
		info, _ := target.Capability.Info()
		return major < info.FirstCUDA.Major
	})
}
