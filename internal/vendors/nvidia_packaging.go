package vendors

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/lazy"
)

var cudaPackaging = Packaging{Siblings: cudaSiblings, GPUBuilds: cudaBuilds, OwnLists: cudaOwnLists, ShowsEarly: true, IsClosed: true}

// cudaBuilds is a list and no pattern, since anyone can publish a package with -gpu after its name.
var cudaBuilds = map[string][]string{
	"pip jax":              {"jax[cuda13]", "jax[cuda12]"},
	"pip tensorflow-cpu":   {"tensorflow[and-cuda]"},
	"pip onnxruntime":      {"onnxruntime-gpu"},
	"pip paddlepaddle":     {"paddlepaddle-gpu"},
	"pip mxnet":            {"mxnet-cu117", "mxnet-cu112"},
	"conda pytorch-cpu":    {"pytorch-gpu"},
	"conda tensorflow-cpu": {"tensorflow-gpu"},
}

// LastCUDA is the last major version of CUDA that supports every target, or 0 if none has been dropped.
func LastCUDA(targets []arch.Target) (last int) {
	for _, target := range targets {
		if info, _ := target.Capability.Info(); info.LastCUDA > 0 {
			last = min(cmp.Or(last, info.LastCUDA), info.LastCUDA)
		}
	}
	return last
}

// FitOneToolkit reports whether some release can build for all the targets.
func FitOneToolkit(targets []arch.Target) bool {
	last := LastCUDA(targets)
	return last == 0 || !slices.ContainsFunc(targets, func(target arch.Target) bool {
		info, known := target.Capability.Info()
		return target.Vendor() == arch.NVIDIA && (!known || info.FirstCUDA.Major > last)
	})
}

// IsCUDATooNew reports whether a target or its driver rules out a major version of CUDA.
func IsCUDATooNew(major int, targets []arch.Target) bool {
	if last := LastCUDA(targets); last > 0 && major > last {
		return true
	}
	return slices.ContainsFunc(targets, func(target arch.Target) bool {
		supported, _, exact := target.Limits()
		return target.HasDriver() && exact && major > supported.Major
	})
}

// cudaTag finds the CUDA version in a name: cupy-cuda12x, cudf-cu12, jax-cuda12-plugin, spconv-cu118.
var cudaTag = lazy.Regexp(`(?i)(?:^|[-_.\[,])(?:cu|cuda)(\d{2,3})x?(?:$|[-_.\[\],])`)

// mostSiblings bounds the names that an index is asked about.
const mostSiblings = 8

func cudaSiblings(name string, targets []arch.Target) (names []string) {
	tag := cudaTag().FindStringSubmatchIndex(name)
	if tag == nil && !strings.HasPrefix(name, "nvidia-") {
		return nil
	}
	for _, release := range slices.Backward(arch.Releases()) {
		major := release.CUDA.Major
		if IsCUDATooNew(major, targets) || isCUDATooOld(major, targets) {
			continue
		}
		// NVIDIA's own wheels had the suffix up to CUDA 12, and dropped it after that.
		bare, _, _ := strings.Cut(name, "[")
		sibling := fmt.Sprintf("%s-cu%d%s", bare, major, name[len(bare):])
		if tag != nil {
			digits := strconv.Itoa(major)
			if hasMinor := tag[3]-tag[2] > len(digits); hasMinor {
				digits += strconv.Itoa(release.CUDA.Minor)
			}
			sibling = name[:tag[2]] + digits + name[tag[3]:]
		}
		if sibling != name {
			names = lists.AppendNew(names, sibling)
		}
	}
	return names[:min(len(names), mostSiblings)]
}

// firstNamedCUDA is the first major version that packages commonly put in their names.
const firstNamedCUDA = 11

func isCUDATooOld(major int, targets []arch.Target) bool {
	if major < min(firstNamedCUDA, cmp.Or(LastCUDA(targets), firstNamedCUDA)) {
		return true
	}
	return slices.ContainsFunc(targets, func(target arch.Target) bool {
		info, _ := target.Capability.Info()
		return major < info.FirstCUDA.Major
	})
}
