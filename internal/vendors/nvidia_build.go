package vendors

import (
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/lazy"
)

var (
	cudaInPath = lazy.Regexp(`(?i)(?:cuda|(?:^|[^a-z])cu)[_-]?v?(\d+(?:\.\d+)?)`)
	gpuInPath  = lazy.Regexp(`(?i)(?:^|[^a-z])(?:sm|compute)[_-]?(\d+[af]?)`)
	// Hugging Face's builds also differ in their torch and CPU, and may in the revision that is part of each file's name.
	hubBuild = lazy.Regexp(`(torch\d+(?:-cxx\d+)?)-cu\{cuda\}-(\w*).*`)
	// Libraries for different CUDA versions also differ in their own version.
	libraryVersion = lazy.Regexp(`(?:\.so)[.\d]+$|64_[_\d]+\.dll$`)
)

// cudaBuildOf reads a path such as lib/cuda_v12/libops_sm90.so. Only real versions and architectures count:
// conv_cuda_2d.so names none.
func cudaBuildOf(path string) Build {
	var build Build
	for _, at := range slices.Backward(cudaInPath().FindAllStringSubmatchIndex(path, -1)) {
		version, hasMinor := ParseShortVersion(path[at[2]:at[3]])
		if !isRealCUDA(version) {
			continue
		}
		if build.Version.IsZero() {
			build.Version, build.HasMinor = version, hasMinor
		}
		path = path[:at[2]] + "{cuda}" + path[at[3]:]
	}
	if !build.Version.IsZero() {
		if match := hubBuild().FindStringSubmatch(path); match != nil {
			build.Framework, build.CPU = match[1], match[2]
		}
		path = libraryVersion().ReplaceAllString(hubBuild().ReplaceAllString(path, "{build}"), "")
	}
	for _, at := range slices.Backward(gpuInPath().FindAllStringSubmatchIndex(path, -1)) {
		gpu, _ := arch.ParseCapability(strings.ToLower(path[at[2]:at[3]]))
		if _, isReal := gpu.Info(); isReal {
			build.GPU = gpu
			path = path[:at[2]] + "{gpu}" + path[at[3]:]
		}
	}
	build.Family = path
	return build
}

// isRealCUDA admits the next major version too, since packages for it will come before our tables do.
func isRealCUDA(version arch.Version) bool {
	releases := arch.Releases()
	return version.Major >= releases[0].CUDA.Major && version.Major <= releases[len(releases)-1].CUDA.Major+1
}

// ParseShortVersion reads a CUDA version as file names spell it: "118" is 11.8, "92" is 9.2, and
// "12" is 12 with no minor number, for which exact is false. Anything else gives zero.
func ParseShortVersion(digits string) (version arch.Version, exact bool) {
	const firstWithMinor = 50
	if strings.Contains(digits, ".") {
		version, err := arch.ParseVersion(digits)
		return version, err == nil
	}
	number, err := strconv.ParseUint(digits, 10, 9)
	switch {
	case err != nil:
		return arch.Version{}, false
	case number < firstWithMinor:
		return arch.Version{Major: int(number)}, false
	}
	return arch.Version{Major: int(number / 10), Minor: int(number % 10)}, true
}
